"""The alarm of a study that follows another, and the series of its periods."""

from judgetrial.analysis.article.monitor import Estimate, Monitor, Period, Watch
from judgetrial.report.sections.cascade import in_route_order
from judgetrial.report.tables import Entry, Row, Stat, Table, percent_range, rate_entry
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, percent, stated


def lead(view: View, monitor: Monitor) -> str:
    """Say in one line whether the alarm has sounded."""
    sounded = [watch for watch in monitor.watches if watch.alarm]
    if sounded:
        order = [period.study for period in monitor.periods]
        earliest = min(sounded, key=lambda watch: order.index(watch.period or ""))
        return view.say(f"alarm.{earliest.risk}", m=monitor, w=earliest)
    if not any(period.agreement.of for period in monitor.periods if period.watched):
        return view.say("monitor.nothing_checked", m=monitor)
    return view.say("monitor.no_alarm", m=monitor)


def grounds(view: View, monitor: Monitor) -> list[str]:
    """Return the sentences that say what was watched, against what, what was seen, and what to do."""
    say, latest = view.say, monitor.periods[-1]
    sentences = [
        say(f"watched.{watch.risk}", m=monitor, w=watch, r=latest.risks[watch.risk], period=latest.study)
        for watch in monitor.watches
    ]
    sentences.append(say("monitor.guarantee", m=monitor))
    if unchecked := sum(period.unchecked for period in monitor.periods):
        sentences.append(say("monitor.unchecked", n=unchecked))
    sentences.append(say("monitor.remedy" if monitor.alarm else "monitor.no_proof"))
    return sentences


def watches_table(view: View, monitor: Monitor) -> Table:
    """Tabulate each watched bound with its source, what the series shows, and where it sounded."""
    return view.table(_watch_row(view, watch) for watch in monitor.watches)


def _watch_row(view: View, watch: Watch) -> Row:
    say = view.say
    return {
        "risk": say(f"risk_name.{watch.risk}"),
        "watched_bound": Stat(stated(watch.bound), [say(f"bound_source.{watch.source}")]),
        "whole_series": rate_entry(watch.observed),
        "alarm": Stat(say("monitor.sounded", w=watch)) if watch.alarm else say("monitor.silent"),
    }


def series_table(view: View, monitor: Monitor) -> Table:
    """Tabulate each period's routes, defect rate, agreement and cost, the latest first."""
    return view.table(_period_row(view, period) for period in reversed(monitor.periods))


def _period_row(view: View, period: Period) -> Row:
    say = view.say
    case_notes = []
    if period.repeated:
        case_notes.append(say("monitor.repeated", n=period.repeated))
    if period.pending:
        case_notes.append(say("monitor.pending", n=period.pending))
    routes = [
        f"{view.route(route)}: {period.routes[route]:,}"
        for route in in_route_order(period.routes)
        if route != "escalate"
    ]
    return {
        "period": Stat(period.study, [] if period.watched else [say("monitor.not_watched")]),
        "cases": Stat(f"{period.cases:,}", case_notes),
        "escalated": Stat(percent(period.escalated), routes),
        "defect_rate": _estimate_entry(period.defect_rate),
        "confirmed": rate_entry(period.agreement),
        "false_clears": rate_entry(period.risks.get("false_clear")),
        "cost": say.usd(period.cost_usd),
    }


def _estimate_entry(estimate: Estimate | None) -> Entry:
    """Show an estimate with its interval beneath, unless every case was checked."""
    if estimate is None:
        return NOTHING
    low, high = estimate.interval
    return Stat(percent(estimate.value), [percent_range(estimate.interval)] if low < high else [])
