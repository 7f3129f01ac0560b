"""How often each judge is right, how the judges differ, and what their probabilities are worth."""

from collections.abc import Iterator, Sequence

from judgetrial.analysis.article import Cell, Contrast, Counts, Detection, Paired
from judgetrial.analysis.measures import grouped
from judgetrial.report.document import Block, Entry, Fold, Section, Stat, Text, notes
from judgetrial.report.view import Rows, View, rate
from judgetrial.report.words import NOTHING, decimal, p_value, percent


def results(view: View) -> Iterator[Block]:
    say, article = view.say, view.article
    if not (cells := [cell for cell in article.cells if not cell.group]):
        return
    yield from accuracy(view, [cell for cell in cells if cell.task in view.headline])
    yield from _summary(view)
    if aside := list(accuracy(view, [cell for cell in cells if cell.task not in view.headline])):
        yield from [Section("aside", say("results.aside"), aside)] if view.headline else aside
    yield from (Text(text, "warning") for text in view.cautions("different_tasks"))
    yield from notes(view.source_note())
    yield from view.picture("accuracy")
    yield from view.picture("differences")
    yield from view.detail(
        "results.contrasts",
        say.each("column", "question contrast difference cases discordant mcnemar"),
        (_contrast(view, contrast) for contrast in article.contrasts),
        2,
    )
    yield from _details(view, cells)
    grouped = [cell for cell in article.cells if cell.group and cell.accuracy.of]
    yield from view.detail("results.groups", *_by_judge(view, grouped), 2)


def accuracy(view: View, cells: Sequence[Cell]) -> Iterator[Block]:
    """The main table; for questions without labels, the answers that were given."""
    say = view.say
    labelled = [cell for cell in cells if cell.accuracy_of_planned.of]
    if labelled:
        yield from view.table(*_by_judge(view, labelled), 2)
        related = any(
            cell.accuracy.family_interval not in (None, cell.accuracy.interval) for cell in labelled
        )
        yield Text(" ".join(say.each("results", "key" + " family_key" * related)), "note")
    if unlabelled := [cell for cell in cells if not cell.accuracy_of_planned.of]:
        yield Text(say("results.unlabelled"))
        rows = (
            [*_names(view, cell), say.tally(cell.predictions) or NOTHING, answered(view, cell.counts)]
            for cell in unlabelled
        )
        yield from view.table(say.each("column", "question judge answers answered"), rows, 3)
    yield from notes(view.task_notes(cell.task for cell in cells))


def answered(view: View, counts: Counts) -> Entry:
    return Stat(f"{counts.answered:,}/{counts.planned:,}", _unanswered(view, counts))


def _unanswered(view: View, counts: Counts) -> list[str]:
    found = {"failed": counts.failed, "pending": counts.pending}
    return [view.say(f"common.{name}", n=n) for name, n in found.items() if n]


def _names(view: View, cell: Cell) -> list[str]:
    return [view.topic(cell.task, cell.question, cell.condition), cell.judge]


def _by_judge(view: View, cells: Sequence[Cell]) -> tuple[list[str], Rows]:
    judges = list(grouped(cells, lambda cell: cell.judge))

    def entry(cell: Cell) -> Entry:
        missing = _unanswered(view, cell.counts)
        return rate(cell.accuracy, *missing) if cell.accuracy.of else Stat(NOTHING, missing)

    def row(own: list[Cell]) -> list[Entry]:
        entries = {cell.judge: entry(cell) for cell in own}
        found = (entries.get(judge, NOTHING) for judge in judges)
        return [_names(view, own[0])[0], own[0].group, *found, percent(own[0].commonest_label_share)]

    head = [*view.say.each("column", "question group"), *judges, view.say("column.commonest")]
    return head, map(row, grouped(cells, lambda c: (c.task, c.question, c.condition, c.group)).values())


def _summary(view: View) -> Iterator[Block]:
    say, summary = view.say, view.article.summary
    if not summary:
        return
    means = ", ".join(f"{judge} {percent(value)}" for judge, value in summary.accuracy.items())
    conditions = ", ".join(filter(None, summary.conditions))
    text = say("results.summary", n=summary.cells, means=means, conditions=conditions and f" ({conditions})")
    if len(summary.contrasts) == 1:
        yield Text(f"{text} {say('results.summary_contrast', c=summary.contrasts[0])}")
        return
    yield Text(text)
    rows: Rows = (
        [f"{c.right} − {c.left}", view.difference(c.difference, c.interval)] for c in summary.contrasts
    )
    yield from view.detail("results.summary_contrasts", say.each("column", "contrast difference"), rows)


def paired(view: View, found: Paired) -> list[Entry]:
    """The columns `difference cases discordant mcnemar`."""
    return [
        view.difference(found.difference, found.interval),
        f"{found.cases:,}",
        f"{found.right_only:,} / {found.left_only:,}",
        p_value(found.mcnemar_p),
    ]


def _contrast(view: View, contrast: Contrast) -> list[Entry]:
    topic = view.topic(contrast.task, contrast.question, contrast.within)
    return [topic, f"{contrast.right} − {contrast.left}", *paired(view, contrast.paired)]


def _details(view: View, cells: Sequence[Cell]) -> Iterator[Block]:
    say = view.say
    yield from view.detail(
        "results.nouls",
        say.each("column", "question judge precision recall false_alarms"),
        (
            [*_names(view, c), rate(c.precision), rate(c.recall), rate(c.false_alarms)]
            for c in cells
            if c.recall
        ),
        2,
    )
    yield from view.detail(
        "results.levels",
        say.each("column", "question judge level_error"),
        ([*_names(view, c), decimal(c.mean_level_error)] for c in cells if c.mean_level_error is not None),
        2,
    )
    yield from view.detail(
        "results.missing",
        say.each("column", "question judge failures answered of_planned"),
        (
            [
                *_names(view, c),
                failures(view, c.counts),
                answered(view, c.counts),
                rate(c.accuracy_of_planned),
            ]
            for c in cells
            if c.counts.answered < c.counts.planned
        ),
        3,
    )
    yield from view.detail(
        "results.answers",
        say.each("column", "question judge answers"),
        ([*_names(view, c), say.tally(c.predictions)] for c in cells if c.accuracy.of),
        3,
    )


def failures(view: View, counts: Counts) -> str:
    return view.say.tally(counts.failures)


def detection(view: View) -> Iterator[Block]:
    say = view.say
    if not (rows := detection_rows(view)):
        return
    main = [row for row in rows if row.split != "dev"] or rows
    head = say.each("column", "cases_of decided_by detected false_alarms false_clears flagged category_flags")

    def entries(found: Sequence[Detection], *, without_ambiguous: bool) -> Rows:
        for row in (row for row in found if row.without_ambiguous == without_ambiguous):
            name, labelled = view.detector(row), row.detection.of or row.false_alarms.of
            yield [
                " · ".join(filter(None, (view.topic(row.task), say.term(row.split) * (found is not main)))),
                Stat(name, [say("detection.undecided", n=row.undecided)]) if row.undecided else name,
                *(rate(row.detection), rate(row.false_alarms), rate(row.false_clears)),
                NOTHING if labelled else rate(row.flagged),
                NOTHING if row.extra_flags is None else f"{row.extra_flags:,} / {row.missed_flags:,}",
            ]

    yield Text(say(f"detection.on_{main[0].split if main[0].split in ('dev', 'eval') else 'all'}"))
    yield from view.table(head, entries(main, without_ambiguous=False), 2)
    related = any(
        r.family_interval not in (None, r.interval) for row in main for r in (row.detection, row.false_alarms)
    )
    yield Text(" ".join([say("detection.key"), *[say("results.family_key")] * related]), "note")
    for task in view.article.tasks:
        if task.without_positives:
            names = say.some(view.topic(task.name, question) for question in task.without_positives)
            yield Text(say("detection.without_positives", names=names), "warning")
    yield from notes([*view.task_notes(row.task for row in rows), *view.source_note()])
    yield from view.picture("detection")
    yield from view.detail("detection.certain", head, entries(rows, without_ambiguous=True), 2)
    others = [row for row in rows if row not in main]
    yield from view.detail("detection.dev", head, entries(others, without_ambiguous=False), 2)


def detection_rows(view: View) -> list[Detection]:
    """Without fresh calls, the cascade is its own replay and is listed once."""
    cascade = view.article.cascade
    twice = cascade and cascade.live and not cascade.fresh_calls
    return [row for row in view.article.detection if not (twice and row.source == "replay")]


def confidence(view: View) -> Iterator[Block]:
    say = view.say
    scored = [
        (cell, cell.probabilistic) for cell in view.article.cells if cell.probabilistic and not cell.group
    ]
    yield from view.picture("coverage")
    for picture in filter(None, map(view.pictures.get, ("calibration", "answers"))):
        yield Fold(picture.title, [picture])
    yield from view.detail(
        "confidence.scores",
        say.each(
            "column",
            "question judge brier log_loss calibration_error errors_at_half errors_at_three_quarters",
        ),
        (
            [
                *_names(view, cell),
                *map(decimal, (found.brier, found.log_loss, found.calibration_error)),
                *(f"{p.errors:,}/{p.kept:,}" for p in found.coverage if p.coverage in (0.5, 0.75)),
            ]
            for cell, found in scored
        ),
        2,
    )
    yield from notes(view.task_notes(cell.task for cell, _ in scored))
