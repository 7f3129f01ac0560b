"""Answers that change: between repeats, under variants, and since the study that this one extends."""

from collections.abc import Iterator, Sequence

from judgetrial.analysis.article import DECISION, Comparison, Flips
from judgetrial.analysis.measures import grouped
from judgetrial.report.document import Block, Entry, Section, Text, notes
from judgetrial.report.sections.quality import paired
from judgetrial.report.view import Rows, View, rate
from judgetrial.report.words import NOTHING, decimal


def stability(view: View) -> Iterator[Block]:
    say, article = view.say, view.article
    if not article.flips:
        return
    yield from flip_table(view, article.flips)
    yield from view.picture("flips")
    if routes := list(_routes(view)):
        yield Section("routes", say("stability.routes"), routes)
    yield from view.detail(
        "stability.details",
        say.each("column", "question judge against directions flips total_variation correct_before_after"),
        (_detail(view, flips) for flips in article.flips),
        4,
    )
    yield from view.detail(
        "stability.contrasts",
        say.each("column", "question judge against contrast difference cases discordant mcnemar"),
        (
            [
                view.topic(c.task, c.question),
                c.judge,
                view.against(c.against),
                f"{c.right} − {c.left}",
                *paired(view, c.paired),
            ]
            for c in article.flip_contrasts
        ),
        4,
    )


def overall(flips: Sequence[Flips]) -> list[Flips]:
    """The decision stands for a rubric's questions."""
    decided = {row.task for row in flips if row.question == DECISION}
    return [row for row in flips if row.question == DECISION or row.task not in decided]


def repeat_first(names: Sequence[str]) -> list[str]:
    return sorted(dict.fromkeys(names), key=lambda name: name != "repeat")


def flip_table(view: View, flips: Sequence[Flips]) -> Iterator[Block]:
    say, shown = view.say, overall(flips)
    columns = repeat_first([row.against for row in shown])

    def row(own: list[Flips]) -> list[Entry]:
        rates = {each.against: each.flips for each in own}
        topic = view.topic(own[0].task, own[0].question, own[0].condition)
        return [topic, own[0].judge, *(rate(rates.get(name)) for name in columns)]

    rows = grouped(shown, lambda each: (each.task, each.question, each.condition, each.judge)).values()
    keys = (
        "opening"
        + " beside" * (len(columns) > 1 and "repeat" in columns)
        + " no_repeat" * ("repeat" not in columns)
    )
    yield Text(" ".join(say.each("stability", keys)))
    yield from view.table(
        [*say.each("column", "question judge"), *map(view.against, columns)], map(row, rows), 2
    )
    yield from notes(view.task_notes(each.task for each in flips))


def _detail(view: View, flips: Flips) -> list[Entry]:
    directions = {
        view.change(way) if flips.question == DECISION else way: n for way, n in flips.directions.items()
    }
    return [
        *(view.topic(flips.task, flips.question, flips.condition), flips.judge, view.against(flips.against)),
        view.say.tally(directions) or NOTHING,
        rate(flips.flips),
        decimal(flips.total_variation),
        f"{flips.correct_before:,} → {flips.correct_after:,} / {flips.labelled:,}"
        if flips.labelled
        else NOTHING,
    ]


def _routes(view: View) -> Iterator[Block]:
    say, cascade = view.say, view.article.cascade
    if not (cascade and cascade.route_changes):
        return
    rows: Rows = (
        [
            view.against(found.against),
            say.tally({view.change(way): n for way, n in found.directions.items()}) or NOTHING,
            rate(found.changed_routes),
            rate(found.defects_cleared),
        ]
        for found in sorted(cascade.route_changes, key=lambda found: found.against != "repeat")
    )
    yield from view.table(say.each("column", "against directions changed_routes defects_cleared"), rows, 2)
    yield Text(say("stability.routes_key", first=cascade.first), "note")


def comparison(view: View) -> Iterator[Block]:
    say, found = view.say, view.article.comparisons
    if not found:
        return

    def names(each: Comparison) -> list[Entry]:
        judges = " → ".join(dict.fromkeys((each.judge_before, each.judge_after)))
        return [view.topic(each.task, each.question, each.condition), judges]

    yield Text(say("comparison.opening", study=found[0].study))
    yield from view.table(
        say.each("column", "question judge flips difference cases gained_lost mcnemar total_variation"),
        (
            [
                *names(each),
                rate(each.flips),
                *(paired(view, each.paired) if each.paired else [NOTHING] * 4),
                decimal(each.total_variation),
            ]
            for each in found
        ),
        2,
    )
    yield from notes(view.task_notes(each.task for each in found))
    yield from view.detail(
        "comparison.changes",
        say.each("column", "question judge case gold before after"),
        (
            [*names(each), change.case]
            + [
                view.change(label or NOTHING) if each.question == DECISION else label or NOTHING
                for label in (change.gold, change.before, change.after)
            ]
            for each in found
            for change in each.changes
        ),
        6,
    )
