"""Labels from anyone but the first labeller: a second pass, adjudications, and labels that come later."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from judgetrial.common.errors import suggest
from judgetrial.common.records import DEFECT, CaseRecord, Manifest, Shape
from judgetrial.inputs.cases.columns import Cells
from judgetrial.inputs.cases.gold import read_sheet_gold
from judgetrial.inputs.cases.identity import tasks_with_state
from judgetrial.inputs.sources import Sources
from judgetrial.inputs.values import as_label, as_yes_no, fold
from judgetrial.settings.cases import LaterLabels, Source

# In a packet sheet, what was seen stands apart from the columns to fill in.
SEEN_PREFIX = "seen: "


@dataclass
class Opinions:
    """Labels by case and question, and the cases that were marked ambiguous."""

    labels: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    ambiguous: set[str] = field(default_factory=set)


def _rows_with_cases(
    cells: Cells, manifest: Manifest, opinions: Opinions
) -> Iterator[tuple[int, CaseRecord]]:
    """Pair each row of a review sheet with its cases, and note in `opinions` those marked ambiguous.

    A packet's id is its hash, so a label cannot outlive the text that it was given for.
    """
    cases, with_state = defaultdict(list), tasks_with_state(manifest)
    for case in manifest.cases:
        cases[case.packet_id].append(case)
    key, doubt = cells.table.column("packet", "label_review"), cells.table.find("ambiguous")
    for i in cells.table.row_indexes:
        packet = fold(cells.text(i, key))
        if packet not in cases:
            cells.note(
                i,
                f"no case has the packet {packet!r}: its text has changed since the review. Remove the row or, "
                "if the review came with `extends`, set `label_review: null`",
            )
        elif len(cases[packet]) > 1 and cases[packet][0].task not in with_state:
            cells.note(i, "these cases have no `state`, so a packet names none of them. Use `later_labels`")
            continue
        for case in cases.get(packet, ()):
            if cells.get(i, doubt, as_yes_no) == "yes":
                opinions.ambiguous.add(case.id)
            yield i, case


def read_second_labels(source: Source, manifest: Manifest, sources: Sources) -> Opinions:
    """Read the sheet in which a second labeller labelled the packets."""
    questions = {name for shapes in manifest.shapes.values() for name in shapes}
    cells, opinions = Cells(sources.table(source, {"packet", *questions})), Opinions()
    columns = {name: cells.table.find(name) for name in questions}
    for i, case in _rows_with_cases(cells, manifest, opinions):
        for name, shape in manifest.shapes_of(case.id).items():
            label = cells.get(i, columns[name], partial(read_sheet_gold, shape=shape))
            if label and opinions.labels[case.id].setdefault(name, label) != label:
                cells.note(i, f"labels {name!r} of this packet a second time, differently")
    cells.finish()
    return opinions


def read_adjudications(source: Source, manifest: Manifest, sources: Sources) -> Opinions:
    """Read the table that settles the disagreements between labellers, each with its reason."""
    cells, opinions = Cells(sources.table(source, {"packet", "question", "label", "reason"})), Opinions()
    question, given, reason = (
        cells.table.column(c, "adjudications") for c in ("question", "label", "reason")
    )
    for i, case in _rows_with_cases(cells, manifest, opinions):
        shapes = manifest.shapes_of(case.id)
        name = cells.get(i, question, partial(as_label, labels=list(shapes)))
        label = name and cells.get(i, given, partial(read_sheet_gold, shape=shapes[name]))
        if not (name and label and cells.text(i, reason)):
            cells.note(i, "an adjudication needs a question, a label and a reason")
        elif opinions.labels[case.id].setdefault(name, label) != label:
            cells.note(i, f"adjudicates {name!r} of this packet a second time, differently")
    cells.finish()
    return opinions


def adjudicate(manifest: Manifest, adjudications: Opinions) -> None:
    """Make the adjudicated labels gold, and record in each case the labels that they overrule."""
    for case_id, labels in adjudications.labels.items():
        case = manifest.case[case_id]
        case.overruled = {q: case.gold.get(q, "") for q, label in labels.items() if case.gold.get(q) != label}
        case.gold = case.gold | labels


def add_later_labels(
    later: LaterLabels, manifest: Manifest, sources: Sources, skipped: Container[str] = ()
) -> int:
    """Fill empty gold in the manifest at hand, never in the lock. Returns the number of cases labelled.

    `skipped` holds the ids whose rows are about another study's cases.
    """
    questions = {name for shapes in manifest.shapes.values() for name in shapes}
    cells = Cells(sources.table(later, {later.id, *later.gold.values(), *questions}))
    columns = {
        q: cells.optional(later.gold.get(q), "gold") if later.gold else cells.table.find(q) for q in questions
    }
    columns[DEFECT] = cells.optional(later.defect, "later_labels.defect") or cells.table.find("defect")
    if not any(columns.values()):
        cells.problems.append(
            f"no column is named like a question. Set `gold`. {suggest('', sorted(questions))}"
        )
    labelled = set()
    for case_id, i in cells.unique(cells.ids(later.id, "later_labels.id")).items():
        if case_id in skipped:
            continue
        if (case := manifest.case.get(case_id)) is None:
            cells.note(i, f"no case has the id {case_id!r}")
            continue
        for name, shape in (manifest.shapes_of(case_id) | {DEFECT: Shape("noul", ())}).items():
            if label := cells.get(i, columns[name], partial(read_sheet_gold, shape=shape)):
                if case.gold.get(name, label) != label:
                    cells.note(i, f"{name!r} already has the label {case.gold[name]!r}, which stays")
                case.gold = {name: label} | case.gold
                labelled.add(case_id)
    cells.finish()
    return len(labelled)


def gold_decision(
    gold: Mapping[str, str], questions: Sequence[str], *, nouls: bool, overall: bool = True
) -> str | None:
    """The right decision for a case: `defect` or `clean`, or the right option. None where it is not known.

    `overall` says that these are the defect questions, to which the case's overall label applies.
    """
    if not nouls:
        return gold.get(questions[0])
    labels, whole = [gold.get(name) for name in questions], gold.get(DEFECT) if overall else None
    if "yes" in labels or whole == "yes":
        return "defect"
    return "clean" if None not in labels or whole == "no" else None
