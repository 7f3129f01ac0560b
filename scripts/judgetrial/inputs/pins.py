"""Find the files that a study names: local ones, and those pinned by URL and SHA-256."""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.files import check_size, write_whole
from judgetrial.common.hashing import file_sha256, sha256
from judgetrial.common.layout import Layout
from judgetrial.settings.cases import Source

# Each try's wait before it starts, and its time to connect, in seconds. With no network they take 30 s in all.
TRIES = ((0, 8), (0.5, 10), (1, 10))

# Gives every hash under which some bytes count as the pinned file.
Hashes = Callable[[bytes], Collection[str]]


class NotInMirror(UserError):
    """No file under the mirror folder has the wanted hash or name."""


@dataclass(frozen=True)
class SourceFile:
    """A file that a study names, on disk and checked against its pin."""

    path: Path
    name: str
    sha256: str
    url: str | None


def locate(source: Source, layout: Layout, mirror: Path | None, *, read_only: bool) -> SourceFile:
    """Find a source on disk. A pinned file is fetched into the project first, unless `read_only` is set."""
    pin = source.sha256 and source.sha256.lower()
    if source.file:
        path = layout.local(source.file)
        check_size(path, layout.shown(path))
        actual = file_sha256(path)
        if pin and pin != actual:
            raise not_pinned(layout.shown(path), actual, pin)
        return SourceFile(path, path.name, actual, None)
    assert source.url and pin
    name = _url_path(source.url).name
    kept = SourceFile(layout.downloads / pin, name, pin, source.url)
    if kept.path.is_file() and file_sha256(kept.path) == pin:
        if mirror:
            _refuse_wrong_namesake(source.url, pin, mirror)
        return kept
    if not read_only:
        write_whole(kept.path, fetch(source.url, pin, mirror))
        return kept
    if mirror is None:
        raise UserError(f"{name} has not been downloaded from {source.url}. Give a mirror that holds a copy.")
    return SourceFile(search_mirror(source.url, pin, mirror), name, pin, source.url)


def _exact_hash(data: bytes) -> list[str]:
    return [sha256(data)]


def fetch(url: str, pin: str | None, mirror: Path | None, hashes: Hashes = _exact_hash) -> bytes:
    """Get the bytes of a file, checked against its pin: from the mirror if there is one, else from the URL."""
    if mirror:
        return search_mirror(url, pin, mirror, hashes).read_bytes()
    data = download(url, _url_path(url).name)
    if pin and pin not in hashes(data):
        raise not_pinned(url, sha256(data), pin)
    return data


def search_mirror(url: str, pin: str | None, mirror: Path, hashes: Hashes = _exact_hash) -> Path:
    """Find the copy of a URL's file under a folder: by its hash, or by its name if it has no pin."""
    wanted = _url_path(url)

    def unlikeness(path: Path) -> tuple[bool, bool, int, Path]:
        # Several files may share a name, so the one whose folder is named as in the URL comes first.
        return path.name != wanted.name, path.parent.name != wanted.parent.name, len(path.parts), path

    files = sorted(mirror_files(mirror), key=unlikeness)
    if pin:
        for path in files:
            if pin in hashes(path.read_bytes()):
                return path
    if not files or files[0].name != wanted.name:
        with_hash = f" with the SHA-256 {pin}" if pin else ""
        raise NotInMirror(
            f"{wanted.name}: not found under mirror={mirror}{with_hash}. Put a copy of {url} there."
        )
    if pin:
        raise not_pinned(str(files[0]), file_sha256(files[0]), pin)
    return files[0]


def _refuse_wrong_namesake(url: str, pin: str, mirror: Path) -> None:
    """Stop if the mirror holds another version of a file that is already downloaded. It may lack the file."""
    with suppress(NotInMirror):
        search_mirror(url, pin, mirror)


def _url_path(url: str) -> PurePosixPath:
    return PurePosixPath(unquote(urlsplit(url).path))


def not_pinned(name: str, actual: str, pin: str) -> UserError:
    """Make the error for a file whose hash is not the pinned one."""
    return UserError(f"{name} is not the pinned file: its SHA-256 is {actual}, not {pin}. Fetch it again.")


def mirror_files(mirror: Path) -> list[Path]:
    """List every file under a mirror folder that is within the size limit."""
    if not mirror.is_dir():
        raise UserError(f"mirror={mirror}: no such folder.")
    return [path for path in mirror.rglob("*") if path.is_file() and path.stat().st_size <= limits.FILE_BYTES]


def download(url: str, name: str) -> bytes:
    """Download a file of at most the size limit, trying again after a passing fault. `name` is for messages."""
    import httpx

    for wait, connect_seconds in TRIES:
        time.sleep(wait)
        try:
            return _download_once(url, name, connect_seconds)
        except httpx.HTTPStatusError as error:
            cause = f"HTTP {error.response.status_code}"
            if error.response.status_code not in (408, 429) and not error.response.is_server_error:
                break
        except httpx.HTTPError as error:
            cause = str(error) or type(error).__name__
    raise UserError(
        f"{name} could not be downloaded from {url} ({cause}).\n"
        "Put a copy under a folder DIR and add mirror=DIR to --config."
    )


def _download_once(url: str, name: str, connect_seconds: float) -> bytes:
    import httpx

    data = bytearray()
    timeout = httpx.Timeout(60, connect=connect_seconds)
    with httpx.stream("GET", url, follow_redirects=True, timeout=timeout) as reply:
        reply.raise_for_status()
        for chunk in reply.iter_bytes():
            data += chunk
            if len(data) > limits.FILE_BYTES:
                raise UserError(f"{name}: larger than the limit of {limits.FILE_BYTES >> 20:,} MiB.")
    return bytes(data)
