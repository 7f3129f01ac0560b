"""A study's sources as tables, with a record of every file that was read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from judgetrial.common.layout import Layout
from judgetrial.common.records import SourceRecord
from judgetrial.inputs.pins import find
from judgetrial.inputs.tables.read import Table, read_table
from judgetrial.settings.cases import Source

READER_SETTINGS = {"format", "encoding", "delimiter", "quoting", "sheet", "header_row"}


@dataclass
class Sources:
    layout: Layout
    mirror: Path | None = None
    records: dict[str, SourceRecord] = field(default_factory=dict)

    def path(self, source: Source) -> tuple[Path, str]:
        """The file on disk, and its name without a folder."""
        found = find(source, self.layout, self.mirror)
        self.records[found.sha256] = SourceRecord(found.name, found.sha256, found.url)
        return found.path, found.name

    def table(self, source: Source, wanted: Collection[str] = ()) -> Table:
        path, name = self.path(source)
        shown = self.layout.shown(path) if source.file else name
        return read_table(path, shown, wanted=wanted, **source.model_dump(include=READER_SETTINGS))
