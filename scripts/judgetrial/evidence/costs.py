"""What calls cost. Unknown is None, never zero."""

import math
from collections.abc import Iterable

from judgetrial.common.answers import UNANSWERED, Usage
from judgetrial.common.records import Record
from judgetrial.settings.judges import Price

_NO_BILL_SHOWN = UNANSWERED | {"uncertain", "submitted"}


class Call(Record):
    """One attempt, as the ledger sees it."""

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

    @property
    def settled(self) -> bool:
        """False for a call that gave no answer and no usage, so that only its reservation stands for it."""
        return self.usage is not None or self.status not in _NO_BILL_SHOWN


def token_cost(usage: Usage | None, price: Price | None, *, batch: bool = False) -> float | None:
    if usage is None or price is None or (usage.output is None and price.output):
        return None
    cached, written = (price.input if rate is None else rate for rate in (price.cached, price.cache_write))
    read = (usage.input - usage.cached - usage.cache_write) * price.input
    read += usage.cached * cached + usage.cache_write * written
    wrote = (usage.output or 0) * (price.output or 0)
    if price.long and usage.input > price.long.above:
        read, wrote = read * price.long.input, wrote * price.long.output
    return (read + wrote) / (2e6 if batch else 1e6)


def worst_cost(usage: Usage, price: Price | None, *, batch: bool = False) -> float:
    """As if every input token were of the dearest kind."""
    kinds = (
        usage,
        Usage(usage.input, usage.output, usage.input),
        Usage(usage.input, usage.output, 0, usage.input),
    )
    return max(token_cost(kind, price, batch=batch) or 0.0 for kind in kinds)


def call_cost(call: Call, price: Price | None) -> float | None:
    if call.stated_usd is not None:
        return call.stated_usd
    if call.usage is None and not call.billable:
        return 0.0
    return token_cost(call.usage, price, batch=call.batch)


def budget_charge(call: Call, price: Price | None) -> float:
    """What the ceiling counts: the dearer of then and now, or the reservation where the bill is unknown."""
    if call.reused_from:
        return 0.0
    known = [cost for cost in (call_cost(call, price), call.charged_usd) if cost is not None]
    return max(known, default=call.reserved_usd)


def total(costs: Iterable[float | None]) -> float | None:
    listed = list(costs)
    return None if None in listed else round(math.fsum(cost or 0 for cost in listed), 12)
