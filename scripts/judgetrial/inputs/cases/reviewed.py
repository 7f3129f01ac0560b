"""The labels that reviewers gave in the review queue. They never become gold, since the queue is no random sample."""

from collections.abc import Iterable, Mapping

from judgetrial.common.errors import brief
from judgetrial.common.layout import Layout
from judgetrial.common.records import Shape
from judgetrial.common.sheets import unguard
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.filled_sheet import ID, NOTE, FilledSheet, case_finder, cell_parser
from judgetrial.inputs.tables.read import read_table


def reviewer_column(question: str) -> str:
    """Name the column of a reviewer's answers. It is not the question's name, so no label setting reads it."""
    return f"reviewer: {question}"


def read_reviewed(layout: Layout, queued: Iterable[str], questions: Mapping[str, Shape]) -> FilledSheet:
    """Read the study's `reviewed.csv`, if it has one. Skipped and blank answers are left out."""
    reviewed = FilledSheet()
    if not layout.reviewed.is_file():
        return reviewed
    cells = Cells(read_table(layout.reviewed, layout.shown(layout.reviewed), wanted={ID}))
    table, case_of = cells.table, case_finder(queued)
    id_column, note_column = table.column(ID, "the review queue"), table.find(NOTE)
    columns = {name: table.column(reviewer_column(name), "the review queue") for name in questions}
    parsers = {name: cell_parser(shape) for name, shape in questions.items()}
    for row in table.row_indexes:
        typed_id = unguard(cells.text(row, id_column))
        labels = {
            name: label for name in questions if (label := cells.get(row, columns[name], parsers[name]))
        }
        case = case_of(typed_id)
        if case is None:
            if labels:
                cells.note(row, f"the id {brief(typed_id)} is not in this study's queue. Remove the row")
            continue
        for name, label in labels.items():
            if reviewed.labels.setdefault(case, {}).setdefault(name, label) != label:
                cells.note(row, f"labels {name!r} of {brief(case)} a second time, differently. Keep one row")
        if note := unguard(cells.text(row, note_column)):
            reviewed.notes[case] = note
    cells.finish()
    return reviewed
