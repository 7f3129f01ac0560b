"""One scored row for every planned evaluation and question."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from judgetrial.common.answers import Answer
from judgetrial.common.frames import join_tables
from judgetrial.common.records import Record, Shape
from judgetrial.scoring.outcomes import Batch, Outcome

# The floor under a probability in the log loss, so that an exact zero stays finite.
LEAST_PROBABILITY = 1e-15


class Score(Record, kw_only=True):
    """A row of `scores.csv`. docs/results.md explains the columns."""

    judge: str = ""
    case: str = ""
    question: str
    repeat: int
    status: str
    gold: str | None
    prediction: str | None
    correct: int | None
    task: str = ""
    condition: str = ""
    variant: str = ""
    stage: str = ""
    split: str = ""
    family: str = ""
    evaluation: str = ""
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


class ScoreTables:
    """Gathers a study's scores, and the probabilities behind them, a batch at a time."""

    def __init__(self) -> None:
        self._scores: list[pa.Table] = []
        self._probabilities: list[pa.Table] = []

    def add(self, batch: Batch) -> None:
        """Score the next evaluations."""
        scores, scored = batch.table_and_owners(Score, _score_rows)
        probabilities, owners = batch.table_and_owners(Probability, _probability_rows)
        first_rows = np.searchsorted(scored, owners) + sum(map(len, self._scores))
        score_rows = pa.array(first_rows + probabilities["score_row"].to_numpy(), pa.int64())
        self._scores.append(scores)
        self._probabilities.append(probabilities.set_column(0, "score_row", score_rows))

    def finish(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Hand over the scores and the probabilities."""
        scores = join_tables(Score, self._scores)
        # Whole numbers, unless some gold is a mean rating.
        scores["level_error"] = scores["level_error"].convert_dtypes()
        return scores, join_tables(Probability, self._probabilities)


def _score_rows(outcome: Outcome) -> Iterator[Score]:
    """Score the answer to each question against its gold label."""
    response = outcome.response
    for question, shape in outcome.shapes.items():
        answer, gold = response.answers.get(question) or Answer(response.status), outcome.gold.get(question)
        row = Score(
            question=question,
            repeat=outcome.repeat,
            status=answer.status,
            gold=gold,
            prediction=answer.label,
            correct=int(shape.is_right(answer.label, gold)) if gold and answer.label else None,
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


def _probability_rows(outcome: Outcome) -> Iterator[Probability]:
    """List the probabilities in one response. Here `score_row` counts from the evaluation's first score."""
    for score_row, (question, shape) in enumerate(outcome.shapes.items()):
        if (answer := outcome.response.answers.get(question)) and answer.probabilities:
            complete = len(answer.probabilities) == len(shape.labels)
            for label, probability in answer.probabilities.items():
                yield Probability(score_row, label, probability, complete)
