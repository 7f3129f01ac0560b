"""The labelling sheet, read back after someone filled it in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from judgetrial.common.errors import UserError, brief
from judgetrial.common.records import Manifest, Shape
from judgetrial.common.sheets import unguard
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.gold import read_sheet_gold
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.values import as_text, fold
from judgetrial.settings.cases import Source

ID, NOTE = "id", "note"
# What a labeller may type for a case that they cannot decide, unless the question has such a label.
SKIP_WORDS = {"skip", "skipped", "?"}
SKIPPED = ""


@dataclass
class FilledSheet:
    """What a labeller wrote."""

    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    """By case and question. A case that was marked as skipped has the label `SKIPPED`."""
    notes: dict[str, str] = field(default_factory=dict)


def read_filled_sheet(
    source: Source, drawn: Sequence[str], manifest: Manifest, sources: Sources
) -> FilledSheet:
    """Read the labels of the drawn cases, from rows in any order. Refuses a label for any other case."""
    layout = sources.layout
    if source.file and not layout.local(source.file).is_file():
        raise UserError(
            f"{layout.shown(layout.local(source.file))}: no such file. Save the filled sheet there or, if it is "
            "not filled in yet, remove `file` from `labelling`."
        )
    questions = list(manifest.shapes_of(drawn[0])) if drawn else []
    cells, filled = Cells(sources.table(source, {ID, *questions})), FilledSheet()
    id_column, case_of = cells.table.column(ID, "labelling"), case_finder(drawn)
    columns = {name: column for name in questions if (column := cells.table.find(name))}
    if questions and not columns:
        cells.table.column(questions[0], "labelling")
    note_column = None if NOTE in questions else cells.table.find(NOTE)
    for i in cells.table.row_indexes:
        typed_id = unguard(cells.text(i, id_column))
        if (case_id := case_of(typed_id)) is None:
            if any(cells.text(i, column) for column in columns.values()):
                cells.note(
                    i,
                    f"the id {brief(typed_id)} is not among the {len(drawn):,} that were drawn. Restore it "
                    "from sheet.csv, or remove the row. Labels of other cases go in `later_labels`",
                )
            continue
        if note := unguard(cells.text(i, note_column)):
            filled.notes[case_id] = note
        shapes, gold = manifest.shapes_of(case_id), manifest.case[case_id].gold
        for name, column in columns.items():
            label = cells.get(i, column, cell_parser(shapes[name]))
            if label is None:
                continue
            own = filled.labels.setdefault(case_id, {})
            own[name] = own.get(name) or label
            if label and own[name] != label:
                cells.note(i, f"labels {name!r} of {brief(case_id)} a second time, differently. Keep one row")
            elif label and gold.get(name, label) != label:
                cells.note(i, f"{name!r} already has the label {gold[name]!r}, which stays. Empty the cell")
    cells.finish()
    return filled


def cell_parser(shape: Shape) -> Callable[[object], str | None]:
    """Make the parser of one question's column. It gives a label, `SKIPPED`, or None for a blank."""
    skip_words = SKIP_WORDS - {fold(label) for label in shape.labels}

    def parse(cell: object) -> str | None:
        if fold(as_text(cell)) in skip_words:
            return SKIPPED
        return read_sheet_gold(cell, shape)

    return parse


def case_finder(ids: Iterable[str]) -> Callable[[str], str | None]:
    """Make the function that finds a case by its id, even after a spreadsheet has turned 007 into 7."""
    exact, loose = set(ids), defaultdict(list)
    for case_id in exact:
        loose[fold(case_id).lstrip("0")].append(case_id)

    def case_of(typed: str) -> str | None:
        if typed in exact:
            return typed
        alike = loose.get(fold(typed).lstrip("0"), [])
        return alike[0] if typed and len(alike) == 1 else None

    return case_of
