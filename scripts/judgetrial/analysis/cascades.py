"""What a cascade did, what it cost, and how steady its routes are."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.article.cascade import (
    Awaited,
    CascadeInfo,
    Certificate,
    RecallCertificate,
    RouteChanges,
    RoutingSummary,
    Shift,
)
from judgetrial.analysis.changes import later_passes, pass_name
from judgetrial.analysis.columns import ABSENT, places, tally
from judgetrial.analysis.measures import (
    directions,
    known,
    latency,
    mean_of_all,
    rate,
    side_costs,
    tidy,
    total_of_all,
)
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.analysis.withdrawal import review_bounds
from judgetrial.policies.frozen import Policy
from judgetrial.policies.recall import search_so_far
from judgetrial.scoring.cascade import as_audited, route_cases
from judgetrial.scoring.drawn_policy import unreached
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.stats.intervals import kolmogorov_smirnov
from judgetrial.stats.pile import allowed_disagreements

# The p-value below which development and evaluation scores are said to differ.
SHIFT_LEVEL = 0.01


def cascade_info(
    scored: ScoredStudy,
    policy: Policy | None,
    live: pd.DataFrame,
    replay: pd.DataFrame,
    source: ScoredStudy | None = None,
) -> CascadeInfo:
    """Describe the study's cascade.

    `live` is routed from the cascade's own calls, and `replay` from the baselines' first pass over the same cases.
    `source` is the study that a reused policy comes from, if the project has it.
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
        info.awaits = _awaited_labels(scored)
        return info
    if len(live):
        info.live = _summary(scored, policy, live, replay)
    # An audit cannot be replayed without the strong judge's answers.
    if cascade.first in study.baseline_judges and (
        policy.routes_new_cases or cascade.then in study.baseline_judges
    ):
        info.replayed = _summary(scored, policy, replay, replay)
    if policy.routes_new_cases:
        certifier: ScoredStudy | None = scored
        if cascade.policy.reused_study:
            certifier = source if source and source.tables.facts.manifest == policy.manifest else None
        fitted = certifier or scored
        dev = route_cases(policy, fitted.cascade_cases(fitted.study.fitting_variant, dev=True), study.seed)
        info.route_changes = list(_route_changes(scored, policy, replay))
        info.shift = _shift(dev, live if len(live) else replay)
        review_bounds(info, scored, certifier)
    elif policy.agreement:
        info.certificate = _certificate(policy, live)
    elif policy.recall:
        info.recall_certificate = _recall_certificate(policy, live, study.seed)
    return info


def _awaited_labels(scored: ScoredStudy) -> Awaited | None:
    """What a policy from drawn labels waits for. None for any other, and while the cheap judge has cases left."""
    study, draw = scored.study, scored.draw
    if not (study.certifies_from_draw and draw):
        return None
    drawn = scored.cascade_cases(study.fitting_variant, dev=True)
    if not (drawn["first_settled"] | drawn["check_failed"]).all():
        return None
    return "awaits_labels" if unreached(draw) else "awaits_round"


def _summary(
    scored: ScoredStudy, policy: Policy, rows: pd.DataFrame, baseline: pd.DataFrame
) -> RoutingSummary:
    """Count the routes, and set their quality and cost beside the strong judge's own first pass in `baseline`."""
    cascade = scored.study.cascade
    assert cascade
    has_route, escalated, families = rows["route"].notna(), rows["asks_strong"], rows["family_code"]
    asked = has_route & (rows["route"] != "check")
    labels_chosen = labels_look_chosen(rows)
    # Labels that were chosen give no rate for all cases.
    sampled = rows["gold"].notna() & (not labels_chosen)
    scorable, right = sampled & rows["decision"].notna(), rows["right"]
    calls = {cascade.first: int(asked.sum())}
    if cascade.then:
        calls[cascade.then] = int(escalated.sum())

    cost = None
    if len(rows) and rows["settled"].all():
        paid = [side_costs(rows, "first")[asked], side_costs(rows, "then")[escalated]]
        cost = total_of_all(np.concatenate(paid))
    # A recorded strong judge has answered the cases that were not escalated too.
    only_cascade_has_all = rows["then_settled"].all() and not baseline["then_settled"].all()
    strong = rows if only_cascade_has_all else baseline
    strong_cost, estimated = _strong_cost(rows, strong)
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
            for risk, came_true in policy.rules.check(rows[has_route & sampled]).items()
        },
        agreement=rate(
            rows["decision"] == strong["then_decision"],
            families,
            rows["settled"] & strong["then_decision"].notna(),
        ),
        latency=latency(end_to_end[asked & rows["settled"]]),
        strong_latency=latency(_strong_latencies(scored, baseline.loc[baseline["then_settled"], "case"])),
        cost_usd=cost,
        strong_cost_usd=strong_cost,
        strong_cost_is_estimated=estimated,
        saving=tidy(saved / strong_cost) if saved is not None and strong_cost else None,
        saving_per_1000_usd=None if saved is None else tidy(1000 * saved / len(rows)),
        labelled=tally(rows["route"][rows["gold"].notna()]),
        labels_chosen=labels_chosen,
    )


def _strong_cost(rows: pd.DataFrame, strong: pd.DataFrame) -> tuple[float | None, bool]:
    """What the strong judge alone would cost on these cases, and whether part of that is an estimate.

    A case costs what it did in `strong`, or else in the cascade, or else the mean of the escalations.
    """
    is_known = strong["then_settled"] | rows["then_settled"]
    in_cascade = side_costs(rows, "then")
    costs = side_costs(strong, "then").where(strong["then_settled"], in_cascade)
    if is_known.all():
        return total_of_all(costs), False
    each = mean_of_all(in_cascade[rows["asks_strong"]])
    return None if each is None else total_of_all(costs.where(is_known, each)), True


def _strong_latencies(scored: ScoredStudy, cases: "pd.Series[str]") -> "pd.Series[float]":
    """The times of the strong judge's baseline answers about these cases, over all repeats."""
    assert scored.study.cascade
    rows = scored.tables.evaluations
    answered = (
        (rows["judge"] == scored.study.cascade.then) & (rows["variant"] == "") & (rows["status"] == "ok")
    )
    return rows["latency_ms"].where(answered & (places(rows["case"], cases) != ABSENT))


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
    # One case of each family, since the test takes its scores to be independent.
    dev_scores, evaluation_scores = (
        known(cases.drop_duplicates("family")["route_score"]) for cases in (dev, evaluation)
    )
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


def _recall_certificate(policy: Policy, rows: pd.DataFrame, seed: int) -> RecallCertificate:
    """What the search for a pile's defects certifies, and what it found."""
    assert policy.recall and policy.confidence
    pile = rows[~rows["check_failed"]]
    search = search_so_far(policy, as_audited(pile), seed)
    return RecallCertificate(
        cases=len(pile),
        recall=policy.recall,
        precision=policy.precision,
        confidence=policy.confidence,
        confirmed=int((pile["asks_strong"] & (pile["decision"] == "defect")).sum()),
        flagged_unasked=int((pile["route"] == "flag").sum()),
        most_false_flags=search.most_false_flags,
        cleared_unasked=int((pile["route"] == "clear").sum()),
        most_missed=search.most_missed,
        unanswered=int((pile["settled"] & pile["decision"].isna()).sum()),
        complete=bool(pile["settled"].all()),
    )
