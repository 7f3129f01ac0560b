"""What a first study file takes from an evaluation tool's log: its cases, its questions and its judge."""

from dataclasses import dataclass, field

from judgetrial.common.errors import UserError
from judgetrial.common.limits import LEVELS, OPTIONS
from judgetrial.inputs.logs.model import ERROR
from judgetrial.inputs.logs.table import LoggedQuestion, LogTable


@dataclass
class DraftQuestion:
    """A question of the draft, made from one assertion, scorer or metric."""

    name: str
    instructions: str
    type: str = "yes_no"
    labels: list[str] = field(default_factory=list)
    """The options of a choice, or the levels of a score."""
    yes_above: float | None = None
    """Where the log has numbers and no verdicts, the proposed pass mark."""
    gold: str | None = None


def log_facts(log: LogTable) -> dict[str, object]:
    """Choose what the draft asks: the model-graded question with the most cases, and all that cover those."""
    by_model = [q for q in log.questions if any(verdict.by_model for verdict in q.verdicts)]
    candidates = [question for question in by_model or log.questions if question.labels]
    if not candidates:
        raise UserError(f"{log.name}: every verdict in it is an error. Run {log.tool} again.")
    widest = max(candidates, key=lambda question: len(question.verdicts))
    rows = [row for row in log.rows if row[widest.column]]
    asked = [question for question in candidates if all(row[question.column] for row in rows)]
    own_rubrics = {f"{q.column}_rubric": f"{q.column}.rubric" for q in asked if len(q.rubrics) > 1}
    verdicts = [verdict for question in asked for verdict in question.verdicts]
    models = {verdict.model for verdict in verdicts}
    return {
        "tool": log.tool,
        "state": {column: column for column in log.state} | own_rubrics,
        "only": f"{widest.column}.graded" if len(rows) < len(log.rows) else None,
        "has_families": len({row["family"] for row in rows}) < len(rows),
        "repeats": 1 + max(row["repeat"] for row in log.with_repeats.rows),
        "questions": [_question(question, log) for question in asked],
        "left": [question.column for question in log.questions if question not in asked],
        "model": models.pop() if len(models) == 1 else None,
        "has_cost": all(verdict.cost_usd is not None for verdict in verdicts if verdict.label != ERROR),
    }


def _question(logged: LoggedQuestion, log: LogTable) -> DraftQuestion:
    """Draft one question. Its type follows from the labels that the judge and any people gave."""
    question = DraftQuestion(logged.column, _instructions(logged))
    gold = f"{logged.column}.human"
    human_labels = {row[gold] for row in log.rows} - {None}
    question.gold = gold if human_labels else None
    labels = set(logged.labels) | human_labels
    if labels <= {"yes", "no"} or labels <= {"0", "1"}:
        return question
    if all(label.isascii() and label.isdigit() for label in labels):
        levels = range(min(map(int, labels)), max(map(int, labels)) + 1)
        if 2 <= len(levels) <= LEVELS:
            question.type, question.labels = "score", [str(level) for level in levels]
            return question
    scores = [verdict.score for verdict in logged.verdicts if verdict.score is not None]
    if scores:
        is_share = min(scores) >= 0 and max(scores) <= 1
        question.yes_above = 0.5 if is_share else (min(scores) + max(scores)) / 2
        question.gold = None
        return question
    if len(labels) > OPTIONS:
        raise UserError(
            f"{log.name}: {logged.title!r} has more than {OPTIONS} labels. Export it without them."
        )
    question.type = "choice"
    question.labels = sorted(labels) if len(labels) > 1 else [*labels, "something else"]
    return question


def _instructions(logged: LoggedQuestion) -> str:
    if len(logged.rubrics) > 1:
        return f"Does the output meet the rubric in `{logged.column}_rubric`?"
    if logged.rubrics:
        return f"Does the output meet this rubric? {logged.rubrics[0]}"
    return f"Judge the output on '{logged.title}'. Where the answer is yes or no, yes means that it passes."
