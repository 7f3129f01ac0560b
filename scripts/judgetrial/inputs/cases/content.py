"""What a judge may see of a case: its state and its own options, with secrets masked."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any, cast

from msgspec import Struct

from judgetrial.common import limits
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.records import CaseRecord
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.options import OptionReader, Options
from judgetrial.inputs.runs.spool import SpooledText
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.schema import Study, Task

# By content language; the empty name where there is none.
States = dict[str, dict[str, Any]]
# By question and language.
OwnOptions = dict[str, dict[str, Options]]
# The cells of each field of the state, by language.
StateCells = dict[str, dict[str, Sequence[Any]]]
NO_OPTIONS: OwnOptions = {}


class Case(Struct, gc=False):
    """One case: its record for the manifest, and the text that judges see."""

    record: CaseRecord
    state_cells: StateCells
    row: int
    options: OwnOptions
    run: SpooledText | None = None
    """The whole text of an agent run."""

    @property
    def states(self) -> States:
        """The state in each language. It is made on each use, so that no run's text stays in memory."""
        return _states(self.state_cells, self.row)


def _states(state_cells: StateCells, row: int) -> States:
    """Take one row's state in each language."""
    states: States = {}
    for language, fields in state_cells.items():
        state = states[language] = {}
        for name, cells in fields.items():
            state[name] = cells[row]
    return states


class ContentReader:
    """Finds the columns that judges see, and then reads and hashes them row by row."""

    def __init__(self, task: Task, study: Study, cells: Cells) -> None:
        spec, conditions = task.cases, study.conditions_of(task).values()
        self.cells, self.are_runs = cells, spec.are_runs
        self.masked = Counter[str]()
        """How many secrets of each kind were masked."""
        self.state = {
            language or "": {
                field: cells.in_language(column, language, "cases.state")
                for field, column in spec.seen.items()
            }
            for language in dict.fromkeys(condition.content for condition in conditions)
        }
        self.options: dict[str, dict[str, OptionReader]] = {}
        for name, question in task.questions.items():
            if isinstance(setting := question.options, OptionColumns):
                languages = dict.fromkeys(getattr(condition, setting.language) for condition in conditions)
                self.options[name] = {
                    language or "": OptionReader(cells, setting, language) for language in languages
                }
        self.redactor = None
        # A run is masked before it becomes a packet.
        if spec.redact and not spec.are_runs:
            from judgetrial.inputs.redaction.redactor import Redactor

            self.redactor = Redactor(spec.redact)
        self.state_cells: StateCells = {
            language: {field: self._cells_to_show(column) for field, column in columns.items()}
            for language, columns in self.state.items()
        }
        for (one, columns), (other, same) in combinations(self.state.items(), 2):
            if one and other and columns and columns == same:
                raise UserError(
                    f"{cells.table.name}: the languages {one!r} and {other!r} would see the same columns. Add "
                    f"columns such as {next(iter(spec.seen.values()))}_{other}, or limit the task's `conditions`."
                )

    def _cells_to_show(self, column: str) -> Sequence[Any]:
        """Give a column's cells. Masks are written into a copy, because the table may be shared."""
        cells = self.cells.table.cells[column]
        return list(cells) if self.redactor else cells

    @property
    def state_columns(self) -> list[str]:
        """The columns of the state, in every language."""
        return [column for columns in self.state.values() for column in columns.values()]

    @property
    def option_columns(self) -> list[str]:
        """The columns of the cases' own options, in every language."""
        readers = (reader for by_language in self.options.values() for reader in by_language.values())
        return [column for reader in readers for column in reader.columns.values()]

    def read(self, i: int) -> tuple[str, OwnOptions]:
        """Mask and check row `i`. Returns the hash of all that a judge sees of it, and its own options."""
        states, options = _states(self.state_cells, i), NO_OPTIONS
        if self.options:
            options = {
                name: {language: reader.read(i) for language, reader in readers.items()}
                for name, readers in self.options.items()
            }
        if self.redactor:
            (states, options), masked = self.redactor.mask_value([states, options])
            if masked:
                self.masked += masked
                self._keep_masks(i, states)
        seen = encode([states, options])
        # A run of any length is sent in windows.
        if len(seen) > limits.CASE_BYTES and not self.are_runs:
            self.cells.note(i, f"the case is larger than the limit of {limits.CASE_BYTES >> 20} MiB")
        for state in states.values():
            if state and not any(state.values()) and all(value in ("", None) for value in state.values()):
                self.cells.note(i, "every `state` column is empty. Fill it in, or `exclude` it")
        return sha256(seen), options

    def _keep_masks(self, i: int, states: States) -> None:
        """Put row `i`'s masked state in the place of what the file holds."""
        for language, state in states.items():
            for name, value in state.items():
                cast(list[Any], self.state_cells[language][name])[i] = value
