"""Inspect's .eval file: a ZIP archive of JSON files, which newer versions compress with Zstandard."""

import json
import struct
import zlib
from pathlib import Path
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from judgetrial.common import limits
from judgetrial.common.errors import UserError, brief
from judgetrial.inputs.logs.model import Record
from judgetrial.inputs.tables.table import too_large

_ZSTANDARD = 93
# A member's local header, which ends with the lengths of its name and of its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")


def unpack(path: Path, name: str) -> Record:
    """Read an archive into the shape of Inspect's JSON log. `name` is what messages call it."""
    try:
        with path.open("rb") as file, ZipFile(file) as archive:
            # A sample that was run again is appended under the same name, and the last one holds.
            members = {member.filename: member for member in archive.infolist()}
            if sum(member.file_size for member in members.values()) > limits.FILE_BYTES:
                raise too_large(name)
            header = members.get("header.json") or members["_journal/start.json"]
            samples = [m for key, m in members.items() if key.startswith("samples/") and not m.is_dir()]
            return {
                "eval": json.loads(_content(archive, file, header))["eval"],
                "samples": [json.loads(_content(archive, file, member)) for member in samples],
            }
    except (
        BadZipFile,
        zlib.error,
        struct.error,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
        KeyError,
        TypeError,
    ) as error:
        raise UserError(
            f"{name}: not a readable Inspect log ({brief(error, 100)}). Copy it again, or convert it with "
            "`inspect log convert --to json`."
        ) from None


def _content(archive: ZipFile, file: BinaryIO, member: ZipInfo) -> bytes:
    """Unpack one member, and never more bytes than it declares."""
    if member.compress_type != _ZSTANDARD:
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    # Python's zipfile reads Zstandard only from 3.14.
    import pyarrow

    file.seek(member.header_offset)
    name_length, extra_length = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    file.seek(name_length + extra_length, 1)
    packed = pyarrow.BufferReader(file.read(min(member.compress_size, limits.FILE_BYTES)))
    content: bytes = pyarrow.CompressedInputStream(packed, "zstd").read(member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise BadZipFile(f"{member.filename} is damaged")
    return content
