"""What a cascade did, what it cost, and how steady its routes are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.article.cascade import CascadeInfo, Certificate, RouteChanges, RoutingSummary, Shift
from judgetrial.analysis.changes import later_passes, pass_name
from judgetrial.analysis.measures import (
    directions,
    known,
    latency,
    mean_of_all,
    rate,
    tally,
    tidy,
    total_of_all,
)
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import route_cases
from judgetrial.stats.intervals import kolmogorov_smirnov
from judgetrial.stats.pile import allowed_disagreements

# The p-value below which development and evaluation scores are said to differ.
SHIFT_LEVEL = 0.01


def cascade_info(
    scored: ScoredStudy, policy: Policy | None, live: pd.DataFrame, replay: pd.DataFrame
) -> CascadeInfo:
    """Describe the study's cascade.

    `live` is routed from the cascade's own calls, and `replay` from the baselines' first pass over the same cases.
    """
    study, cascade = scored.study, scored.study.cascade
    assert cascade
    info = CascadeInfo(
        first=cascade.first,
        then=cascade.then,
        shadow=cascade.shadow,
        origin=cascade.policy.origin,
        policy=policy,
        fresh_calls=all(study.judges[name].makes_calls for name in (cascade.first, cascade.then) if name),
        live=None,
        replayed=None,
        route_changes=[],
        shift=None,
        certificate=None,
    )
    if policy is None:
        return info
    if len(live):
        info.live = _summary(scored, policy, live, replay)
    # An audit cannot be replayed without the strong judge's answers.
    if cascade.first in study.baseline_judges and (
        policy.routes_new_cases or cascade.then in study.baseline_judges
    ):
        info.replayed = _summary(scored, policy, replay, replay)
    if policy.routes_new_cases:
        dev = route_cases(policy, scored.cascade_cases("", dev=True), study.seed)
        info.route_changes = list(_route_changes(scored, policy, replay))
        info.shift = _shift(dev, live if len(live) else replay)
    elif policy.agreement:
        info.certificate = _certificate(policy, live)
    return info


def _summary(
    scored: ScoredStudy, policy: Policy, rows: pd.DataFrame, baseline: pd.DataFrame
) -> RoutingSummary:
    """Count the routes, and set their quality and cost beside the strong judge's own first pass in `baseline`."""
    cascade = scored.study.cascade
    assert cascade
    has_route, escalated, families = rows["route"].notna(), rows["asks_strong"], rows["family_code"]
    asked = has_route & (rows["route"] != "check")
    scorable, right = rows["gold"].notna() & rows["decision"].notna(), rows["decision"] == rows["gold"]
    calls = {cascade.first: int(asked.sum())}
    if cascade.then:
        calls[cascade.then] = int(escalated.sum())

    cost = None
    if len(rows) and rows["settled"].all():
        cost = total_of_all(np.concatenate([rows["first_cost_usd"][asked], rows["then_cost_usd"][escalated]]))
    estimated = not baseline["then_settled"].all()
    if estimated:
        each = mean_of_all(rows["then_cost_usd"][escalated])
        strong_cost = None if each is None else tidy(each * len(rows))
    else:
        strong_cost = total_of_all(baseline["then_cost_usd"])
    saved = None if cost is None or strong_cost is None else strong_cost - cost

    end_to_end = rows["first_latency_ms"] + rows["then_latency_ms"].where(escalated, 0)
    return RoutingSummary(
        cases=len(rows),
        pending=int((~(rows["settled"] if cascade.then else has_route)).sum()),
        undecided=int((rows["settled"] & rows["decision"].isna()).sum()),
        routes=tally(rows["route"]),
        calls=calls,
        total_calls=int(asked.sum() + escalated.sum()),
        fewer_strong_calls=tidy(1 - escalated.sum() / len(rows)) if len(rows) and has_route.all() else None,
        accuracy=rate(right, families, scorable),
        automatic_accuracy=rate(right, families, scorable & ~escalated),
        realised={
            risk: rate(came_true, families[came_true.index])
            for risk, came_true in policy.rules.check(rows[has_route]).items()
        },
        agreement=rate(
            rows["decision"] == baseline["then_decision"],
            families,
            rows["settled"] & baseline["then_decision"].notna(),
        ),
        latency=latency(end_to_end[asked & rows["settled"]]),
        strong_latency=latency(_strong_latencies(scored, baseline.loc[baseline["then_settled"], "case"])),
        cost_usd=cost,
        strong_cost_usd=strong_cost,
        strong_cost_is_estimated=estimated,
        saving=tidy(saved / strong_cost) if saved is not None and strong_cost else None,
        saving_per_1000_usd=None if saved is None else tidy(1000 * saved / len(rows)),
    )


def _strong_latencies(scored: ScoredStudy, cases: "pd.Series[str]") -> "pd.Series[float]":
    """The times of the strong judge's baseline answers about these cases, over all repeats."""
    assert scored.study.cascade
    rows = scored.tables.evaluations
    answered = (
        (rows["judge"] == scored.study.cascade.then) & (rows["variant"] == "") & (rows["status"] == "ok")
    )
    return rows.loc[answered, ["case", "latency_ms"]].merge(cases)["latency_ms"]


def _route_changes(scored: ScoredStudy, policy: Policy, first: pd.DataFrame) -> Iterator[RouteChanges]:
    """How the routes of the cheap judge's first pass would change under each variant, and on a repeat."""
    assert scored.study.cascade
    later = later_passes(scored)
    later = later.loc[later["judge"] == scored.study.cascade.first, ["variant", "repeat"]].drop_duplicates()
    for variant, repeats in later.groupby("variant", sort=False)["repeat"]:
        passes = (scored.cascade_cases(str(variant), repeat) for repeat in repeats)
        after = pd.concat(
            [route_cases(policy, cases, scored.study.seed) for cases in passes], ignore_index=True
        )
        before = pd.concat([first] * len(repeats), ignore_index=True)
        has_both = before["route"].notna() & after["route"].notna() & after["first_settled"]
        before, after = before[has_both], after[has_both]
        defective = (before["gold"] == "defect") | (before["gold"].isna() & (before["route"] == "flag"))
        if len(before):
            yield RouteChanges(
                against=pass_name(str(variant)),
                changed_routes=rate(before["route"] != after["route"], before["family_code"]),
                directions=directions(before["route"], after["route"]),
                defects_cleared=rate(~_cleared(before) & _cleared(after), before["family_code"], defective),
            )


def _cleared(routed: pd.DataFrame) -> "pd.Series[bool]":
    """Whether each case passes as clean without the strong judge seeing it."""
    return ~routed["asks_strong"] & (routed["decision"] == "clean")


def _shift(dev: pd.DataFrame, evaluation: pd.DataFrame) -> Shift | None:
    """Test whether the cheap judge scores the evaluation cases as it scored the development cases."""
    dev_scores, evaluation_scores = known(dev["route_score"]), known(evaluation["route_score"])
    if not (dev_scores and evaluation_scores):
        return None
    distance, p = kolmogorov_smirnov(dev_scores, evaluation_scores)
    return Shift(tidy(distance), tidy(p), p < SHIFT_LEVEL)


def _certificate(policy: Policy, rows: pd.DataFrame) -> Certificate:
    """What the audit of a pile certifies, and what it found."""
    assert policy.agreement and policy.confidence
    size, audited = int((rows["route"] != "check").sum()), rows["route"] == "audit"
    return Certificate(
        cases=size,
        agreement=policy.agreement,
        confidence=policy.confidence,
        allowed_disagreements=allowed_disagreements(size, policy.agreement),
        audited=int(audited.sum()),
        audit_disagreements=int(
            (audited & rows["settled"] & (rows["decision"] != rows["first_decision"])).sum()
        ),
        complete=bool(rows["settled"].all()),
    )
