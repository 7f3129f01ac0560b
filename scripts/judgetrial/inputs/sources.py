"""A study's sources as tables, with a record of every file that was read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest, SourceRecord
from judgetrial.inputs.pins import SourceFile, locate
from judgetrial.inputs.tables.read import Table, read_table
from judgetrial.settings.cases import Source

READER_SETTINGS = {"format", "encoding", "delimiter", "quoting", "sheet", "records", "header_row", "totals"}


@dataclass
class Sources:
    """Opens the files that a study names, and records the name and hash of each."""

    layout: Layout
    mirror: Path | None = None
    records: dict[str, SourceRecord] = field(default_factory=dict)
    read_only: bool = False
    """Download and write nothing: a mirror's copy is read where it lies."""
    sealed: Manifest | None = None
    """The lock of a sealed study, which tells what was read when it ran."""
    _last_read: tuple[tuple[object, ...], Table] | None = field(default=None, init=False, repr=False)
    """The last table, and the file and settings that gave it. Recorded judges often name the cases' file."""

    def file(self, source: Source) -> SourceFile:
        """Find a source on disk, and record it."""
        file = locate(source, self.layout, self.mirror, read_only=self.read_only)
        self.records[file.sha256] = SourceRecord(file.name, file.sha256, file.url)
        return file

    def table(self, source: Source, wanted: Collection[str] = ()) -> Table:
        """Read a source as a table. `wanted` names the columns that the study expects in it."""
        file = self.file(source)
        shown = self.layout.shown(file.path) if source.file else file.name
        settings = source.model_dump(include=READER_SETTINGS)
        reading = (file, settings)
        if self._last_read:
            last_reading, table = self._last_read
            if reading == last_reading and _serves(table, wanted):
                return table
        table = read_table(file.path, shown, wanted=wanted, **settings)
        self._last_read = reading, table
        return table


def _serves(table: Table, wanted: Collection[str]) -> bool:
    """Whether reading its file again for the `wanted` columns would give this same table."""
    # A template such as "{a}-{b}" is no column. The columns in it are wanted by their own names.
    columns = (name for name in wanted if "{" not in name)
    return not table.is_one_of_several and all(map(table.find, columns))
