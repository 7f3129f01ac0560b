"""Each case's labels: the first labeller's, a second labeller's, and the gold that came of them."""

from collections.abc import Iterator

import pandas as pd

from judgetrial.common.errors import brief, refuse
from judgetrial.common.frames import to_frame
from judgetrial.common.records import Manifest, Record
from judgetrial.inputs.cases.labels import Opinions, read_adjudications, read_second_labels
from judgetrial.scoring.results import Results


class LabelRow(Record):
    """The labels of one case and question."""

    case: str
    task: str
    question: str
    gold: str | None
    first: str | None
    """The first labeller's, which an adjudication may have replaced."""
    second: str | None
    adjudicated: bool


def read_labels(results: Results) -> tuple[pd.DataFrame, set[str]]:
    """The table of labels, and the cases that the label review marked as ambiguous."""
    review, manifest = results.study.label_review, results.manifest
    second, settled = Opinions(), Opinions()
    if review and review.sheet:
        second = read_second_labels(review.sheet, manifest, results.sources)
    if review and review.judge:
        _add_judges_labels(second, review.judge, results)
    if review and review.adjudications:
        settled = read_adjudications(review.adjudications, manifest, results.sources)
        _refuse_late_adjudications(settled, manifest)
    return to_frame(LabelRow, _rows(manifest, second, settled)), second.ambiguous | settled.ambiguous


def _add_judges_labels(second: Opinions, judge: str, results: Results) -> None:
    """Take a judge's first answers, under the first condition, as second labels where the sheet has none."""
    study = results.study
    first_condition = {
        name: next((c for c in study.conditions if c in study.conditions_of(task)), "")
        for name, task in study.all_tasks.items()
    }
    for evaluation, response in results.answered():
        task = results.manifest.case[evaluation.case].task
        is_first_pass = not evaluation.variant and not evaluation.repeat
        if evaluation.judge == judge and is_first_pass and evaluation.condition == first_condition[task]:
            given = {name: answer.label for name, answer in response.answers.items() if answer.label}
            second.labels[evaluation.case] = given | second.labels[evaluation.case]


def _refuse_late_adjudications(settled: Opinions, manifest: Manifest) -> None:
    late = [
        f"case {brief(case)}, {question}"
        for case, labels in settled.labels.items()
        for question, label in labels.items()
        if manifest.case[case].gold.get(question) != label
    ]
    remedy = "Put them in a new study that extends this one."
    refuse("These adjudications change labels that are frozen:", late, remedy)


def _rows(manifest: Manifest, second: Opinions, settled: Opinions) -> Iterator[LabelRow]:
    for case in manifest.cases:
        theirs, decided = second.labels.get(case.id, {}), settled.labels.get(case.id, {})
        for question in manifest.shapes[case.task]:
            gold = case.gold.get(question)
            if gold or question in theirs:
                first = case.overruled.get(question, gold) or None
                yield LabelRow(
                    case.id, case.task, question, gold, first, theirs.get(question), question in decided
                )
