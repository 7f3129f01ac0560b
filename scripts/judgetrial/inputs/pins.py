"""Files that a study names: local, or pinned by URL and SHA-256."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.files import check_size, write_whole
from judgetrial.common.hashing import file_sha256, sha256
from judgetrial.common.layout import Layout
from judgetrial.settings.cases import Source

CONNECT_SECONDS = 4


@dataclass(frozen=True)
class Found:
    path: Path
    name: str
    sha256: str
    url: str | None


def find(source: Source, layout: Layout, mirror: Path | None) -> Found:
    """The file's bytes on disk, checked against the pin."""
    pin = source.sha256 and source.sha256.lower()
    if source.file:
        path = layout.local(source.file)
        check_size(path, layout.shown(path))
        found = Found(path, path.name, file_sha256(path), None)
        if pin and pin != found.sha256:
            raise not_pinned(layout.shown(path), found.sha256, pin)
        return found
    assert source.url and pin
    name = unquote(PurePosixPath(urlsplit(source.url).path).name)
    kept = layout.downloads / pin
    have = kept.is_file() and file_sha256(kept) == pin
    if mirror and (copy := _in_mirror(mirror, name, pin, have)):
        if not have:
            write_whole(kept, copy.read_bytes())
    elif not have:
        data = download(source.url, name)
        if (actual := sha256(data)) != pin:
            raise not_pinned(source.url, actual, pin)
        write_whole(kept, data)
    return Found(kept, name, pin, source.url)


def not_pinned(name: str, actual: str, pin: str) -> UserError:
    return UserError(f"{name} is not the pinned file: its SHA-256 is {actual}, not {pin}. Fetch it again.")


def mirror_files(mirror: Path) -> list[Path]:
    if not mirror.is_dir():
        raise UserError(f"mirror={mirror}: no such folder.")
    return [path for path in mirror.rglob("*") if path.is_file() and path.stat().st_size <= limits.FILE_BYTES]


def _in_mirror(mirror: Path, name: str, pin: str, have: bool) -> Path | None:
    files = mirror_files(mirror)
    # Namesakes first: one of them usually ends the search.
    files.sort(key=lambda path: (path.name != name, path))
    if match := next((path for path in files if file_sha256(path) == pin), None):
        return match
    if files and files[0].name == name:
        raise not_pinned(str(files[0]), file_sha256(files[0]), pin)
    if not have:
        raise UserError(f"{name}: no file under mirror={mirror} has the SHA-256 {pin}. Put a copy there.")
    return None


def download(url: str, name: str) -> bytes:
    import httpx

    data = bytearray()
    try:
        timeout = httpx.Timeout(60, connect=CONNECT_SECONDS)
        with httpx.stream("GET", url, follow_redirects=True, timeout=timeout) as reply:
            reply.raise_for_status()
            for chunk in reply.iter_bytes():
                data += chunk
                if len(data) > limits.FILE_BYTES:
                    raise UserError(f"{name}: larger than the limit of {limits.FILE_BYTES >> 20:,} MiB.")
    except httpx.HTTPError as error:
        cause = f"HTTP {error.response.status_code}" if isinstance(error, httpx.HTTPStatusError) else error
        raise UserError(
            f"{name} could not be downloaded from {url} ({cause}).\n"
            "Put a copy under a folder DIR and add mirror=DIR to --config."
        ) from None
    return bytes(data)
