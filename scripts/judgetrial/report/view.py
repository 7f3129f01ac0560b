"""An article as its pages and figures name, annotate and tabulate it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from judgetrial.analysis.article import (
    DECISION,
    Article,
    Caution,
    Detection,
    Interval,
    Rate,
    RoutingSummary,
)
from judgetrial.analysis.measures import grouped
from judgetrial.report.document import Block, Entry, Fold, Picture, Section, Stat, Table, Text, notes
from judgetrial.report.words import NOTHING, Words, percent, points

Rows = Iterable[Sequence[Entry]]
OPEN_ROWS, MOST_ROWS = 12, 300


def rate(found: Rate | None, *more: str) -> Entry:
    if found is None or found.interval is None:
        return NOTHING

    def span(interval: Interval) -> str:
        return f"{percent(interval[0])[:-1]}–{percent(interval[1])}"

    related = (
        [f"†{span(found.family_interval)}"] if found.family_interval not in (None, found.interval) else []
    )
    return Stat(
        percent(found.value), [f"{found.count:,}/{found.of:,}", span(found.interval), *related, *more]
    )


class View:
    def __init__(self, article: Article, pictures: Mapping[str, Picture] | None = None) -> None:
        self.article, self.pictures = article, pictures or {}
        self.say = Words(article.language)
        self.tasks = {task.name: task for task in article.tasks}
        self.judges = {judge.name: judge for judge in article.judges}
        self.headline = [task.name for task in article.tasks if task.headline]

    def only(self, tasks: Collection[str]) -> "View":
        """The same study with the results of these tasks alone."""
        parts = ("cells", "contrasts", "flips", "flip_contrasts", "detection", "trade_offs", "comparisons")
        kept = {part: [row for row in getattr(self.article, part) if row.task in tasks] for part in parts}
        return View(replace(self.article, **kept))

    def task(self, name: str) -> str:
        return self.tasks[name].title or name

    def topic(self, task: str, question: str = "", condition: str = "") -> str:
        """Leaves out the names that tell nothing apart."""
        named = task in self.tasks and (len(self.tasks) > 1 or self.tasks[task].title)
        if named and len(self.tasks[task].questions) == 1:
            question = ""
        asked = self.say("common.any_defect") if question == DECISION else question
        return " · ".join(filter(None, (self.task(task) if named else "", asked, condition)))

    def change(self, direction: str) -> str:
        """`clear → flag`, where both are the engine's words and not the user's labels."""
        return " → ".join(map(self.say.term, direction.split(" → ")))

    def against(self, name: str) -> str:
        return self.say("stability.repeat") if name == "repeat" else name

    def detector(self, row: Detection) -> str:
        if row.source in ("cascade", "replay"):
            return self._routing_name(live=row.source == "cascade")
        if row.source == "check":
            return self.say(
                "detection.any_check" if row.name == "(any)" else "detection.check", name=row.name
            )
        return row.name

    def routings(self) -> dict[str, RoutingSummary]:
        """By name. Routing that made no fresh calls is hypothetical, whichever field holds it."""
        cascade = self.article.cascade
        found = {False: cascade.replayed, True: cascade.live} if cascade else {}
        named = {self._routing_name(live=live): summary for live, summary in found.items() if summary}
        return dict(reversed(named.items()))

    def _routing_name(self, *, live: bool) -> str:
        fresh = live and self.article.cascade and self.article.cascade.fresh_calls
        return self.say("cascade.live" if fresh else "cascade.replayed")

    def task_notes(self, tasks: Iterable[str]) -> list[str]:
        """What a reader must know about these tasks, wherever their results are."""
        wanted, remarks = set(tasks), []
        for task in (task for task in self.article.tasks if task.name in wanted):
            parts = (
                task.caveat or (self.say("notes.authored") if task.authored else ""),
                "" if task.headline or not self.headline else self.say("notes.not_headline"),
            )
            remarks.append((" ".join(map(sentence, filter(None, parts))), self.task(task.name)))
        return [
            f"{'; '.join(name for _, name in named)}: {remark}" if len(self.tasks) > 1 else remark
            for remark, named in grouped(remarks, lambda pair: pair[0]).items()
            if remark
        ]

    def source_note(self) -> list[str]:
        """Who labelled, and the first credit and caveat: what must travel with a result."""
        article = self.article
        parts = [*self.labellers(), *article.credits[:1], *article.caveats[:1]]
        if article.credits[1:] or article.caveats[1:]:
            parts.append(self.say("notes.see_limits"))
        return [" ".join(map(sentence, parts))] if parts else []

    def labellers(self) -> list[str]:
        article = self.article
        names = [*filter(None, [article.labelled_by]), *(later.by for later in article.later_labels)]
        return [sentence(self.say("notes.labelled_by", by="; ".join(names)))] if names else []

    def cautions(self, *names: Caution) -> list[str]:
        return [self.say(f"warnings.{name}") for name in self.article.warnings if name in names]

    def modelled(self) -> list[str]:
        names = [judge.name for judge in self.article.judges if judge.cost_is_modelled]
        return [self.say("cost.modelled", names=", ".join(names))] if names else []

    def difference(self, value: float, interval: Interval) -> Stat:
        return Stat(points(value), [self.say("common.span", low=interval[0], high=interval[1])])

    def picture(self, name: str) -> list[Block]:
        return [self.pictures[name]] if name in self.pictures else []

    def section(self, name: str, blocks: Iterable[Block]) -> list[Section]:
        """None, where there is nothing to say."""
        return [Section(name, self.say(f"{name}.title"), held)] if (held := list(blocks)) else []

    def table(self, head: Sequence[str], rows: Rows, labels: int = 1) -> Iterator[Block]:
        """A long table shows its first rows and folds the others."""
        for block in whole_table(self.say, head, rows, labels):
            if isinstance(block, Table) and len(block.rows) > OPEN_ROWS * 1.5:
                rest = Table(block.head, block.rows[OPEN_ROWS:], block.labels)
                yield Table(block.head, block.rows[:OPEN_ROWS], block.labels)
                yield Fold(self.say("common.more_rows", n=len(rest.rows)), [rest])
            else:
                yield block

    def detail(self, key: str, head: Sequence[str], rows: Rows, labels: int = 1) -> list[Block]:
        """A folded table under the title `key`, with the note `key_note` if the catalogue has one."""
        if not (blocks := whole_table(self.say, head, rows, labels)):
            return []
        group, name = key.split(".")
        note = [self.say(f"{key}_note")] if f"{name}_note" in self.say.entries[group] else []
        return [Fold(self.say(key), [*blocks, *notes(note)])]


def whole_table(say: Words, head: Sequence[str], rows: Rows, labels: int = 1) -> list[Block]:
    """Without the columns that are empty throughout, and with no more rows than anyone would read."""
    if not (listed := list(rows)):
        return []
    shown = listed[:MOST_ROWS]
    kept = [i for i in range(len(head)) if any(row[i] not in ("", NOTHING) for row in shown)]
    table = Table(
        [head[i] for i in kept], [[row[i] for i in kept] for row in shown], sum(i < labels for i in kept)
    )
    left_out = len(listed) - len(shown)
    return [table, Text(say("common.rest", n=left_out), "note")] if left_out else [table]


def sentence(text: str) -> str:
    """Users' phrases stand beside each other, so each needs its full stop."""
    text = text.strip()
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."
