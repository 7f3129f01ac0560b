"""What the evidence does not support: a withdrawn or unchecked bound, chosen labels, and later changes."""

from judgetrial.plan.builders import PACKETS
from judgetrial.report.tables import Named, Table
from judgetrial.report.view import View


def withdrawal(view: View) -> list[str]:
    """Say that the policy's bound is withdrawn, why, and what to do. Empty where the bound stands."""
    cascade = view.article.cascade
    if not (cascade and cascade.withdrawn):
        return []
    reason = view.say(f"withdrawn.{cascade.withdrawn}", first=cascade.first, then=cascade.then)
    return [view.say("withdrawn.opening"), reason]


def unchecked(view: View) -> list[str]:
    """Say why a reused policy's bound could not be checked on these cases. Empty where it was."""
    cascade = view.article.cascade
    if not (cascade and cascade.unchecked):
        return []
    return [view.say(f"unchecked.{cascade.unchecked}", first=cascade.first, then=cascade.then)]


def coverage_table(view: View) -> Table:
    """Tabulate how many cases of each route have a label."""
    summary = next(iter(view.routings().values()))
    return view.table(
        {
            Named(view.say("coverage.route")): view.route(route),
            Named(view.say("column.cases")): f"{cases:,}",
            Named(view.say("coverage.labelled")): f"{summary.labelled.get(route, 0):,}",
        }
        for route, cases in summary.routes.items()
    )


def outdated(view: View) -> list[str]:
    """Say where this version would word requests or cut packets otherwise than the one that made the calls."""
    names = view.article.provenance.outdated
    lines = []
    if judges := [name for name in names if name != PACKETS]:
        lines.append(view.say("outdated.requests", names=", ".join(judges)))
    if PACKETS in names:
        lines.append(view.say("outdated.packets"))
    return lines


def corrections(view: View) -> list[str]:
    """Say how many cases had a label corrected after the calls. Empty where none had."""
    cases = {change.subject for change in view.article.provenance.changes if change.kind == "label"}
    return [view.say("amended.corrections", cases=f"{len(cases):,}")] if cases else []


def amendments(view: View) -> list[str]:
    """Word each change that was made after the study froze, with its date and the user's reason."""
    unset, lines = view.say("amended.unset"), []
    for change in view.article.provenance.changes:
        kind = "reworded" if change.kind == "judge" and not change.part else change.kind
        what = view.say(
            f"amended.{kind}",
            subject=change.subject,
            part=change.part,
            before=change.before or unset,
            after=change.after or unset,
        )
        reason = view.say("amended.reason", reason=change.reason) if change.reason else ""
        lines.append(f"{change.date}: {what} {reason}".strip())
    return lines
