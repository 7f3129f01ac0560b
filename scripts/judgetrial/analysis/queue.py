"""The review queue: a cascade's cases in the order in which a person should read them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.frames import plain_rows
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import route_cases, routed_questions
from judgetrial.study.schema import CASCADE


class RaisingWindow(NamedTuple):
    """The window of a long run that gave a judge's answer, and the steps that it shows."""

    number: int
    """Counts from 1."""
    of: int
    first_step: int
    last_step: int


@dataclass(frozen=True)
class QueuedCase:
    """One case of the queue, with the reason for its place."""

    case: str
    task: str
    route: str | None
    decision: str | None
    score: float | None
    """The cheap judge's: its score for a defect, or else its confidence in its choice."""
    question: str | None
    """The question that raised the case: the one most nearly answered yes. None if no judge answered."""
    judge: str | None
    """The judge whose answer to that question counts."""
    answer: str | None
    window: RaisingWindow | None
    """None for a case that the judge read in one request."""
    failed_checks: list[str]


class _Answer(NamedTuple):
    question: str | None = None
    prediction: str | None = None
    p_yes: float | None = None
    window: RaisingWindow | None = None


def review_queue(scored: ScoredStudy, policy: Policy | None) -> list[QueuedCase]:
    """List a cascade's cases, most suspect first. Development cases are left out."""
    study, cascade = scored.study, scored.study.cascade
    assert cascade
    variant = "" if cascade.shadow else CASCADE
    questions = routed_questions(study, scored.tables.facts.shapes)
    is_about_defects = next(iter(questions.values())).type == "noul"
    routed = route_cases(policy, scored.cascade_cases(variant), study.seed)
    if is_about_defects:
        tier = routed["decision"].map({"defect": 0, "clean": 2}).fillna(1)
        suspicion = -routed["score"]
    else:
        # With no notion of a defect, what the strong judge overruled comes first, then what is least sure.
        is_overruled = routed["decision"] != routed["first_decision"]
        tier = (~(is_overruled | routed["decision"].isna())).astype(int)
        routed["score"] = suspicion = routed["confidence"].fillna(routed["score"])
    routed = routed.assign(tier=tier, suspicion=suspicion)
    routed = routed.sort_values(["tier", "suspicion", "case"], na_position="first")
    routed["by_strong"] = routed["asks_strong"] & routed["then_decision"].notna()

    answers, failed_checks = _answers(scored, variant, list(questions)), _failed_checks(scored)
    queue = []
    columns = ["case", "task", "route", "decision", "score", "by_strong"]
    for case, task, route, decision, score, by_strong in plain_rows(routed[columns]):
        judge = cascade.then if by_strong and cascade.then else cascade.first
        raised = _raising_answer(answers[case, judge], answers[case, cascade.first])
        if route == "check" and raised.prediction != "yes":
            # The check raised it, and not a question.
            raised = _Answer()
        queue.append(
            QueuedCase(
                case=case,
                task=task,
                route=route,
                decision=decision,
                score=score,
                question=raised.question,
                judge=judge if raised.question else None,
                answer=raised.prediction,
                window=raised.window,
                failed_checks=failed_checks[case],
            )
        )
    return queue


def _raising_answer(final: list[_Answer], cheap: list[_Answer]) -> _Answer:
    """Pick the final judge's answer that is most nearly yes. The cheap judge's probabilities break a tie."""
    cheap_p_yes = {answer.question: answer.p_yes for answer in cheap}

    def nearness(answer: _Answer) -> tuple[bool, float, float]:
        return answer.prediction == "yes", answer.p_yes or 0, cheap_p_yes.get(answer.question) or 0

    return max(final, key=nearness, default=_Answer())


def _answers(scored: ScoredStudy, variant: str, questions: list[str]) -> dict[tuple[str, str], list[_Answer]]:
    """Gather the answers that the routes rest on, by case and judge."""
    study, scores = scored.study, scored.tables.scores
    conditions = {name: study.cascade_condition(task) for name, task in study.all_tasks.items()}
    scores = scores[
        (scores["variant"] == variant)
        & (scores["repeat"] == 0)
        & scores["prediction"].notna()
        & scores["question"].isin(questions)
        & (scores["condition"] == scores["task"].map(conditions))
    ]
    key = ["case", "judge", "question", "condition", "variant", "repeat"]
    windowed = scores[key].merge(scored.tables.windows, on=key)
    columns = ["case", "judge", "question", "window", "windows", "first_step", "last_step"]
    windows = {
        (case, judge, question): RaisingWindow(number, of, first_step, last_step)
        for case, judge, question, number, of, first_step, last_step in plain_rows(windowed[columns])
    }
    answers = defaultdict(list)
    columns = ["case", "judge", "question", "prediction", "p_yes"]
    for case, judge, question, prediction, p_yes in plain_rows(scores[columns]):
        answers[case, judge].append(
            _Answer(question, prediction, p_yes, windows.get((case, judge, question)))
        )
    return answers


def _failed_checks(scored: ScoredStudy) -> dict[str, list[str]]:
    """Gather the names of the deterministic checks that each case failed."""
    checks, failed = scored.tables.checks, defaultdict(list)
    for case, name in plain_rows(checks.loc[checks["value"] == "fail", ["case", "name"]]):
        failed[case].append(name)
    return failed
