"""Pinned files, mirrors, and reading without writing."""

import pytest

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import sha256
from judgetrial.common.layout import Layout
from judgetrial.inputs import pins
from judgetrial.inputs.sources import Sources
from judgetrial.settings.cases import Source

DATA = b"id,text\n1,a\n"
SOURCE = Source(url="https://example.invalid/v2/cases.csv", sha256=sha256(DATA))


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(pins, "download", lambda url, name: pytest.fail(f"downloaded {url}"))
    (tmp_path / "mirror").mkdir()
    (tmp_path / "mirror" / "renamed.bin").write_bytes(DATA)
    return tmp_path / "mirror"


@pytest.mark.parametrize("read_only", [False, True])
def test_a_mirrors_copy_is_kept_in_the_project_unless_read_only(tmp_path, mirror, read_only):
    sources = Sources(Layout("s", tmp_path / "project"), mirror, read_only=read_only)
    assert sources.table(SOURCE).rows == [{"id": "1", "text": "a"}]
    assert (tmp_path / "project").exists() != read_only


def test_read_only_never_downloads(tmp_path, mirror):
    with pytest.raises(UserError, match="has not been downloaded"):
        Sources(Layout("s", tmp_path / "project"), read_only=True).table(SOURCE)


def test_without_a_pin_the_namesake_in_the_urls_folder_is_taken(mirror):
    for folder in ("v1", "v2"):
        (mirror / folder).mkdir()
        (mirror / folder / "cases.csv").write_text(folder)
    assert pins.fetch(SOURCE.url, None, mirror) == b"v2"
