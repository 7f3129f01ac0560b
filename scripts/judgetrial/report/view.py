"""The names and notes that every page and figure of a study words in the same way."""

from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.cascade import RoutingSummary
from judgetrial.analysis.article.measures import Interval
from judgetrial.analysis.article.quality import Detection, MetricRow
from judgetrial.analysis.article.study import Caution
from judgetrial.common.grouping import grouped
from judgetrial.common.records import DECISION
from judgetrial.report.tables import Entry, Row, Stat, Table, make_table
from judgetrial.report.words import NOTHING, Words, decimal, points


class View:
    """A study's article data, with the wording of its language."""

    def __init__(self, article: Article) -> None:
        self.article = article
        self.say = Words(article.language)
        self.tasks = {task.name: task for task in article.tasks}
        self.judges = {judge.name: judge for judge in article.judges}
        self.headline = [task.name for task in article.tasks if task.headline]

    def only(self, tasks: Collection[str]) -> "View":
        """Return the same study with the results of these tasks alone."""
        parts = ("cells", "contrasts", "flips", "flip_contrasts", "detection", "trade_offs", "comparisons")
        kept = {part: [row for row in getattr(self.article, part) if row.task in tasks] for part in parts}
        return View(replace(self.article, **kept))

    def task(self, name: str) -> str:
        """Return a task's title, or its name if it has none."""
        return self.tasks[name].title or name

    def topic(self, task: str, question: str = "", condition: str = "") -> str:
        """Name what a result is about, as `task · question · condition`, without the parts that are obvious."""
        names_task = task in self.tasks and (len(self.tasks) > 1 or self.tasks[task].title)
        if names_task and len(self.tasks[task].questions) == 1:
            question = ""
        if question == DECISION:
            question = self.say("common.any_defect")
        return " · ".join(filter(None, (self.task(task) if names_task else "", question, condition)))

    def change(self, direction: str) -> str:
        """Translate a change of route or decision, such as `clear → flag`. Not for the user's own labels."""
        return " → ".join(map(self.say.term, direction.split(" → ")))

    def route(self, name: str) -> str:
        """Name one of a cascade's routes. A route that a new kind of policy adds keeps its own name."""
        return self.say.get(f"route.{name}", name)

    def against(self, name: str) -> str:
        """Name what a first pass is compared with: a variant, or an identical repeat."""
        return self.say("stability.repeat") if name == "repeat" else name

    def detector(self, row: Detection) -> str:
        """Name what decided whether the cases have defects: a judge, a check or the cascade."""
        if row.source in ("cascade", "replay"):
            return self._routing_name(live=row.source == "cascade")
        if row.source == "check":
            key = "detection.any_check" if row.name == "(any)" else "detection.check"
            return self.say(key, name=row.name)
        return row.name

    def routings(self) -> dict[str, RoutingSummary]:
        """Return the cascade's live and replayed outcomes, by heading.

        A cascade that made no fresh calls is itself a replay, so it is listed once, under that heading.
        """
        cascade = self.article.cascade
        routings = {}
        if cascade and cascade.live:
            routings[self._routing_name(live=True)] = cascade.live
        if cascade and cascade.replayed:
            routings.setdefault(self._routing_name(live=False), cascade.replayed)
        return routings

    def _routing_name(self, *, live: bool) -> str:
        made_calls = live and self.article.cascade and self.article.cascade.fresh_calls
        return self.say("cascade.live" if made_calls else "cascade.replayed")

    def task_notes(self, tasks: Iterable[str]) -> list[str]:
        """Return the caveats to show beside these tasks' results. Tasks with the same caveat share a note."""
        wanted = set(tasks)
        names_by_caveat = grouped((name for name in self.tasks if name in wanted), self._caveat)
        names_by_caveat.pop("", None)
        if len(self.tasks) == 1:
            return list(names_by_caveat)
        return [f"{'; '.join(map(self.task, names))}: {caveat}" for caveat, names in names_by_caveat.items()]

    def _caveat(self, name: str) -> str:
        task = self.tasks[name]
        parts = []
        if task.caveat:
            parts.append(task.caveat)
        elif task.authored:
            parts.append(self.say("notes.authored"))
        if self.headline and not task.headline:
            parts.append(self.say("notes.not_headline"))
        return " ".join(map(sentence, parts))

    def source_note(self) -> list[str]:
        """Return the note that goes with every result: who labelled, and the first credit and caveat."""
        article = self.article
        parts = [*self.labellers(), *article.credits[:1], *article.caveats[:1]]
        if len(article.credits) > 1 or len(article.caveats) > 1:
            parts.append(self.say("notes.see_limits"))
        return [" ".join(map(sentence, parts))] if parts else []

    def has_labels(self) -> bool:
        """Tell whether any case has a label: for a question, or for having a defect at all."""
        questions = (question for task in self.article.tasks for question in task.questions.values())
        if any(question.labelled for question in questions):
            return True
        return any(row.detection.of or row.false_alarms.of for row in self.article.detection)

    def labellers(self) -> list[str]:
        """Return a sentence on who labelled the cases, if any has a label and the study says."""
        article = self.article
        if not self.has_labels():
            return []
        names = [*filter(None, [article.labelled_by]), *(later.by for later in article.later_labels)]
        return [sentence(self.say("notes.labelled_by", by="; ".join(names)))] if names else []

    def cautions(self, *names: Caution) -> list[str]:
        """Word those of the named warnings that apply to the study."""
        return [self.say(f"warnings.{name}") for name in self.article.warnings if name in names]

    def modelled(self) -> list[str]:
        """Return a sentence that names the judges whose cost no invoice stands behind, if there are any."""
        names = [judge.name for judge in self.article.judges if judge.cost_is_modelled]
        return [self.say("cost.modelled", names=", ".join(names))] if names else []

    def difference(self, value: float, interval: Interval) -> Stat:
        """Show a difference between two shares in percentage points, with its interval beneath."""
        low, high = interval
        return Stat(points(value), [self.say("common.span", low=low, high=high)])

    def metric(self, row: MetricRow | None, write: Callable[[float], str] = decimal) -> Entry:
        """Show a metric's value, with any interval and its number of cases beneath."""
        if row is None:
            return NOTHING
        details = [self.say("method.cases", n=row.cases)]
        if row.low is not None and row.high is not None:
            details.insert(0, self.say("common.range", low=write(row.low), high=write(row.high)))
        return Stat(write(row.value), details)

    def table(self, rows: Iterable[Row], *, text_columns: int = 1) -> Table:
        """Build a table with its headings in the study's language."""
        return make_table(self.say, rows, text_columns=text_columns)


def sentence(text: str) -> str:
    """End a user's phrase with a full stop, so that it can stand beside other sentences."""
    text = text.strip()
    return text if text.endswith((".", "!", "?", "。")) else f"{text}."
