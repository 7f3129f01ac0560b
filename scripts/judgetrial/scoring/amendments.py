"""A study's amendments, as the lines that its report shows."""

from collections.abc import Iterator
from typing import Literal

from judgetrial.common.layout import Layout
from judgetrial.common.records import Record
from judgetrial.evidence import amendments as logged
from judgetrial.plan.freeze_check import differences

ScopeKind = Literal["added", "removed", "dropped", "promoted"]


class Change(Record, omit_defaults=False):
    """One thing that was changed after the study froze."""

    kind: Literal["unfrozen", "judge", "restated", "host", "label", "afresh", ScopeKind]
    date: str
    reason: str
    subject: str = ""
    """The judge or the case."""
    part: str = ""
    """The setting or the question. For one of several people's labels, the question and their column."""
    before: str | None = None
    after: str | None = None
    fitted: bool = False
    """Whether a frozen policy had been fitted on this case's gold label."""


def changes_since_freezing(layout: Layout) -> Iterator[Change]:
    """Yield every change in a study's amendments, oldest first."""
    for each in logged.read_amendments(layout):
        date, reason = each.at.partition("T")[0], each.reason
        if isinstance(each, logged.Unfrozen):
            yield Change("unfrozen", date, reason, each.judge)
        elif isinstance(each, logged.HostChanged):
            yield Change("host", date, reason, each.judge, before=", ".join(each.before), after=each.after)
        elif isinstance(each, logged.StartedAfresh):
            yield Change("afresh", date, reason)
        elif isinstance(each, logged.ScopeChanged):
            yield Change(_scope_kind(each), date, reason, each.judge)
        elif isinstance(each, logged.Restated):
            for path, before, after in differences(each.before, each.after, ""):
                yield Change("restated", date, reason, each.judge, path, _text(before), _text(after))
        elif isinstance(each, logged.JudgeChanged):
            settings = list(differences(each.before, each.after, ""))
            for path, before, after in settings or [("", None, None)]:
                yield Change("judge", date, reason, each.judge, path, _text(before), _text(after))
        else:
            for case, new in each.after.items():
                old = each.before[case]
                for question, before, after in differences(old.gold, new.gold, ""):
                    yield Change("label", date, reason, case, question, before, after, case in each.fitted)
                for vote, before, after in differences(_votes(old), _votes(new), ""):
                    yield Change("label", date, reason, case, vote, before, after)


def _scope_kind(change: logged.ScopeChanged) -> ScopeKind:
    """Name a change in which cases a judge is asked about."""
    if change.before == "none":
        return "added"
    kinds: dict[logged.Scope, ScopeKind] = {"none": "removed", "dev": "dropped", "all": "promoted"}
    return kinds[change.after]


def _votes(labels: logged.Labels) -> dict[str, str]:
    """Each person's label of a case, under the name of the question and their column."""
    return {
        f"{question}.{column}": label
        for question, own in labels.votes.items()
        for column, label in own.items()
    }


def _text(value: object) -> str | None:
    return None if value is None else str(value)
