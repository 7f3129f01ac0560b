"""One scored row for every planned evaluation and question."""

import math
from collections.abc import Iterator

import pandas as pd

from judgetrial.common.answers import Answer
from judgetrial.common.frames import to_frame
from judgetrial.common.records import Manifest, Record, Shape
from judgetrial.scoring.windows import Answered as Answered

# The floor under a probability in the log loss, so that an exact zero stays finite.
LEAST_PROBABILITY = 1e-15


class Score(Record):
    """A row of `scores.csv`. docs/results.md explains the columns."""

    judge: str
    case: str
    question: str
    repeat: int
    status: str
    gold: str | None
    prediction: str | None
    correct: int | None
    task: str
    condition: str
    variant: str
    stage: str
    split: str
    family: str
    evaluation: str
    probability: float | None = None
    """Of the prediction."""
    p_yes: float | None = None
    confidence: float | None = None
    expected_level: float | None = None
    level_error: float | None = None
    brier: float | None = None
    log_loss: float | None = None


class Probability(Record):
    """The probability that one answer gives to one label."""

    score_row: int
    """The answer's row in the scores, counted from 0."""
    label: str
    probability: float
    complete: bool
    """Whether the answer gives a probability to every label that was offered."""


def scores_frame(manifest: Manifest, answered: Answered) -> pd.DataFrame:
    """The table of `scores.csv`. Its `level_error` holds whole numbers, unless some gold is a mean rating."""
    scores = to_frame(Score, score_rows(manifest, answered))
    return scores.assign(level_error=scores["level_error"].convert_dtypes())


def score_rows(manifest: Manifest, answered: Answered) -> Iterator[Score]:
    """Score each evaluation's answer to each question against its gold label."""
    for evaluation, response in answered:
        case = manifest.case[evaluation.case]
        for question, shape in manifest.shapes_of(case.id).items():
            answer, gold = response.answers.get(question) or Answer(response.status), case.gold.get(question)
            row = Score(
                judge=evaluation.judge,
                case=case.id,
                question=question,
                repeat=evaluation.repeat,
                status=answer.status,
                gold=gold,
                prediction=answer.label,
                correct=int(shape.is_right(answer.label, gold)) if gold and answer.label else None,
                task=case.task,
                condition=evaluation.condition,
                variant=evaluation.variant,
                stage=evaluation.stage,
                split=case.split,
                family=case.family,
                evaluation=evaluation.id,
                confidence=answer.confidence,
            )
            if shape.type == "score" and gold and answer.label:
                row.level_error = round(abs(shape.position(answer.label) - shape.position(gold)), 12)
            p_gold = (answer.probabilities or {}).get(gold, answer.gold_probability) if gold else None
            if p_gold is not None:
                # Rounded, because the last digits of a logarithm differ between machines.
                row.log_loss = round(-math.log(max(p_gold, LEAST_PROBABILITY)), 12) + 0.0
            if answer.probabilities:
                _add_probabilities(row, answer.probabilities, shape)
            yield row


def _add_probabilities(row: Score, chances: dict[str, float], shape: Shape) -> None:
    """Fill in the columns that come from an answer's probabilities."""
    complete = len(chances) == len(shape.labels)
    row.probability = chances.get(row.prediction or "")
    if shape.type == "noul":
        row.p_yes = chances["yes"]
    elif shape.type == "score" and complete:
        row.expected_level = round(sum(i * chances[label] for i, label in enumerate(shape.labels)), 12)
    # A mean rating between two levels is no outcome that a probability was given for.
    if complete and row.gold in chances:
        row.brier = round(math.fsum((p - (label == row.gold)) ** 2 for label, p in chances.items()), 12)


def probability_rows(manifest: Manifest, answered: Answered) -> Iterator[Probability]:
    """Every probability in the answers that `score_rows` scores, numbered in the same order."""
    questions = (
        (response.answers.get(question), shape)
        for evaluation, response in answered
        for question, shape in manifest.shapes_of(evaluation.case).items()
    )
    for score_row, (answer, shape) in enumerate(questions):
        if answer and answer.probabilities:
            complete = len(answer.probabilities) == len(shape.labels)
            for label, probability in answer.probabilities.items():
                yield Probability(score_row, label, probability, complete)
