"""The cascade that was run, and the trade-off over all the thresholds that it might have had."""

from collections.abc import Callable, Iterator, Sequence

from judgetrial.analysis.article import CascadeInfo, Latency, RoutingSummary, TradeOff, TradeOffPoint
from judgetrial.policy import Policy
from judgetrial.report.document import Block, Bullets, Entry, Stat, Text, notes
from judgetrial.report.view import Rows, View, rate, whole_table
from judgetrial.report.words import NOTHING, at_most, duration, percent, stated, threshold

ROUTES = ("check", "clear", "flag", "accept", "audit", "escalate")
CURVE_ROWS = 10


def cascade(view: View) -> Iterator[Block]:
    say, info = view.say, view.article.cascade
    if not info:
        return
    if not info.policy:
        yield Text(say("cascade.no_policy"))
        return
    yield from _policy(view, info, info.policy)
    routings = view.routings()
    if routings:
        yield from _outcomes(view, info, routings)
    if info.shift:
        shifted = info.shift.shifted
        text = say("cascade.shifted" if shifted else "cascade.not_shifted", s=info.shift)
        yield Text(text, "warning" if shifted else "note")
    yield from notes(view.task_notes(cascaded_tasks(view)))
    yield from view.picture("cascade")


def cascaded_tasks(view: View) -> list[str]:
    policy = view.article.cascade and view.article.cascade.policy
    return [
        task.name
        for task in view.article.tasks
        if policy and policy.questions.keys() <= task.questions.keys()
    ]


def _policy(view: View, info: CascadeInfo, policy: Policy) -> Iterator[Block]:
    say = view.say
    then = info.then or say("cascade.no_second")
    parts = [say(f"cascade.{policy.kind}", first=info.first, then=then), say(f"cascade.origin_{info.origin}")]
    yield Text(" ".join([*parts, *[say("cascade.shadow")] * info.shadow]))
    if policy.kind == "pile":
        if found := info.certificate:
            key = "cascade.certificate" if found.complete else "cascade.no_certificate"
            yield Bullets([say(key, c=found, then=then), say("cascade.audited", c=found)])
        return
    limits = (
        {"clear": policy.clear, "flag": policy.flag} if policy.kind == "triage" else {"accept": policy.accept}
    )
    checked = any("check" in summary.routes for summary in view.routings().values())
    rules = [
        say(f"cascade.{'never' if at is None else 'rule'}_{route}", at=at) for route, at in limits.items()
    ]
    yield Bullets([*[say("cascade.rule_check")] * checked, *rules, say("cascade.rule_escalate", then=then)])
    if policy.kind == "triage":
        yield Text(say("cascade.not_approval"), "warning")
    rows = (
        [
            say(f"risk.{name}_title"),
            stated(bound.risk),
            say("cascade.not_certified") if bound.bound is None else at_most(bound.bound),
            f"{bound.units:,}",
            NOTHING if bound.bound is None else f"{bound.errors:,}",
            f"{bound.needed:,}",
        ]
        for name, bound in policy.bounds.items()
    )
    yield from view.table(say.each("column", "risk asked bound dev_units dev_errors needed"), rows)
    if policy.bounds:
        yield Text(say("cascade.bounds_key", confidence=policy.confidence), "note")


def latency(view: View, found: Latency | None) -> Entry:
    return (
        Stat(duration(found.median_ms), [view.say("cost.p95", time=duration(found.p95_ms))])
        if found
        else NOTHING
    )


def _outcomes(view: View, info: CascadeInfo, routings: dict[str, RoutingSummary]) -> Iterator[Block]:
    say, summaries = view.say, list(routings.values())

    def row(label: str, get: Callable[[RoutingSummary], Entry]) -> list[Entry]:
        return [label, *map(get, summaries)]

    def counted(label: str, counts: list[int]) -> list[Entry]:
        return [label, *(f"{n:,}" if any(counts) else NOTHING for n in counts)]

    rows: list[Sequence[Entry]] = [
        counted(say("column.cases"), [s.cases for s in summaries]),
        *(counted(say(f"route.{name}"), [s.routes.get(name, 0) for s in summaries]) for name in ROUTES),
        counted(say("cascade.pending"), [s.pending for s in summaries]),
        counted(say("cascade.undecided"), [s.undecided for s in summaries]),
        *(
            [say("cascade.calls_to", name=j), *(f"{s.calls[j]:,}" for s in summaries)]
            for j in summaries[0].calls
        ),
        counted(say("cascade.total_calls"), [s.total_calls for s in summaries]),
        row(say("cascade.fewer_strong_calls"), lambda s: percent(s.fewer_strong_calls)),
        row(say("column.accuracy"), lambda s: rate(s.accuracy)),
        row(say("cascade.automatic_accuracy"), lambda s: rate(s.automatic_accuracy)),
        *(
            [
                say("cascade.realised", risk=say(f"risk.{name}_title"), first=info.first),
                *(rate(s.realised[name]) for s in summaries),
            ]
            for name in summaries[0].realised
        ),
        row(say("cascade.agreement", then=info.then), lambda s: rate(s.agreement)),
        row(say("cascade.latency"), lambda s: latency(view, s.latency)),
        row(say("cascade.strong_latency", then=info.then), lambda s: latency(view, s.strong_latency)),
    ]
    costs = [
        row(say("cascade.cost"), lambda s: say.usd(s.cost_usd)),
        row(say("cascade.strong_cost", then=info.then), lambda s: say.usd(s.strong_cost_usd)),
        row(
            say("cascade.saving"), lambda s: say("common.unknown") if s.saving is None else percent(s.saving)
        ),
        row(say("column.saving_per_1000"), lambda s: say.usd(s.saving_per_1000_usd)),
    ]
    filled = [entries for entries in rows if any(entry != NOTHING for entry in entries[1:])]
    yield from whole_table(say, ["", *routings], [*filled, *(costs if info.then else [])])
    yield from notes([" ".join(routing_notes(view))])


def routing_notes(view: View) -> list[str]:
    say, info, routings = view.say, view.article.cascade, view.routings()
    assert info
    estimated = any(s.strong_cost_is_estimated and s.strong_cost_usd is not None for s in routings.values())
    return [
        say("cascade.replay_key" if say("cascade.replayed") in routings else "cascade.live_key"),
        *[say("cascade.cost_key", then=info.then)] * bool(info.then),
        *[say("cascade.estimated", then=info.then)] * estimated,
        *view.modelled(),
    ]


def trade_off_name(view: View, found: TradeOff) -> str:
    pair = f"{found.first} → {found.then}"
    topic = view.topic(found.task, found.question, found.condition)
    pairs = {(each.first, each.then) for each in view.article.trade_offs}
    return topic if len(pairs) == 1 else f"{topic} · {pair}"


def trade_off(view: View) -> Iterator[Block]:
    say, found = view.say, view.article.trade_offs
    if not found:
        return

    def entry(point: TradeOffPoint | None, *details: str) -> Entry:
        if point is None:
            return NOTHING
        cost = (
            say("trade_off.no_cost") if point.cost_per_1000_usd is None else say.usd(point.cost_per_1000_usd)
        )
        return Stat(
            percent(point.quality), [*details, say("trade_off.escalated", share=point.escalation), cost]
        )

    def row(each: TradeOff) -> list[Entry]:
        held = rate(each.cross_validated_quality)
        return [
            trade_off_name(view, each) + f" ({say('trade_off.agreement')})" * (each.quality == "agreement"),
            *map(entry, (each.hindsight[0], each.hindsight[-1], each.hindsight_best)),
            entry(each.cross_validated, *(held.details if isinstance(held, Stat) else ())),
        ]

    pairs = say.some(dict.fromkeys(f"{each.first} → {each.then}" for each in found))
    yield Text(say("trade_off.opening", pairs=pairs))
    yield from view.picture("trade-off")
    head = say.each("column", "question least_escalated all_escalated hindsight_best cross_validated")
    yield from view.table(head, map(row, found))
    keys = [
        "key",
        "cost_key",
        *["agreement_key"] * any(each.quality == "agreement" for each in found),
        *dict.fromkeys(each.fitted_by for each in found if each.cross_validated),
    ]
    yield from notes([" ".join([*say.each("trade_off", " ".join(keys)), *view.modelled()])])
    yield from notes(view.task_notes(each.task for each in found))
    head = say.each("column", "question threshold escalated quality cost_per_1000")
    yield from view.detail("trade_off.curve", head, _curves(view))


def _curves(view: View) -> Rows:
    for each in view.article.trade_offs:
        *points, last = each.hindsight
        for point in [*points[:: -(-len(points) // CURVE_ROWS)], last]:
            shares = percent(point.escalation), percent(point.quality)
            yield [
                trade_off_name(view, each),
                threshold(point.threshold),
                *shares,
                view.say.usd(point.cost_per_1000_usd),
            ]
