"""One scored row for every planned evaluation and question."""

import math
from collections.abc import Iterator

from judgetrial.common.answers import Answer
from judgetrial.common.records import Evaluation, Manifest, Record, Shape
from judgetrial.evidence.responses import Response

# The floor under a probability in the log loss, so that an exact zero stays finite.
LEAST_PROBABILITY = 1e-15


class Score(Record):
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
    level_error: int | None = None
    brier: float | None = None
    log_loss: float | None = None


def score_evaluation(manifest: Manifest, evaluation: Evaluation, found: Response) -> Iterator[Score]:
    case = manifest.case[evaluation.case]
    for name, shape in manifest.shapes_of(case.id).items():
        answer, gold = found.answers.get(name) or Answer(found.status), case.gold.get(name)
        correct = None if gold is None or answer.label is None else int(answer.label == gold)
        row = Score(
            *(evaluation.judge, case.id, name, evaluation.repeat, answer.status, gold, answer.label, correct),
            *(case.task, evaluation.condition, evaluation.variant, evaluation.stage, case.split, case.family),
            evaluation.id,
            confidence=answer.confidence,
        )
        if shape.type == "score" and gold and answer.label:
            row.level_error = abs(shape.labels.index(answer.label) - shape.labels.index(gold))
        p_gold = (answer.probabilities or {}).get(gold, answer.gold_probability) if gold else None
        if p_gold is not None:
            # Rounded, because the last digits of a logarithm differ between machines.
            row.log_loss = round(-math.log(max(p_gold, LEAST_PROBABILITY)), 12) + 0.0
        if answer.probabilities:
            _add_probabilities(row, answer.probabilities, shape)
        yield row


def _add_probabilities(row: Score, chances: dict[str, float], shape: Shape) -> None:
    whole = len(chances) == len(shape.labels)
    row.probability = chances.get(row.prediction or "")
    if shape.type == "noul":
        row.p_yes = chances["yes"]
    elif shape.type == "score" and whole:
        row.expected_level = round(sum(i * chances[label] for i, label in enumerate(shape.labels)), 12)
    if row.gold and whole:
        row.brier = round(math.fsum((p - (label == row.gold)) ** 2 for label, p in chances.items()), 12)
