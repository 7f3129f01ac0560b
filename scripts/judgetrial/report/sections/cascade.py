"""The cascade that was run, and the trade-off over all the thresholds that it might have had."""

import math
from collections.abc import Iterable, Sequence

from judgetrial.analysis.article.cascade import (
    CascadeInfo,
    RecallCertificate,
    RoutingSummary,
    TradeOff,
    TradeOffPoint,
)
from judgetrial.policies.frozen import Policy
from judgetrial.report.sections.cost import latency_entry
from judgetrial.report.tables import Column, Entry, Named, Row, Stat, Table, rate_entry
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, at_most, dollars, percent, stated, threshold

# The order in which routes are listed. Any other route follows these.
ROUTES = ("check", "clear", "flag", "accept", "audit", "escalate")
CURVE_ROWS = 10


def in_route_order(routes: Iterable[str]) -> list[str]:
    """List each of these routes once, in the order of `ROUTES`."""
    taken = dict.fromkeys(routes)
    return [route for route in dict.fromkeys([*ROUTES, *taken]) if route in taken]


def cascaded_tasks(view: View) -> list[str]:
    """Name the tasks whose cases the cascade routes: those that ask all of its policy's questions."""
    cascade = view.article.cascade
    if not (cascade and cascade.policy):
        return []
    questions = cascade.policy.questions.keys()
    return [task.name for task in view.article.tasks if questions <= task.questions.keys()]


def policy_opening(view: View, cascade: CascadeInfo, policy: Policy) -> str:
    """Say how the policy routes, and where it came from."""
    say = view.say
    if policy.thresholds and policy.scale != "probability":
        parts = [say(f"cascade.opening_{policy.scale}", first=cascade.first)]
    else:
        parts = policy.describe(view.article.language, cascade.first, _second_judge(view, cascade))
    parts.append(say.get(f"cascade.origin_{cascade.origin}", ""))
    if cascade.shadow:
        parts.append(say("cascade.shadow"))
    return " ".join(filter(None, parts))


def _second_judge(view: View, cascade: CascadeInfo) -> str:
    return cascade.then or view.say("cascade.no_second")


def routing_rules(view: View, cascade: CascadeInfo, policy: Policy) -> list[str]:
    """List the policy's thresholds in the order in which they apply. Empty for a policy without any."""
    if not policy.thresholds:
        return []
    rules = []
    if any("check" in summary.routes for summary in view.routings().values()):
        rules.append(view.say("cascade.rule_check"))
    rules += [_rule(view, policy, route, value) for route, value in policy.thresholds.items()]
    return [*rules, view.say("cascade.rule_escalate", then=_second_judge(view, cascade))]


def policy_rules(view: View, cascade: CascadeInfo, policy: Policy) -> list[str]:
    """List the policy's thresholds, and its certificate if it has one."""
    say, then = view.say, _second_judge(view, cascade)
    rules = routing_rules(view, cascade, policy)
    if certificate := cascade.certificate:
        key = "cascade.certificate" if certificate.complete else "cascade.no_certificate"
        rules += [say(key, c=certificate, then=then), say("cascade.audited", c=certificate, then=then)]
    if search := cascade.recall_certificate:
        if search.complete:
            rules += [say("cascade.recall", c=search, then=then), *search_findings(view, search, then)]
        else:
            rules.append(say("cascade.no_certificate"))
    return rules


def search_findings(view: View, certificate: RecallCertificate, then: str | None) -> list[str]:
    """Say what a finished search cleared, flagged and left undecided, and how much of that may be wrong."""
    keys = ["cleared"] if certificate.cleared_unasked else []
    keys.append("some_flags_unasked" if certificate.flagged_unasked else "flags_confirmed")
    if certificate.unanswered:
        keys.append("unanswered")
    return [view.say(f"cascade.{key}", c=certificate, then=then) for key in keys]


def _rule(view: View, policy: Policy, route: str, value: float | None) -> str:
    """Say when a case takes one route, in the most specific wording that the language has."""
    keys = [f"never_{route}", "never"]
    if value is not None:
        keys = [f"rule_{route}_{policy.scale}", f"rule_{route}", "rule"]
        if policy.keeps_label:
            keys.insert(1, f"rule_{route}_own_label")
        if policy.scale == "number" and policy.yes_above is not None:
            keys.insert(0, f"rule_{route}_distance")
    key = next(f"cascade.{key}" for key in keys if view.say.has(f"cascade.{key}"))
    labels = ", ".join(f"“{label}”" for label in policy.trusted or ())
    return view.say(key, route=route, at=value, labels=labels, cut=policy.yes_above)


def uncertified_reasons(view: View, policy: Policy) -> list[str]:
    """Say why each risk that has no bound could not be certified."""
    if policy.withheld:
        return [view.say(f"cascade.{policy.withheld}")]
    reasons = []
    for name, bound in policy.bounds.items():
        if bound.bound is None:
            # More cases would not help a judge that errs more often than the risk allows.
            lacks_cases = bound.units < bound.needed and bound.errors <= bound.risk * bound.units
            key = "cascade.too_few" if lacks_cases else "cascade.too_many_errors"
            reasons.append(view.say(key, risk=_risk_title(view, name), b=bound))
    return reasons


def bounds_table(view: View, policy: Policy) -> Table:
    """Tabulate each risk that the study stated, beside the bound that the development cases certify."""
    return view.table(
        {
            "risk": _risk_title(view, name),
            "asked": stated(bound.risk),
            "bound": view.say("cascade.not_certified") if bound.bound is None else at_most(bound.bound),
            "dev_units": f"{bound.units:,}",
            "dev_errors": NOTHING if bound.bound is None else f"{bound.errors:,}",
            "needed": f"{bound.needed:,}",
        }
        for name, bound in policy.bounds.items()
    )


def _risk_title(view: View, name: str) -> str:
    return view.say.get(f"risk.{name}_title", name)


def outcomes_table(view: View, cascade: CascadeInfo) -> Table:
    """Tabulate the cascade's routes, calls, accuracy, speed and cost, live and replayed side by side."""
    routings = view.routings()
    summaries = list(routings.values())
    columns = {name: _outcomes(view, cascade, summary, summaries) for name, summary in routings.items()}
    rows = []
    for label in next(iter(columns.values())):
        entries: dict[Column, Entry] = {Named(name): outcomes[label] for name, outcomes in columns.items()}
        if any(entry != NOTHING for entry in entries.values()):
            rows.append({Named(""): label, **entries})
    return view.table(rows)


def _counts(view: View, summary: RoutingSummary, routes: Sequence[str]) -> dict[str, int]:
    """Count one routing's cases by where they went, under the labels of the outcomes table."""
    say = view.say
    return {
        say("column.cases"): summary.cases,
        **{view.route(route): summary.routes.get(route, 0) for route in routes},
        say("cascade.pending"): summary.pending,
        say("cascade.undecided"): summary.undecided,
    }


def _outcomes(
    view: View, cascade: CascadeInfo, summary: RoutingSummary, all_summaries: Sequence[RoutingSummary]
) -> dict[str, Entry]:
    """Return one column of the outcomes table, by label. A count is left out if it is zero in every column."""
    say, then = view.say, cascade.then
    routes = in_route_order(route for each in all_summaries for route in each.routes)
    all_counts = [_counts(view, each, routes) for each in all_summaries]
    outcomes: dict[str, Entry] = {
        label: f"{count:,}"
        for label, count in _counts(view, summary, routes).items()
        if any(counts[label] for counts in all_counts)
    }
    for judge, calls in summary.calls.items():
        outcomes[say("cascade.calls_to", name=judge)] = f"{calls:,}"
    if any(each.total_calls for each in all_summaries):
        outcomes[say("cascade.total_calls")] = f"{summary.total_calls:,}"
    outcomes[say("cascade.fewer_strong_calls")] = percent(summary.fewer_strong_calls)
    outcomes[say("column.accuracy")] = rate_entry(summary.accuracy)
    outcomes[say("cascade.automatic_accuracy")] = rate_entry(summary.automatic_accuracy)
    for risk, rate in summary.realised.items():
        label = say("cascade.realised", risk=_risk_title(view, risk), first=cascade.first)
        outcomes[label] = rate_entry(rate)
    outcomes[say("cascade.agreement", then=then)] = rate_entry(summary.agreement)
    outcomes[say("cascade.latency")] = latency_entry(view, summary.latency)
    outcomes[say("cascade.strong_latency", then=then)] = latency_entry(view, summary.strong_latency)
    # Without a price for the strong judge, the saving is the row of fewer strong calls.
    if then and any(each.strong_cost_usd for each in all_summaries):
        outcomes[say("cascade.cost")] = _known_cost(summary.cost_usd)
        outcomes[say("cascade.strong_cost", then=then)] = _known_cost(summary.strong_cost_usd)
        outcomes[say("cascade.saving")] = percent(summary.saving)
        outcomes[say("column.saving_per_1000")] = _known_cost(summary.saving_per_1000_usd)
    return outcomes


def _known_cost(usd: float | None) -> str:
    """Write a sum of money, or a dash where it is unknown, so that a row of unknown sums is dropped."""
    return NOTHING if usd is None else dollars(usd)


def routing_notes(view: View) -> list[str]:
    """Return the sentences that say which of the cascade's outcomes are hypothetical, modelled or estimated."""
    say, cascade, routings = view.say, view.article.cascade, view.routings()
    assert cascade
    notes = [say("cascade.replay_key" if say("cascade.replayed") in routings else "cascade.live_key")]
    if cascade.then and any(each.strong_cost_usd for each in routings.values()):
        notes.append(say("cascade.cost_key", then=cascade.then))
    if any(each.strong_cost_is_estimated and each.strong_cost_usd is not None for each in routings.values()):
        notes.append(say("cascade.estimated", then=cascade.then))
    return [*notes, *view.modelled()]


def trade_off_pairs(view: View) -> list[str]:
    """Name each pair of judges that has a trade-off, as `first → then`."""
    return list(dict.fromkeys(f"{each.first} → {each.then}" for each in view.article.trade_offs))


def trade_off_name(view: View, trade_off: TradeOff) -> str:
    """Name a trade-off by its question and, where there are several pairs of judges, by its pair."""
    topic = view.topic(trade_off.task, trade_off.question, trade_off.condition)
    if len(trade_off_pairs(view)) == 1:
        return topic
    return f"{topic} · {trade_off.first} → {trade_off.then}"


def trade_off_table(view: View) -> Table:
    """Tabulate each trade-off at its two ends, at its best threshold in hindsight, and cross-validated."""
    rows: list[Row] = []
    for trade_off in view.article.trade_offs:
        name = trade_off_name(view, trade_off)
        if trade_off.quality == "agreement":
            name += f" ({view.say('trade_off.agreement')})"
        held_out = rate_entry(trade_off.cross_validated_quality)
        held_out_details = held_out.details if isinstance(held_out, Stat) else ()
        rows.append(
            {
                "question": name,
                "least_escalated": _point(view, trade_off.hindsight[0]),
                "all_escalated": _point(view, trade_off.hindsight[-1]),
                "hindsight_best": _point(view, trade_off.hindsight_best),
                "cross_validated": _point(view, trade_off.cross_validated, held_out_details),
            }
        )
    return view.table(rows)


def _point(view: View, point: TradeOffPoint | None, details: Sequence[str] = ()) -> Entry:
    """Show the quality at one threshold, with the share escalated and the cost beneath."""
    if point is None:
        return NOTHING
    say = view.say
    cost = say("trade_off.no_cost") if point.cost_per_1000_usd is None else say.usd(point.cost_per_1000_usd)
    return Stat(percent(point.quality), [*details, say("trade_off.escalated", share=point.escalation), cost])


def trade_off_key(view: View) -> str:
    """Explain how the trade-off table's figures were reached."""
    say, trade_offs = view.say, view.article.trade_offs
    parts = [say("trade_off.key"), say("trade_off.cost_key")]
    if any(each.quality == "agreement" for each in trade_offs):
        parts.append(say("trade_off.agreement_key"))
    methods = dict.fromkeys(each.fitted_by for each in trade_offs if each.cross_validated)
    parts += [say(f"trade_off.{method}") for method in methods]
    return " ".join([*parts, *view.modelled()])


def curve_table(view: View) -> Table:
    """Tabulate about `CURVE_ROWS` evenly spaced points of each trade-off, with both of its ends."""
    rows: list[Row] = []
    for trade_off in view.article.trade_offs:
        name = trade_off_name(view, trade_off)
        *points, last = trade_off.hindsight
        step = math.ceil(len(points) / CURVE_ROWS)
        rows += [
            {
                "question": name,
                "threshold": threshold(point.threshold),
                "escalated": percent(point.escalation),
                "quality": percent(point.quality),
                "cost_per_1000": view.say.usd(point.cost_per_1000_usd),
            }
            for point in [*points[::step], last]
        ]
    return view.table(rows)
