"""The `restore` section of a study file: published results that are imported as evidence."""

from typing import Annotated

from pydantic import Field

from judgetrial.settings.base import Settings

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class UpstreamFile(Settings):
    """One file that the authors of the results published."""

    url: Annotated[str, Field(pattern=r"^https?://")]
    sha256: Sha256 | None = None
    """Of the file with LF or with CRLF line endings. Leave it out only where none was published."""


class Restore(Settings):
    """Published results that are imported as evidence."""

    layout: str
    """The name of the files' layout, which the importer must know."""
    manifest_hash: Sha256
    """The hash that the authors gave their plan."""
    files: dict[str, UpstreamFile]
    """The files, each under the role that it has in the layout."""
