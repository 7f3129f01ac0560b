"""Reading users' text, and writing files whole or not at all."""

import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode


def check_size(path: Path, name: str, limit: int = limits.FILE_BYTES) -> None:
    """Refuse a file that is missing or larger than `limit` bytes. `name` is what messages call it."""
    if not path.is_file():
        raise UserError(f"{name}: no such file. Check its name and folder.")
    if path.stat().st_size > limit:
        raise UserError(f"{name}: larger than the limit of {limit >> 20:,} MiB. Split it.")


def read_text(
    path: Path,
    name: str,
    *,
    encoding: str | None = None,
    limit: int = limits.FILE_BYTES,
    remedy: str = "Save it as UTF-8.",
) -> str:
    """Read a user's text file in the given encoding, or else as Unicode. `name` is what messages call it."""
    check_size(path, name, limit)
    data = path.read_bytes()
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{name}, line {line}: the encoding is not {error.encoding}. {remedy}") from None


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[BinaryIO]:
    """Open a stream that replaces a file in one step at its end, so that no reader sees a part of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.part")
    try:
        with partial.open("wb") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)


def write_whole(path: Path, data: bytes, *, durable: bool = False) -> None:
    """Write a file whole or not at all."""
    with replacing(path, durable=durable) as stream:
        stream.write(data)


def copy_whole(source: Path, path: Path, *, durable: bool = False) -> None:
    """Copy a file whole or not at all, without holding it in memory."""
    with source.open("rb") as original, replacing(path, durable=durable) as stream:
        shutil.copyfileobj(original, stream)


def write_json(path: Path, value: object, *, durable: bool = False) -> None:
    """Write a value as indented JSON, whole or not at all."""
    write_whole(path, msgspec.json.format(encode(value), indent=1) + b"\n", durable=durable)


def sync_folder(folder: Path) -> None:
    """Make a new file's name survive a power cut. Windows has no such call and needs none."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
