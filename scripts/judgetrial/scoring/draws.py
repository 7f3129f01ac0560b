"""A study's draw for labelling: made once, kept with the evidence, and joined with the labels that came back."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from judgetrial.common.draws import Draw
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.evidence.draws import DRAW_FORMAT, RecordedDraw, read_draws, record_draw
from judgetrial.evidence.responses import Response
from judgetrial.inputs.cases.filled_sheet import FilledSheet, read_filled_sheet
from judgetrial.inputs.sources import Sources
from judgetrial.scoring.decisions import gold_of_topic
from judgetrial.scoring.strata import continued, fits_the_answers, labelled_topic, new_draw
from judgetrial.study.labelling import named_judges
from judgetrial.study.schema import Study


class Drawn(NamedTuple):
    """A draw, what was written on its sheet, and the manifest with those labels as gold."""

    draw: Draw
    filled: FilledSheet
    manifest: Manifest


def draw_and_read(
    study: Study, manifest: Manifest, sources: Sources, responses: Mapping[str, Response]
) -> Drawn | None:
    """Make or continue a study's draw, record it, and read its labels. None without `labelling` or answers.

    A draw for a policy needs no `responses`, and neither does a recorded one for a rate.
    """
    labelling, layout = study.labelling, sources.layout
    record = find_draw(study, manifest, sources, responses) if labelling else None
    if not (labelling and record):
        return None
    # A sheet whose labels were scored never shrinks, so that no one can choose afterwards where it ends.
    size = min(max([labelling.n, *record.draw.rounds]), len(record.draw.sheet))
    rounds = sorted({*record.draw.rounds, size})
    draw = replace(record.draw, sheet=record.draw.sheet[:size], rounds=rounds)
    filled = FilledSheet()
    if labelling.is_filled:
        filled = read_filled_sheet(labelling, draw.sheet, manifest, sources)
    if filled.labels:
        record = replace(record, draw=replace(record.draw, rounds=rounds))
    # `verify` and `publish` rebuild the results elsewhere, and leave the project as it is.
    if not (sources.read_only or layout.results_root) and record not in read_draws(layout):
        record_draw(layout, record)
    labelled = _with_labels(manifest, filled)
    return Drawn(_with_progress(study, draw, filled, manifest, labelled), filled, labelled)


def find_draw(
    study: Study, manifest: Manifest, sources: Sources, responses: Mapping[str, Response]
) -> RecordedDraw | None:
    """The recorded draw that suits a study's `labelling`, or else a new one, with at least `n` rows if it can."""
    assert study.labelling
    layout, recorded = sources.layout, read_draws(sources.layout)
    task, topic, _ = labelled_topic(study, manifest)
    cases = digest(sorted((case.id, case.hash, case.split) for case in manifest.cases if case.task == task))
    suited = [each for each in reversed(recorded) if each.cases == cases and _suits(study, each.draw, topic)]
    record = next((each for each in suited if fits_the_answers(study, manifest, responses, each.draw)), None)
    if record is None:
        if recorded and study.labelling.is_filled:
            changed = "the cases, the judges or the goal of `labelling`"
            if suited:
                changed = f"the cases on which {' and '.join(suited[0].draw.judges)} differ"
            raise UserError(
                f"{layout.shown(layout.study_file)}: {changed} have changed since the sheet was drawn, so its "
                "labels do not fit. Undo the edit, or remove `labelling.file` to get a new sheet."
            )
        if (draw := new_draw(study, manifest, responses)) is None:
            return None
        number = 1 + max((each.number for each in recorded), default=0)
        record = RecordedDraw(DRAW_FORMAT, number, cases, draw)
    return replace(record, draw=continued(record.draw, study.labelling.n, study.seed))


def _suits(study: Study, draw: Draw, topic: str) -> bool:
    """Whether a draw was made for this topic, and for the goal and the judges that the study names."""
    assert study.labelling
    # A rate rests on the cheap judge alone, and a policy on none.
    same_judges = all(
        judge in study.judges and named in (None, judge)
        for judge, named in zip(draw.judges, named_judges(study), strict=False)
    )
    return (draw.goal, draw.question) == (study.labelling.goal, topic) and same_judges


def _with_labels(manifest: Manifest, filled: FilledSheet) -> Manifest:
    """A copy of the manifest in which a sheet's labels are gold."""
    cases = []
    for case in manifest.cases:
        given = {name: label for name, label in filled.labels.get(case.id, {}).items() if label}
        cases.append(replace(case, gold=given | case.gold) if given else case)
    return replace(manifest, cases=cases)


def _with_progress(study: Study, draw: Draw, filled: FilledSheet, before: Manifest, after: Manifest) -> Draw:
    """Note in a draw which of its cases are labelled and which were skipped, given the manifest before and after."""
    _, topic, topic_questions = labelled_topic(study, after)
    topics = {name: {name: shape} for name, shape in after.shapes[draw.task].items()}
    labelled, skipped = {}, {}
    for name, questions in (topics | {topic: topic_questions}).items():
        reached = 0
        for row, case in enumerate(draw.sheet, 1):
            # A label that the case had all along does not show that the labeller came this far.
            written = filled.labels.get(case, {}).keys() - before.case[case].gold.keys()
            if written & questions.keys() or (case in filled.notes and reached):
                reached = row
        has_label = {
            case: gold_of_topic(after.case[case].gold, questions, is_defects=len(questions) > 1) is not None
            for case in draw.sheet
        }
        while reached < len(draw.sheet) and has_label[draw.sheet[reached]]:
            reached += 1
        labelled[name] = [case for case in draw.sheet[:reached] if has_label[case]]
        skipped[name] = [case for case in draw.sheet[:reached] if not has_label[case]]
    added = [case for case in draw.sheet if after.case[case].gold != before.case[case].gold]
    return replace(draw, labelled=labelled, skipped=skipped, added=added)
