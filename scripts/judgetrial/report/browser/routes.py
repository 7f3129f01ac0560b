"""How the cascade routed each case, and why."""

from typing import Any, NamedTuple

from judgetrial.common.frames import plain_rows
from judgetrial.policies.frozen import CHEAP_ROUTES, STRONG_ROUTES, Policy
from judgetrial.scoring.cascade import cascade_cases, routed_questions
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study


class CaseRoute(NamedTuple):
    """One row of the routing table, with what the two judges had said."""

    route: str
    decision: str | None
    score: float | None
    gold: str | None
    correct: int | None
    first: str | None
    """The cheap judge's decision."""
    then: str | None
    """The strong judge's decision: in the cascade, or else in its baseline."""
    confidence: float | None
    """The probability that the cheap judge gave its decision."""
    then_settled: bool
    first_partial: bool

    @property
    def settled(self) -> bool:
        """Whether the case waits for nothing: it has a route, and any strong answer that it needs."""
        return self.then_settled if self.route in STRONG_ROUTES else self.route != "pending"

    @property
    def judges_differ(self) -> bool:
        """Whether the cheap and the strong judge both decided, and differently."""
        return None not in (self.first, self.then) and self.first != self.then

    @property
    def probability(self) -> float | None:
        """The probability of the final decision, where that is the cheap judge's alone."""
        return self.confidence if self.route in CHEAP_ROUTES and self.decision == self.first else None


def routing_variant(study: Study) -> str:
    """The variant of the answers that routes were taken from. A shadow cascade replays the baselines."""
    return "" if study.cascade and study.cascade.shadow else CASCADE


def case_routes(study: Study, tables: ScoredTables) -> dict[str, CaseRoute]:
    """Each routed case's route, by id."""
    if tables.routing.empty:
        return {}
    questions = routed_questions(study, tables.facts.shapes)
    routed, baseline = (
        cascade_cases(study, questions, tables.cases, tables.decisions, variant=variant).set_index("case")
        for variant in (routing_variant(study), "")
    )
    routing = tables.routing.join(routed[["confidence", "then_settled", "first_partial"]], on="case")
    routing["route"] = routing["route"].fillna("pending")
    routing["then"] = routing["then"].fillna(routing["case"].map(baseline["then_decision"]))
    return {case: CaseRoute(*row) for case, *row in plain_rows(routing[["case", *CaseRoute._fields]])}


def reason(policy: Policy | None, row: CaseRoute) -> str:
    """Say why a case took its route, as a key of `reasons` in the page's words."""
    if policy is None:
        return "pending"
    if row.route in ("pending", "check", "audit"):
        return row.route
    if row.route == "escalate":
        return _reason_to_escalate(policy, row)
    if not policy.routes_new_cases:
        return "pileKept"
    return row.route if policy.trusted is None else "trusted"


def _reason_to_escalate(policy: Policy, row: CaseRoute) -> str:
    if row.first is None:
        return "noAnswer"
    if row.first_partial and row.first != "defect":
        return "partOfRun"
    if not policy.routes_new_cases:
        return "pileSuspect" if policy.recall else "pileUnsure"
    if row.score is None:
        return "noScore"
    if all(threshold is None for threshold in policy.thresholds.values()):
        return "noThreshold"
    if policy.trusted is not None:
        return "untrusted"
    would_clear = policy.clear is not None and row.score <= policy.clear
    would_flag = policy.flag is not None and row.score >= policy.flag
    would_accept = policy.accept is not None and row.score >= policy.accept
    if not (would_clear or would_flag or would_accept):
        return "unsure"
    contradicted = (would_clear and row.first == "defect") or (would_flag and row.first == "clean")
    return "contradicted" if policy.keeps_label and contradicted else "rounded"


def cascade_facts(study: Study, tables: ScoredTables, policy: Policy | None) -> dict[str, Any] | None:
    """What the page needs to explain any route: the judges, the questions and the thresholds."""
    if not study.cascade:
        return None
    return {
        "first": study.cascade.first,
        "then": study.cascade.then,
        "shadow": study.cascade.shadow,
        "variant": routing_variant(study),
        "conditions": {name: study.cascade_condition(task) for name, task in study.all_tasks.items()},
        "questions": list(routed_questions(study, tables.facts.shapes)),
        "thresholds": list(policy.thresholds.items()) if policy and policy.trusted is None else [],
        "scoreMeaning": _score_meaning(policy) if policy else None,
    }


def _score_meaning(policy: Policy) -> str:
    """What the routing score is: a key of `scoreMeanings` in the page's words, or `label` if it says nothing."""
    if policy.scale != "probability":
        return policy.scale
    return "defect" if policy.rules.needs_defect_questions else "answer"
