"""Writes the drawn cases for a labeller, as a sheet and a page. Neither holds anything that a judge said."""

from contextlib import suppress
from typing import Any

from judgetrial.common.errors import say
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import digest, file_sha256
from judgetrial.common.layout import Layout
from judgetrial.common.sheets import write_csv
from judgetrial.inputs.cases.filled_sheet import ID, NOTE
from judgetrial.inputs.cases.labels import SEEN_PREFIX
from judgetrial.inputs.values import fold
from judgetrial.plan.manifest import read_texts
from judgetrial.plan.review_packets import visible_parts
from judgetrial.report.labelling.page import CaseToLabel, as_text, write_labelling_page
from judgetrial.scoring.draws import Drawn
from judgetrial.study.load import LoadedStudy

SHEET, PAGE, STATUS = "sheet.csv", "index.html", "status.txt"
# Holds the hash of the sheet as it was written. A sheet with any other hash holds someone's work.
OWN_HASH = ".sheet.sha256"


def write_sheet(loaded: LoadedStudy, drawn: Drawn | None) -> None:
    """Write the sheet and the page, with the labels given so far. Without drawn cases, remove older ones."""
    layout, study = loaded.layout, loaded.study
    folder = layout.labelling
    if not (drawn and drawn.draw.sheet):
        remove_sheet(layout)
        return
    _keep_edited_sheet(layout)
    cases = _cases_to_label(loaded, drawn)
    headings = list(dict.fromkeys(heading for case in cases for heading in case.state))
    questions = list(study.all_tasks[drawn.draw.task].questions)
    columns = [ID, *headings, *questions]
    rows = [
        [case.id, *(_cell(case.state.get(name)) for name in headings), *map(case.labels.get, questions)]
        for case in cases
    ]
    if drawn.filled.notes:
        columns.append(NOTE)
        rows = [[*row, case.note] for row, case in zip(rows, cases, strict=True)]
    write_csv(folder / SHEET, columns, rows, for_people=True)
    write_whole(folder / OWN_HASH, file_sha256(folder / SHEET).encode())
    write_labelling_page(
        folder / PAGE,
        columns,
        cases,
        title=study.title or layout.name,
        language=study.language,
        progress_key=digest([layout.name, drawn.draw.strata])[:16],
    )


def remove_sheet(layout: Layout) -> None:
    """Delete the sheet, the page and their status. Typed labels, and any other file in the folder, are kept."""
    _keep_edited_sheet(layout)
    for name in (SHEET, PAGE, STATUS, OWN_HASH):
        (layout.labelling / name).unlink(missing_ok=True)
    with suppress(OSError):
        layout.labelling.rmdir()


def _keep_edited_sheet(layout: Layout) -> None:
    """Copy the sheet into the study's folder if someone has typed into it, since it is about to be replaced."""
    sheet, own_hash = layout.labelling / SHEET, layout.labelling / OWN_HASH
    if not sheet.exists():
        return
    current = file_sha256(sheet)
    if not own_hash.exists() or own_hash.read_bytes() != current.encode():
        kept = layout.folder / f"labels-{current[:8]}.csv"
        write_whole(kept, sheet.read_bytes(), durable=True)
        say(
            f"{layout.name}: {layout.shown(sheet)} was edited, so it is kept as {layout.shown(kept)}. "
            f"To use its labels, write `file: {kept.name}` under `labelling`."
        )


def _cases_to_label(loaded: LoadedStudy, drawn: Drawn) -> list[CaseToLabel]:
    """List the drawn cases in order, each with what a judge sees of it and the labels that it has."""
    questions = loaded.study.all_tasks[drawn.draw.task].questions
    reserved, wanted = {fold(name) for name in (ID, NOTE, *questions)}, set(drawn.draw.sheet)
    texts = {text.id: text for text in read_texts(loaded.layout.texts) if text.id in wanted}
    cases = []
    for case_id in drawn.draw.sheet:
        text, gold = texts.get(case_id), drawn.manifest.case[case_id].gold
        state, options = {}, {}
        if text:
            parts = visible_parts(text).items()
            state = {SEEN_PREFIX + name if fold(name) in reserved else name: part for name, part in parts}
            options = {name: next(iter(by_language.values())) for name, by_language in text.options.items()}
        labels = {name: gold[name] for name in questions if name in gold}
        note = drawn.filled.notes.get(case_id, "")
        cases.append(CaseToLabel(case_id, state, questions, options, labels, note))
    return cases


def _cell(part: Any) -> str | None:
    return None if part is None else as_text(part)


def next_step(loaded: LoadedStudy, drawn: Drawn | None) -> str:
    """Say how far a study's labelling has come, and what the user does next."""
    layout, labelling = loaded.layout, loaded.study.labelling
    assert labelling
    if drawn is None:
        return (
            f"{layout.name}: no cases are drawn for labelling yet, because the draw rests on answers that are "
            f"not all in. To go on: {layout.live_command}"
        )
    draw = drawn.draw
    size = len(draw.sheet)
    if not size:
        return f"{layout.name}: {' and '.join(draw.judges)} differ on no case, so there is nothing to label."
    labelled, skipped = len(draw.labelled[draw.question]), len(draw.skipped[draw.question])
    if labelling.is_filled:
        lines = [
            f"{layout.name}: of {size:,} drawn cases, {labelled:,} labelled, {skipped:,} skipped "
            f"and {size - labelled - skipped:,} not reached."
        ]
    else:
        lines = [f"{layout.name}: {size:,} cases are drawn for labelling."]
    if size < labelling.n:
        lines.append(f"That is fewer than n: {labelling.n}, because there are no more to draw.")
    elif size > labelling.n:
        lines.append(f"That is more than n: {labelling.n}, because a round whose labels were scored stays.")
    if labelled + skipped < size:
        saved = layout.shown(layout.local(labelling.file or "labels.csv"))
        setting = "" if labelling.file else ", add `file: labels.csv` to `labelling`"
        lines += [
            f"Open {layout.shown(layout.labelling / PAGE)}, or fill in a copy of {SHEET} beside it.",
            f"Save the labels as {saved}{setting}, and run again.",
        ]
    return "\n  ".join(lines)
