"""The metrics of a pair that was asked in both orders. Its swapped answers are already mapped back."""

from collections.abc import Iterator

import pandas as pd

from judgetrial.analysis.measures import rate
from judgetrial.analysis.metrics.base import Answers, Estimate, from_rate, metric
from judgetrial.study.pairs import positions, second_orders


def _swapped(answers: Answers) -> pd.DataFrame | None:
    """The same judge's answers in the second order. None for a question that has no second order."""
    study, key = answers.scored.study, answers.key
    task = study.all_tasks.get(key.task)
    variant = second_orders(study, task).get(key.question) if task else None
    if variant is None:
        return None
    return _counted(answers.scored.variant_scores(key, variant), answers)


def _counted(rows: pd.DataFrame, answers: Answers) -> pd.DataFrame:
    """These rows without the unanswered ones or, where those count as wrong, with them marked so."""
    unanswered = rows["prediction"].isna()
    if answers.unanswered_are_wrong:
        return rows.assign(correct=rows["correct"].mask(unanswered & rows["gold"].notna(), 0))
    return rows[~unanswered]


def _both_orders(answers: Answers) -> pd.DataFrame | None:
    """The cases that count in both orders, with `prediction_swapped` and `correct_swapped`."""
    if (swapped := _swapped(answers)) is None:
        return None
    first = _counted(answers.scores, answers)
    return first.merge(
        swapped[["case_row", "prediction", "correct"]], on="case_row", suffixes=("", "_swapped")
    )


@metric(en="Accuracy, swapped", ko="정확도(순서 바꿈)")
def accuracy_swapped(answers: Answers) -> Iterator[Estimate]:
    """The share of the answers in the second order that equal the gold label."""
    if (rows := _swapped(answers)) is not None:
        rows = rows[rows["correct"].notna()]
        yield from_rate(rate(rows["correct"], rows["family_code"]))


@metric(en="Right in both orders", ko="두 순서 모두 정답")
def accuracy_both_orders(answers: Answers) -> Iterator[Estimate]:
    """Of the labelled cases that were answered in both orders, the share that are right in both."""
    if (rows := _both_orders(answers)) is not None:
        rows = rows[rows["correct"].notna()]
        yield from_rate(rate(rows["correct"] & rows["correct_swapped"], rows["family_code"]))


@metric(en="Same choice in both orders", ko="두 순서에서 같은 선택")
def order_consistency(answers: Answers) -> Iterator[Estimate]:
    """The share of cases in which the judge prefers the same text in both orders, or calls a tie in both."""
    if (rows := _both_orders(answers)) is not None:
        yield from_rate(rate(rows["prediction"] == rows["prediction_swapped"], rows["family_code"]))


@metric(en="Chose the first position", ko="첫 번째 위치 선택")
def first_position(answers: Answers) -> Iterator[Estimate]:
    """The share of answers, ties apart, that choose the text shown first. A half means no position bias.

    Only cases that were answered in both orders count, so that each text has stood first once.
    """
    if (rows := _both_orders(answers)) is None:
        return
    rows = rows.dropna(subset=["prediction", "prediction_swapped"])
    first, second = positions(answers.scored.study.all_tasks[answers.key.task], answers.key.question)
    as_given = pd.concat(
        [rows["prediction"], rows["prediction_swapped"].replace({first: second, second: first})]
    )
    families = pd.concat([rows["family_code"], rows["family_code"]])
    share = rate(as_given == first, families, as_given.isin([first, second]))
    took_a_side = rows[["prediction", "prediction_swapped"]].isin([first, second]).any(axis="columns")
    yield from_rate(share)._replace(cases=int(took_a_side.sum()))
