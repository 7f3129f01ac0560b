"""Speed, tokens and money."""

from collections.abc import Iterator, Mapping
from typing import Any

from judgetrial.analysis.article import Ledger
from judgetrial.report.document import Block, Entry, Text, notes
from judgetrial.report.sections.cascade import latency
from judgetrial.report.sections.quality import answered
from judgetrial.report.view import Rows, View
from judgetrial.report.words import NOTHING, Words

LEDGER_COLUMNS = "calls input_tokens output_tokens cost"


def ledger(say: Words, found: Ledger) -> list[Entry]:
    return [*map(say.count, (found.calls, found.input_tokens, found.output_tokens)), say.usd(found.cost_usd)]


def cost(view: View) -> Iterator[Block]:
    say, article, judges = view.say, view.article, view.article.judges
    rows: Rows = (
        [
            *(j.name, answered(view, j.counts), say.usd(j.ledger.cost_usd), say.usd(j.cost_per_1000_usd)),
            latency(view, j.latency),
        ]
        for j in judges
    )
    yield from view.table(say.each("column", "judge answered cost cost_per_1000_answers latency"), rows)
    yield from (Text(text, "warning") for text in view.cautions("different_concurrency"))
    remarks = [say("cost.key"), *view.modelled()]
    if any(None in (judge.ledger.cost_usd, judge.cost_per_1000_usd) for judge in judges):
        remarks.append(say("cost.unknown_key"))
    if any(judge.provider == "local" for judge in judges):
        remarks.append(say("cost.local"))
    remarks += [say("cost.unsettled", j=judge) for judge in judges if judge.ledger.unsettled_usd]
    remarks += [say("cost.reused", e=entry) for entry in article.ledger if entry.paid_by != article.study]
    yield from notes([" ".join(remarks)])
    yield from view.picture("cost")
    yield from view.detail(
        "cost.tokens",
        say.each("column", "judge calls input_tokens cached cache_write output_tokens reasoning charged"),
        ([judge.name, *_tokens(say, judge.ledger)] for judge in judges),
    )
    title = "cost.repricings" if article.repricings else "cost.prices"
    yield from view.detail(title, say.each("column", "price_list judge price cost"), _prices(view), 3)


def _tokens(say: Words, found: Ledger) -> list[Entry]:
    def part(count: int | None) -> str:
        return say.count(count) if count else NOTHING

    return [
        *(say.count(found.calls), say.count(found.input_tokens)),
        *(part(found.cached_tokens), part(found.cache_write_tokens)),
        *(say.count(found.output_tokens), part(found.reasoning_tokens), say.usd(found.charged_usd)),
    ]


def _prices(view: View) -> Rows:
    say = view.say
    for judge in view.article.judges:
        yield [say("cost.study_prices"), judge.name, _price(say, judge.price), say.usd(judge.ledger.cost_usd)]
    for name, prices in view.article.repricings.items():
        for judge in view.article.judges:
            price = _price(say, prices.get(judge.name, judge.price))
            yield [name, judge.name, price, say.usd(judge.ledger.repriced_usd[name])]


def _price(say: Words, price: Mapping[str, Any] | None) -> str:
    if not price:
        return say("cost.no_price")
    return ", ".join(say(f"price.{part}", value=value) for part, value in price.items())
