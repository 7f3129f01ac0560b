"""A cascade's cases side by side with both judges' decisions, and their routes under a policy."""

from collections.abc import Mapping

import pandas as pd

from judgetrial.common.frames import right_answers, to_frame
from judgetrial.common.records import Record, Shape
from judgetrial.policies.frozen import CHEAP_ROUTES, STRONG_ROUTES, Policy, Route
from judgetrial.scoring.decisions import Questions, topic_name
from judgetrial.study.schema import CASCADE, Study


class RoutingRow(Record):
    """A row of `routing.csv`. docs/results.md explains the columns."""

    case: str
    route: str | None
    decision: str | None
    score: float | None
    gold: str | None
    correct: int | None
    first: str | None
    then: str | None


def routed_questions(study: Study, shapes: Mapping[str, Mapping[str, Shape]]) -> Questions:
    """The questions that the cascade routes on, from a manifest's shapes by task and question."""
    name, task = next((name, task) for name, task in study.all_tasks.items() if study.cascade_questions(task))
    return {question: shapes[name][question] for question in study.cascade_questions(task)}


def side_by_side(cases: pd.DataFrame, first: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
    """These cases, each with two judges' decisions about it in columns that start `first_` and `then_`.

    `score`, `confidence` and `vendor_confidence` are the first judge's.
    """
    joined = cases.reset_index(drop=True)
    for side, decisions in (("first", first), ("then", then)):
        own = decisions.set_index("case").reindex(joined["case"]).reset_index(drop=True)
        for column in ("settled", "answered", "rescued", "partial"):
            joined[f"{side}_{column}"] = own[column].eq(True)
        for column in ("decision", "cost_usd", "latency_ms"):
            joined[f"{side}_{column}"] = own[column]
        if side == "first":
            signal_columns = ["score", "confidence", "vendor_confidence"]
            joined[signal_columns] = own[signal_columns]
    return joined


def cascade_cases(
    study: Study,
    questions: Questions,
    cases: pd.DataFrame,
    decisions: pd.DataFrame,
    *,
    variant: str = CASCADE,
    repeat: int = 0,
    dev: bool = False,
) -> pd.DataFrame:
    """The cases that the cascade is measured on, or its development cases, with one pass of its two judges.

    By default that pass is the cascade's own calls. Any other is a replay from the baselines. A cheap answer
    that could not be read when it came stays unread here, so that no route or threshold changes afterwards.
    """
    assert study.cascade
    conditions = {name: study.cascade_condition(task) for name, task in study.all_tasks.items()}
    one_pass = decisions[
        (decisions["topic"] == topic_name(questions))
        & (decisions["variant"] == variant)
        & (decisions["repeat"] == repeat)
    ]
    one_pass = one_pass[one_pass["condition"] == one_pass["task"].map(conditions)]
    paired = side_by_side(
        cases[cases["cascaded"] & ((cases["split"] == "dev") == dev)],
        one_pass[one_pass["judge"] == study.cascade.first],
        one_pass[one_pass["judge"] == study.cascade.then],
    )
    for column in ("first_decision", "score", "confidence", "vendor_confidence"):
        paired[column] = paired[column].mask(paired["first_rescued"])
    paired["first_answered"] &= ~paired["first_rescued"]
    return paired


def as_audited(cases: pd.DataFrame) -> pd.DataFrame:
    """The cases as an audit saw them: without the strong judge's answers that were read only later.

    A cheap answer about a part of a run counts as none unless it found a defect, so that the run escalates.
    """
    says_nothing = cases["first_partial"] & (cases["first_decision"] != "defect")
    cheap = {name: cases[name].mask(says_nothing) for name in ("first_decision", "score", "confidence")}
    return cases.assign(then_decision=cases["then_decision"].mask(cases["then_rescued"]), **cheap)


def route_cases(policy: Policy | None, cases: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The cases with each one's `route`, final `decision` and `route_score`, as far as they can be told.

    `asks_strong` marks the routes that go to the strong judge, and `settled` those that wait for nothing.
    `right` says whether the decision matches gold.
    """
    routes: list[Route | None] = [None] * len(cases)
    if policy:
        unchecked = iter(policy.rules.route(policy, as_audited(cases[~cases["check_failed"]]), seed))
        by_check = Route("check", "defect")
        routes = [by_check if failed else next(unchecked) for failed in cases["check_failed"].tolist()]
        routes = [
            route.for_part_of_run() if route and partial else route
            for route, partial in zip(routes, cases["first_partial"].tolist(), strict=True)
        ]
    routed = cases.assign(
        route=pd.array([route and route.route for route in routes], dtype="str"),
        decision=pd.array([route and route.decision for route in routes], dtype="str"),
        route_score=pd.Series([route and route.score for route in routes], cases.index, dtype=float),
    )
    if "audit_draw" in routed:
        is_checked = routed["audit_draw"].notna() & routed["route"].isin(CHEAP_ROUTES)
        routed["route"] = routed["route"].mask(is_checked, "audit")
    routed["asks_strong"] = routed["route"].isin(STRONG_ROUTES)
    routed["decision"] = routed["decision"].mask(routed["asks_strong"], routed["then_decision"])
    routed["settled"] = routed["route"].notna() & (routed["then_settled"] | ~routed["asks_strong"])
    shape = next(iter(policy.questions.values())) if policy else None
    routed["right"] = right_answers(routed["decision"], routed["gold"], shape)
    return routed


def no_routing() -> pd.DataFrame:
    """The `routing.csv` of a study without a cascade, which has no rows."""
    return to_frame(RoutingRow, [])


def routing_table(routed: pd.DataFrame) -> pd.DataFrame:
    """The columns of `routing.csv`."""
    correct = routed["right"].astype("Int64")
    return pd.DataFrame(
        {
            "case": routed["case"],
            "route": routed["route"],
            "decision": routed["decision"],
            "score": routed["route_score"],
            "gold": routed["gold"],
            "correct": correct.where(routed["gold"].notna() & routed["decision"].notna()),
            "first": routed["first_decision"],
            "then": routed["then_decision"].where(routed["asks_strong"]),
        }
    )
