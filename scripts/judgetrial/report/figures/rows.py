"""The figures that are rows of estimates or bars.

Each draws on the canvas and returns its footnotes, or returns None where it does not apply.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate

from judgetrial.analysis.article import Rate
from judgetrial.analysis.measures import grouped
from judgetrial.report.figures.canvas import CASCADE, MARGIN, NEUTRAL, RULE, SERIES, Canvas, Line, Style
from judgetrial.report.figures.charts import Group, Row, as_percent, axis, draw_rows, extent, shares
from judgetrial.report.sections.cascade import ROUTES, cascaded_tasks, routing_notes
from judgetrial.report.sections.changes import overall, repeat_first
from judgetrial.report.sections.quality import detection_rows
from judgetrial.report.view import View
from judgetrial.report.words import dollars, duration, percent, points

Footnotes = list[str] | None
MOST_LINES, MOST_OPTIONS = 42, 8


def style(view: View, judge: str) -> Style:
    """A judge looks the same in every figure."""
    return SERIES[list(view.judges).index(judge) % len(SERIES)] if judge in view.judges else NEUTRAL


def _estimate(label: str, look: Style, found: Rate) -> Row:
    text = f"{percent(found.value)} ({found.count:,}/{found.of:,})"
    return Row(label, look, found.value, text, found.family_interval or found.interval)


def _fitting(view: View, groups: Sequence[Group]) -> tuple[list[Group], list[str]]:
    """As many groups as fit a page, and a footnote about the rows left out."""
    ends = accumulate(1 + len(group.rows) for group in groups)
    kept = [group for group, end in zip(groups, ends, strict=True) if end <= MOST_LINES]
    kept = kept or [groups[0]._replace(rows=groups[0].rows[:MOST_LINES])]
    shown, rows = (sum(len(group.rows) for group in part) for part in (kept, groups))
    return kept, [view.say("footnote.first", n=shown, of=rows)] * (shown < rows)


def accuracy(view: View, canvas: Canvas) -> Footnotes:
    cells = [cell for cell in view.article.cells if not cell.group and cell.accuracy.of]
    cells.sort(key=lambda cell: cell.task not in view.headline)
    groups = [
        Group(
            view.topic(*topic),
            [_estimate(cell.judge, style(view, cell.judge), cell.accuracy) for cell in own],
            own[0].commonest_label_share,
        )
        for topic, own in grouped(cells, lambda cell: (cell.task, cell.question, cell.condition)).items()
    ]
    if not groups:
        return None
    shown, rest = _fitting(view, groups)
    draw_rows(canvas, shown, shares(view.say("axis.accuracy")))
    tasks = view.task_notes(cell.task for cell in cells)
    return [view.say("footnote.accuracy"), *rest, *view.cautions("different_tasks"), *tasks]


def differences(view: View, canvas: Canvas) -> Footnotes:
    found = sorted(view.article.contrasts, key=lambda c: (c.task not in view.headline, c.between != "judges"))
    groups = []
    for (task, question, between), own in grouped(found, lambda c: (c.task, c.question, c.between)).items():
        rows = [
            Row(
                ": ".join(filter(None, (c.within, f"{c.right} − {c.left}"))),
                CASCADE._replace(marker="o") if between == "judges" else style(view, c.within),
                c.paired.difference,
                points(c.paired.difference),
                c.paired.interval,
            )
            for c in own
        ]
        title = view.topic(task, question)
        groups.append(
            Group(title if between == "judges" else view.say("axis.conditions", topic=title), rows, 0)
        )
    if not groups:
        return None
    shown, rest = _fitting(view, groups)
    scale = axis(
        view.say("axis.difference"), [*extent(shown), -0.01, 0.01], lambda v: points(v).removesuffix(".0")
    )
    draw_rows(canvas, shown, scale)
    return [view.say("footnote.differences"), *rest, *view.task_notes(c.task for c in found)]


def detection(view: View, canvas: Canvas) -> Footnotes:
    say, rows = view.say, [row for row in detection_rows(view) if not row.without_ambiguous]
    rows = [row for row in rows if row.split != "dev"] or rows
    groups = []
    for (task, split), own in grouped(rows, lambda row: (row.task, row.split)).items():
        labelled = any(row.detection.of or row.false_alarms.of for row in own)
        for measure in ("detection", "false_alarms") if labelled else ("flagged",):
            estimates = [
                _estimate(
                    view.detector(row),
                    {"judge": style(view, row.name), "check": NEUTRAL}.get(row.source, CASCADE),
                    getattr(row, measure),
                )
                for row in own
                if getattr(row, measure).of
            ]
            title = " · ".join(filter(None, (say(f"axis.{measure}"), view.topic(task), say.term(split))))
            groups += [Group(title, estimates)] if estimates else []
    if not groups:
        return None
    shown, rest = _fitting(view, groups)
    draw_rows(canvas, shown, shares(say("axis.share")))
    return [say("footnote.intervals"), *rest, *view.task_notes(row.task for row in rows)]


def flips(view: View, canvas: Canvas) -> Footnotes:
    say, article = view.say, view.article
    found = grouped(overall(article.flips), lambda row: (row.task, row.question, row.condition, row.judge))
    earlier = {
        (c.task, c.question, c.condition, c.judge_after): c
        for c in article.comparisons
        if c.judge_before == c.judge_after
    }

    def beside_repeat(judge: str, rates: dict[str, Rate]) -> list[Row]:
        return [
            _estimate(view.against(name), NEUTRAL if name == "repeat" else style(view, judge), rates[name])
            for name in repeat_first(list(rates))
            if rates[name].of
        ]

    groups = []
    if (cascade := article.cascade) and cascade.route_changes:
        for measure in ("defects_cleared", "changed_routes"):
            rows = beside_repeat(
                cascade.first, {c.against: getattr(c, measure) for c in cascade.route_changes}
            )
            groups += [Group(say(f"axis.{measure}"), rows)] if rows else []
    for key, own in found.items():
        rows = beside_repeat(key[3], {row.against: row.flips for row in own})
        if key in earlier:
            rows.insert(0, _estimate(say("axis.earlier"), NEUTRAL, earlier[key].flips))
        groups.append(Group(f"{view.topic(*key[:3])} · {key[3]}", rows))
    if not groups:
        return None
    shown, rest = _fitting(view, groups)
    draw_rows(canvas, shown, axis(say("axis.changed"), extent(shown), as_percent))
    return [say("footnote.intervals"), *rest, *view.task_notes(key[0] for key in found)]


def _bars(
    canvas: Canvas, groups: list[Group], title: str, show: Callable[[float], str], *, whole: bool = False
) -> None:
    draw_rows(canvas, groups, axis(title, extent(groups), show, whole=whole), bars=True)


def tick_dollars(usd: float) -> str:
    return dollars(usd).removesuffix(".00")


def cost(view: View, canvas: Canvas) -> Footnotes:
    say, judges = view.say, view.article.judges
    timed, priced = any(judge.latency for judge in judges), any(judge.cost_per_1000_usd for judge in judges)
    if timed:
        rows = [
            Row(
                j.name,
                style(view, j.name),
                found.median_ms,
                duration(found.median_ms),
                (found.median_ms, found.p95_ms),
            )
            if (found := j.latency)
            else Row(j.name, NEUTRAL, None, say("common.unknown"))
            for j in judges
        ]
        groups = [Group(say("axis.latency"), rows)]
        draw_rows(canvas, groups, axis(say("axis.seconds"), extent(groups), lambda ms: f"{ms / 1000:g}"))
    if priced:
        rows = [
            Row(j.name, style(view, j.name), j.cost_per_1000_usd, say.usd(j.cost_per_1000_usd))
            for j in judges
        ]
        _bars(canvas, [Group(say("column.cost_per_1000_answers"), rows)], say("axis.usd"), tick_dollars)
    if not (timed or priced):
        return None
    unknown = [say("footnote.no_cost")] * all(judge.cost_per_1000_usd is None for judge in judges)
    return [say("footnote.cost"), *unknown, *view.cautions("different_concurrency"), *view.modelled()]


def cascade(view: View, canvas: Canvas) -> Footnotes:
    say, info = view.say, view.article.cascade
    routings = {name: summary for name, summary in view.routings().items() if summary.routes}
    if not (info and routings):
        return None
    groups = []
    for name, summary in routings.items():
        rows = [
            Row(
                say(f"route.{route}"),
                _handler(view, route),
                summary.routes[route],
                f"{summary.routes[route]:,}",
            )
            for route in ROUTES
            if route in summary.routes
        ]
        groups.append(Group(say("axis.routes", name=name), rows))
    name, summary = next(iter(routings.items()))
    alone = say("axis.alone", name=info.then)
    if info.then:
        calls = [Row(judge, style(view, judge), n, f"{n:,}") for judge, n in summary.calls.items()]
        groups.append(
            Group(
                say("axis.calls", name=name),
                [*calls, Row(alone, NEUTRAL, summary.cases, f"{summary.cases:,}")],
            )
        )
    _bars(canvas, groups, say("axis.cases_or_calls"), lambda n: f"{n:,.0f}", whole=True)
    if info.then and (summary.cost_usd or summary.strong_cost_usd):
        costs = [Row(name, CASCADE, s.cost_usd, say.usd(s.cost_usd)) for name, s in routings.items()]
        costs.append(Row(alone, NEUTRAL, summary.strong_cost_usd, say.usd(summary.strong_cost_usd)))
        _bars(canvas, [Group(say("cascade.cost"), costs)], say("axis.usd"), tick_dollars)
    triage = [say("cascade.not_approval")] if info.policy and info.policy.kind == "triage" else []
    return [*triage, *routing_notes(view), *view.task_notes(cascaded_tasks(view))]


def _handler(view: View, route: str) -> Style:
    """A route has the colour of the judge that decides it."""
    info = view.article.cascade
    assert info
    return style(view, {"check": "", "audit": info.then, "escalate": info.then}.get(route, info.first) or "")


def answers(view: View, canvas: Canvas) -> Footnotes:
    say, examples = view.say, view.article.examples
    for example in examples:
        if example.probabilities:
            likeliest = sorted(example.probabilities.items(), key=lambda pair: -pair[1])[:MOST_OPTIONS]
            rows = [Row(label, style(view, example.judge), p, percent(p)) for label, p in likeliest]
            group = Group(say("axis.probabilities", name=example.judge), rows)
            draw_rows(canvas, [group], shares(say("axis.probability")), bars=True)
        else:
            canvas.paragraph(say("axis.written", name=example.judge), bold=True)
            canvas.y += 5
            top = canvas.y
            canvas.paragraph(example.written or "", most=6)
            canvas.items += [
                Line([(MARGIN, y), (canvas.width - MARGIN, y)], RULE) for y in (top - 3, canvas.y + 3)
            ]
            canvas.y += 8
            canvas.paragraph(say("axis.read_as", label=example.label))
            canvas.y += 8
    return [say("footnote.answers", e=examples[0])] if examples else None
