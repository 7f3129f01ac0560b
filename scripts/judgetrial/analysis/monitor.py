"""A series of periods under one frozen policy: what each did, and whether the policy has stopped holding."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from judgetrial.analysis.article.monitor import BoundSource, Estimate, Monitor, Period, RiskName, Watch
from judgetrial.analysis.columns import tally
from judgetrial.analysis.measures import rate, tidy, tidy_interval, total_of_all
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.records import REPEATED
from judgetrial.policies.frozen import CHEAP_ROUTES, Policy
from judgetrial.policies.scales import asks_for_defects
from judgetrial.scoring.cascade import route_cases
from judgetrial.stats.alarm import watch
from judgetrial.stats.rates import rate_interval
from judgetrial.study.schema import CASCADE, Study

TRIAL_COLUMNS = ["case", "family_code", "audit_draw", "route", "decision", "reference", "is_cheap"]


class Limit(NamedTuple):
    """A bound to watch, and where it comes from."""

    bound: float
    source: BoundSource


def monitor(series: list[ScoredStudy], policy: Policy) -> Monitor:
    """Describe a series, given its studies from the first to the latest, and run the alarm over all of it."""
    latest = series[-1].study
    assert latest.cascade and latest.cascade.then
    limits = watched_limits(latest, policy)
    alpha = tidy(1 - latest.alarm.confidence)
    periods = []
    streams: dict[RiskName, list[pd.DataFrame]] = {risk: [] for risk in limits}
    for scored in series:
        cases = _checked_cases(scored, policy)
        period = _period(scored, policy, cases)
        periods.append(period)
        if not period.watched:
            continue
        sample = cases[TRIAL_COLUMNS].dropna(subset="audit_draw").sort_values(["audit_draw", "case"])
        for risk in limits:
            trials = _trials(sample, risk)
            period.risks[risk] = rate(trials["erred"], trials["family_code"])
            streams[risk].append(trials.assign(period=period.study))
    watches = [
        _watch(risk, limit, tidy(alpha / len(limits)), pd.concat(streams[risk], ignore_index=True))
        for risk, limit in limits.items()
    ]
    return Monitor(
        alarm=any(each.alarm for each in watches),
        alpha=alpha,
        audit=latest.audit,
        first=latest.cascade.first,
        then=latest.cascade.then,
        watches=watches,
        periods=periods,
    )


def watched_limits(study: Study, policy: Policy) -> dict[RiskName, Limit]:
    """The bound on each risk that is watched: the one under `alarm`, or else the policy's, or else the margin.

    Errors are always watched, and so are missed defects. False alarms are watched where a bound is stated.
    """
    for_defects = asks_for_defects(policy)
    risks: list[RiskName] = ["error", "false_clear", "false_alarm"] if for_defects else ["error"]
    limits = {}
    for risk in risks:
        if typed := getattr(study.alarm, f"max_{risk}"):
            limits[risk] = Limit(typed, "alarm")
        elif risk in policy.bounds:
            limits[risk] = Limit(policy.bounds[risk].risk, "policy")
        elif risk == "error" and policy.bounds:
            # Errors are a weighted mean of false clears and false alarms, so the larger bound holds for them.
            limits[risk] = Limit(max(bound.risk for bound in policy.bounds.values()), "implied")
        elif risk != "false_alarm":
            limits[risk] = Limit(study.margin, "margin")
    return limits


def _checked_cases(scored: ScoredStudy, policy: Policy) -> pd.DataFrame:
    """A study's cases with the policy's own routes, as if none were audited.

    `reference` is what a failed check or the strong judge says, where that is known. `is_cheap` marks the
    cheap judge's own decisions, and `waits` the cases that lack a call.
    """
    study = scored.study
    assert study.cascade
    cases = scored.cascade_cases("" if study.cascade.shadow else CASCADE)
    routed = route_cases(policy, cases.assign(audit_draw=None), study.seed)
    routed["audit_draw"] = cases["audit_draw"].astype(float)
    routed["is_cheap"] = routed["route"].isin(CHEAP_ROUTES)
    reference = cases["then_decision"]
    if study.cascade.then in study.baseline_judges:
        reference = reference.fillna(scored.cascade_cases("")["then_decision"])
    if study.follows:
        # A recorded judge has answers outside the sample too, which a called one would not have.
        reference = reference.where(routed["asks_strong"] | routed["audit_draw"].notna())
    routed["reference"] = reference.mask(routed["route"] == "check", "defect")
    awaits_audit = routed["is_cheap"] & routed["audit_draw"].notna() & ~routed["then_settled"]
    routed["waits"] = ~routed["settled"] | awaits_audit if study.cascade.then else routed["route"].isna()
    return routed


def _trials(sample: pd.DataFrame, risk: RiskName) -> pd.DataFrame:
    """Those cases of the audit's sample that run a risk, in its order, and whether it came true in each.

    An escalated case counts as no error. A family gives one case, since its cases are not independent.
    """
    if risk == "error":
        runs_it = sample["route"].notna() & (sample["reference"].notna() | ~sample["is_cheap"])
    else:
        runs_it = sample["reference"] == ("defect" if risk == "false_clear" else "clean")
    erred = sample["is_cheap"] & (sample["decision"] != sample["reference"])
    trials = pd.DataFrame({"family_code": sample["family_code"], "erred": erred})
    return trials[runs_it].drop_duplicates("family_code")


def _watch(risk: RiskName, limit: Limit, alpha: float, stream: pd.DataFrame) -> Watch:
    """Run the alarm over one risk's trials of all periods, oldest first."""
    sounded_at = watch(stream["erred"].tolist(), limit.bound, alpha).sounded_at
    return Watch(
        risk=risk,
        bound=limit.bound,
        source=limit.source,
        alpha=alpha,
        observed=rate(stream["erred"], stream.index),
        alarm=sounded_at is not None,
        period=None if sounded_at is None else stream["period"].iloc[sounded_at - 1],
        sample=sounded_at,
    )


def _period(scored: ScoredStudy, policy: Policy, cases: pd.DataFrame) -> Period:
    """Sum up one study of the series, apart from its risks."""
    facts, calls = scored.tables.facts, scored.tables.calls
    is_known = cases["reference"].notna()
    confirmed = cases["decision"] == cases["reference"]
    return Period(
        study=facts.name,
        watched=bool(scored.study.follows),
        cases=len(cases),
        repeated=sum(len(audit.excluded.get(REPEATED, ())) for audit in facts.audit.values()),
        routes=tally(cases["route"]),
        pending=int(cases["waits"].sum()),
        unchecked=int((cases["audit_draw"].notna() & ~is_known).sum()),
        defect_rate=_defect_rate(cases) if asks_for_defects(policy) else None,
        agreement=rate(confirmed, cases["family_code"], cases["is_cheap"] & is_known),
        risks={},
        cost_usd=total_of_all(calls["cost_usd"][calls["settled"] & (calls["paid_by"] == facts.name)]),
    )


def _defect_rate(cases: pd.DataFrame) -> Estimate | None:
    """Estimate the share of defects, as the strong judge would see them, from the cases that it answered.

    The strata are what the cheap judge called clean, what it called a defect, and the rest. None while any
    case waits for a call, and where the strong judge answered nothing.
    """
    labelled = cases["reference"].notna()
    if cases["waits"].any() or not (labelled & (cases["route"] != "check")).any():
        return None
    unknown = ~labelled & (cases["audit_draw"].notna() | ~cases["is_cheap"])
    stratum, names = cases["decision"].where(cases["is_cheap"], "other").factorize(sort=True)
    sizes, checked = np.bincount(stratum), np.bincount(stratum, labelled)
    positives = np.bincount(stratum, cases["reference"] == "defect")
    interval = rate_interval(sizes, checked, positives, unknown=np.bincount(stratum, unknown))
    # Where none of a stratum was checked, the cheap judge's word stands. The interval does not rely on it.
    presumed = {"clean": 0.0, "defect": 1.0, "other": interval.estimate}
    shares = np.divide(
        positives, checked, out=np.array([presumed[str(name)] for name in names]), where=checked > 0
    )
    value = float((shares * sizes).sum()) / len(cases)
    return Estimate(tidy(value), tidy_interval((min(value, interval.low), max(value, interval.high))))
