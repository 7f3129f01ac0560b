"""What the evidence does not support: a withdrawn or unchecked bound, and labels that were chosen."""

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
            Named(view.say("coverage.route")): view.say.get(f"route.{route}", route),
            Named(view.say("column.cases")): f"{cases:,}",
            Named(view.say("coverage.labelled")): f"{summary.labelled.get(route, 0):,}",
        }
        for route, cases in summary.routes.items()
    )
