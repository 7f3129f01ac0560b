"""What calls cost. Unknown is None, never zero."""

import math
from collections.abc import Iterable

from judgetrial.common.answers import UNANSWERED, Usage
from judgetrial.common.records import Record
from judgetrial.settings.judges import Price

_NO_BILL_SHOWN = UNANSWERED | {"uncertain", "submitted"}


class Call(Record):
    """The tokens and cost of one call, for the ledger and the budget."""

    status: str
    usage: Usage | None = None
    stated_usd: float | None = None
    """The provider's own figure."""
    charged_usd: float | None = None
    """At the prices of the day of the call."""
    reserved_usd: float = 0.0
    billable: bool = True
    batch: bool = False
    concurrency: int | None = None
    reused_from: str | None = None
    superseded: bool = False
    """Whether the judge had other settings then, so that the call counts only as spend."""

    @property
    def settled(self) -> bool:
        """Whether the call's bill can be told. If it gave no answer and no usage, only its reservation is known."""
        return self.usage is not None or self.status not in _NO_BILL_SHOWN


def token_cost(usage: Usage | None, price: Price | None, *, batch: bool = False) -> float | None:
    """The cost of these tokens in USD, or None if the usage, or the price of its tier, is not known."""
    if usage is None or price is None or (usage.output is None and price.output):
        return None
    multiple = (price.tiers or {}).get(usage.tier) if usage.tier else 1
    if multiple is None:
        return None
    cached_price = price.input if price.cached is None else price.cached
    cache_write_price = price.input if price.cache_write is None else price.cache_write
    input_cost = (usage.input - usage.cached - usage.cache_write) * price.input
    input_cost += usage.cached * cached_price + usage.cache_write * cache_write_price
    output_cost = (usage.output or 0) * (price.output or 0)
    if price.long and usage.input > price.long.above:
        input_cost *= price.long.input
        output_cost *= price.long.output
    # Prices are per million tokens, and a batch costs half.
    return multiple * (input_cost + output_cost) / (2e6 if batch else 1e6)


def worst_cost(usage: Usage, price: Price | None, *, batch: bool = False) -> float:
    """The most that these tokens can cost in USD: as if every input token were of the dearest kind and tier."""
    if price is None:
        return 0.0
    dearest = Usage(usage.input, usage.output)
    if (price.cache_write or 0) > max(price.input, price.cached or 0):
        dearest.cache_write = usage.input
    elif (price.cached or 0) > price.input:
        dearest.cached = usage.input
    multiple = max(1, *price.tiers.values()) if price.tiers else 1
    return multiple * (token_cost(dearest, price, batch=batch) or 0.0)


def call_cost(call: Call, price: Price | None) -> float | None:
    """The cost of one call in USD: the provider's own figure, or else its tokens at `price`."""
    if call.stated_usd is not None:
        return call.stated_usd
    if call.usage is None and not call.billable:
        return 0.0
    return token_cost(call.usage, price, batch=call.batch)


def budget_charge(call: Call, price: Price | None) -> float:
    """What one call counts against the budget.

    That is its cost at the old or the current price, whichever is more, or its reservation if the cost is
    unknown. A reused answer is free.
    """
    if call.reused_from:
        return 0.0
    known = [cost for cost in (call_cost(call, price), call.charged_usd) if cost is not None]
    return max(known, default=call.reserved_usd)


def total(costs: Iterable[float | None]) -> float | None:
    """Add up costs. The sum is None if any of them is unknown."""
    listed = list(costs)
    return None if None in listed else round(math.fsum(filter(None, listed)), 12)
