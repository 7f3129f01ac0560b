"""What a cascade did, what it cost, and how steady its routes are."""

from collections import Counter
from collections.abc import Iterator, Sequence

from judgetrial.analysis.article import CascadeInfo, Certificate, RouteChanges, RoutingSummary, Shift
from judgetrial.analysis.measures import directions, grouped, latency, mean, rate, tidy
from judgetrial.analysis.passes import Passes
from judgetrial.cascade.routing import Routed
from judgetrial.cascade.units import Said
from judgetrial.evidence.costs import total
from judgetrial.policy import Policy
from judgetrial.scoring.routes import routed
from judgetrial.stats.intervals import kolmogorov_smirnov
from judgetrial.stats.pile import allowed_disagreements

SHIFT_LEVEL = 0.01


def cascade_info(
    passes: Passes, policy: Policy | None, live: list[Routed], replay: list[Routed]
) -> CascadeInfo:
    """`replay` holds the baselines' first pass over the same cases, in the same order."""
    study, cascade = passes.study, passes.study.cascade
    assert cascade
    replayable = (
        policy
        and cascade.first in study.baseline_judges
        and (policy.kind != "pile" or cascade.then in study.baseline_judges)
    )
    return CascadeInfo(
        *(cascade.first, cascade.then, cascade.shadow, cascade.policy.form, policy),
        all(study.judges[judge].makes_calls for judge in filter(None, (cascade.first, cascade.then))),
        _summary(passes, policy, live, replay) if policy and live else None,
        _summary(passes, policy, replay, replay) if policy and replayable else None,
        list(_route_changes(passes, policy, replay)) if policy and policy.kind != "pile" else [],
        _shift(routed(passes.results, policy, "", dev=True), live or replay)
        if policy and policy.kind != "pile"
        else None,
        _certificate(policy, live) if policy and policy.kind == "pile" else None,
    )


def _summary(passes: Passes, policy: Policy, rows: list[Routed], baseline: list[Routed]) -> RoutingSummary:
    cascade = passes.study.cascade
    assert cascade
    strong = {row.unit.case.id: row.unit.then for row in baseline if row.unit.then}
    known = [row for row in rows if row.route]
    asked, escalated = (
        [row for row in known if row.route != "check"],
        [row for row in known if row.asks_strong],
    )
    labelled = [row for row in known if row.unit.gold and row.decision]
    whole = bool(rows) and all(row.settled for row in rows)

    def costs(said: Sequence[Said | None]) -> list[float | None]:
        return [each.response.cost_usd if each else None for each in said]

    strong_costs = costs([row.unit.then for row in escalated])
    cost = total([*costs([row.unit.first for row in asked]), *strong_costs]) if whole else None
    estimated = len(strong) < len(rows)
    if not estimated:
        comparator = total(costs(list(strong.values())))
    else:
        comparator = (
            None if None in strong_costs or (each := mean(strong_costs)) is None else tidy(each * len(rows))
        )
    saved = None if cost is None or comparator is None else comparator - cost
    return RoutingSummary(
        cases=len(rows),
        pending=sum(not (row.settled if cascade.then else row.route) for row in rows),
        undecided=sum(row.settled and row.decision is None for row in rows),
        routes=dict(sorted(Counter(row.route for row in rows if row.route).items())),
        calls={cascade.first: len(asked)} | ({cascade.then: len(escalated)} if cascade.then else {}),
        total_calls=len(asked) + len(escalated),
        fewer_strong_calls=tidy(1 - len(escalated) / len(rows)) if rows and len(known) == len(rows) else None,
        accuracy=rate((row.decision == row.unit.gold, row.unit.family) for row in labelled),
        automatic_accuracy=rate(
            (r.decision == r.unit.gold, r.unit.family) for r in labelled if not r.asks_strong
        ),
        realised={name: rate(trials) for name, trials in _risks(policy, known).items()},
        agreement=rate(
            (row.decision == said.signal.decision, row.unit.family)
            for row in known
            if row.settled and (said := strong.get(row.unit.case.id)) and said.signal.decision
        ),
        latency=latency(_end_to_end(row) for row in asked if row.settled),
        strong_latency=latency(
            found.ms
            for key, responses in passes.responses.items()
            for case, found in responses.items()
            if key.judge == cascade.then and not key.variant and case in strong and found.status == "ok"
        ),
        cost_usd=cost,
        strong_cost_usd=comparator,
        strong_cost_is_estimated=estimated,
        saving=tidy(saved / comparator) if saved is not None and comparator else None,
        saving_per_1000_usd=None if saved is None else tidy(1000 * saved / len(rows)),
    )


def _risks(policy: Policy, rows: list[Routed]) -> dict[str, list[tuple[bool, str]]]:
    if policy.kind != "triage":
        return {
            "error": [
                (r.route == "accept" and r.decision != r.unit.gold, r.unit.family)
                for r in rows
                if r.unit.gold
            ]
        }
    return {
        "false_clear": [(row.route == "clear", row.unit.family) for row in rows if row.unit.gold == "defect"],
        "false_alarm": [(row.route == "flag", row.unit.family) for row in rows if row.unit.gold == "clean"],
    }


def _end_to_end(row: Routed) -> float | None:
    parts = [
        said.response.ms if said else None
        for said in (row.unit.first, *([row.unit.then] if row.asks_strong else []))
    ]
    return None if None in parts else sum(filter(None, parts))


def _route_changes(passes: Passes, policy: Policy, first: list[Routed]) -> Iterator[RouteChanges]:
    assert passes.study.cascade
    later = dict.fromkeys(
        key[3:] for key in passes.responses if key.judge == passes.study.cascade.first and not key.is_first
    )
    for against, keys in grouped(later, lambda key: key[0] or "repeat").items():
        pairs = [
            (before, after)
            for variant, repeat in keys
            for before, after in zip(first, routed(passes.results, policy, variant, repeat), strict=True)
            if before.route and after.route and after.unit.first
        ]
        defects = (
            (a, b) for a, b in pairs if a.unit.gold == "defect" or (a.unit.gold is None and a.route == "flag")
        )
        if pairs:
            yield RouteChanges(
                against,
                rate((a.route != b.route, a.unit.family) for a, b in pairs),
                directions((a.route, b.route) for a, b in pairs),
                rate((not _lets_through(a) and _lets_through(b), a.unit.family) for a, b in defects),
            )


def _lets_through(row: Routed) -> bool:
    return not row.asks_strong and row.decision == "clean"


def _shift(dev: list[Routed], rest: list[Routed]) -> Shift | None:
    one, other = ([row.score for row in rows if row.score is not None] for rows in (dev, rest))
    if not (one and other):
        return None
    distance, p = kolmogorov_smirnov(one, other)
    return Shift(tidy(distance), tidy(p), p < SHIFT_LEVEL)


def _certificate(policy: Policy, rows: list[Routed]) -> Certificate:
    assert policy.agreement and policy.confidence
    size, audits = sum(row.route != "check" for row in rows), [row for row in rows if row.route == "audit"]
    return Certificate(
        *(
            size,
            policy.agreement,
            policy.confidence,
            allowed_disagreements(size, policy.agreement),
            len(audits),
        ),
        sum(r.settled and r.decision != r.unit.first_decision for r in audits),
        all(row.settled for row in rows),
    )
