"""How the cascade routed each case, and why."""

from typing import Any, NamedTuple

import pandas as pd

from judgetrial.common.frames import plain_rows
from judgetrial.common.records import Record
from judgetrial.policies.frozen import CHEAP_ROUTES, STRONG_ROUTES, Policy
from judgetrial.scoring.cascade import cascade_cases, routed_questions
from judgetrial.scoring.tables import ScoredTables
from judgetrial.study.schema import CASCADE, Study


class CaseRoute(NamedTuple):
    """What a case's route is explained from."""

    route: str
    decision: str | None
    score: float | None
    correct: int | None
    first: str | None
    """The cheap judge's decision."""
    first_partial: bool
    """Whether the cheap judge saw only a part of the run."""


class ShownRoute(Record):
    """A case's route, as its page shows it."""

    route: str
    reason: str
    score: float | None
    first: str | None
    decision: str | None
    correct: int | None


def routing_variant(study: Study) -> str:
    """Name the variant of the answers that routes were taken from. A shadow cascade replays the baselines."""
    return "" if study.cascade and study.cascade.shadow else CASCADE


def case_routes(study: Study, tables: ScoredTables) -> pd.DataFrame:
    """Return the routing table by case, with `task`. Unless it is empty, it gains `first_partial` and these:

    `settled`: the case has a route, and any strong answer that it needs. `differ`: both judges decided, and
    differently. `probability`: that of the final decision, where that is the cheap judge's alone.
    """
    routes = tables.routing.merge(tables.cases[["case", "task"]]).set_index("case")
    if routes.empty:
        return routes
    questions = routed_questions(study, tables.facts.shapes)
    # Drawn cases that fitted the policy count as development cases, and are routed all the same.
    cases = tables.cases.assign(split="eval")
    routed, baseline = (
        cascade_cases(study, questions, cases, tables.decisions, variant=variant).set_index("case")
        for variant in (routing_variant(study), "")
    )
    routes = routes.join(routed[["confidence", "then_settled", "first_partial"]])
    route, first = routes["route"].fillna("pending"), routes["first"]
    then = routes["then"].fillna(baseline["then_decision"])
    return routes.assign(
        route=route,
        settled=routes["then_settled"].where(route.isin(STRONG_ROUTES), route != "pending"),
        differ=first.notna() & then.notna() & (first != then),
        probability=routes["confidence"].where(route.isin(CHEAP_ROUTES) & (routes["decision"] == first)),
    )


def shown_routes(routes: pd.DataFrame, policy: Policy | None) -> dict[str, ShownRoute]:
    """Return each routed case's route with its reason, by id. `routes` is what `case_routes` returns."""
    rows = map(CaseRoute._make, plain_rows(routes.reindex(columns=list(CaseRoute._fields))))
    return {
        case: ShownRoute(row.route, reason(policy, row), row.score, row.first, row.decision, row.correct)
        for case, row in zip(routes.index.tolist(), rows, strict=True)
    }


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
    """Return what the page needs to explain any route: the judges, the questions and the thresholds."""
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
    """Name the routing score: a key of `scoreMeanings` in the page's words, or `label` if it says nothing."""
    if policy.scale != "probability":
        return policy.scale
    return "defect" if policy.rules.needs_defect_questions else "answer"
