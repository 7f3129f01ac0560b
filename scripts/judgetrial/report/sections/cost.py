"""Speed, tokens and money."""

from collections.abc import Mapping
from typing import Any

from judgetrial.analysis.article.measures import Latency
from judgetrial.analysis.article.study import Ledger
from judgetrial.report.sections.quality import answered
from judgetrial.report.tables import Entry, Row, Stat, Table
from judgetrial.report.view import View
from judgetrial.report.words import NOTHING, Words, duration


def ledger_columns(say: Words, ledger: Ledger) -> Row:
    """Return the columns for a ledger's calls, tokens and cost."""
    return {
        "calls": say.count(ledger.calls),
        "input_tokens": say.count(ledger.input_tokens),
        "output_tokens": say.count(ledger.output_tokens),
        "cost": say.usd(ledger.cost_usd),
    }


def latency_entry(view: View, latency: Latency | None) -> Entry:
    """Show the median time of a call, with the 95th percentile beneath."""
    if latency is None:
        return NOTHING
    return Stat(duration(latency.median_ms), [view.say("cost.p95", time=duration(latency.p95_ms))])


def cost_table(view: View) -> Table:
    """Tabulate each judge's cost and speed."""
    return view.table(
        {
            "judge": judge.name,
            "answered": answered(view, judge.counts),
            "cost": view.say.usd(judge.ledger.cost_usd),
            "cost_per_1000_answers": view.say.usd(judge.cost_per_1000_usd),
            "latency": latency_entry(view, judge.latency),
        }
        for judge in view.article.judges
    )


def cost_notes(view: View) -> list[str]:
    """Return the sentences that say what the costs include, and what they leave out."""
    say, article, judges = view.say, view.article, view.article.judges
    notes = [say("cost.key"), *view.modelled()]
    if any(None in (judge.ledger.cost_usd, judge.cost_per_1000_usd) for judge in judges):
        notes.append(say("cost.unknown_key"))
    if any(judge.runs_locally for judge in judges):
        notes.append(say("cost.local"))
    notes += [say("cost.unsettled", j=judge) for judge in judges if judge.ledger.unsettled_usd]
    notes += [say("cost.reused", e=entry) for entry in article.ledger if entry.paid_by != article.study]
    return notes


def tokens_table(view: View) -> Table:
    """Tabulate each judge's calls and its tokens of every kind."""
    say = view.say
    return view.table(
        {
            "judge": judge.name,
            "calls": say.count(judge.ledger.calls),
            "input_tokens": say.count(judge.ledger.input_tokens),
            "cached": _count_if_any(judge.ledger.cached_tokens),
            "cache_write": _count_if_any(judge.ledger.cache_write_tokens),
            "output_tokens": say.count(judge.ledger.output_tokens),
            "reasoning": _count_if_any(judge.ledger.reasoning_tokens),
            "charged": say.usd(judge.ledger.charged_usd),
        }
        for judge in view.article.judges
    )


def _count_if_any(count: int | None) -> str:
    return f"{count:,}" if count else NOTHING


def prices_table(view: View) -> Table:
    """Tabulate each judge's cost at the study's prices, and then at each of its other price lists."""
    say, judges = view.say, view.article.judges

    def row(price_list: str, judge: str, price: Mapping[str, Any] | None, usd: float | None) -> Row:
        parts = [say(f"price.{part}", value=value) for part, value in (price or {}).items()]
        return {
            "price_list": price_list,
            "judge": judge,
            "price": ", ".join(parts) or say("cost.no_price"),
            "cost": say.usd(usd),
        }

    rows = [row(say("cost.study_prices"), judge.name, judge.price, judge.ledger.cost_usd) for judge in judges]
    for name, prices in view.article.repricings.items():
        for judge in judges:
            price = prices.get(judge.name, judge.price)
            rows.append(row(name, judge.name, price, judge.ledger.repriced_usd[name]))
    return view.table(rows, text_columns=3)
