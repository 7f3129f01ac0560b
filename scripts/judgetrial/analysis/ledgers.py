"""Calls, tokens and money, by judge and over several studies."""

import math
from collections.abc import Iterable, Sequence

from judgetrial.analysis.article import Article, Ledger, LedgerEntry, ProjectLedger
from judgetrial.analysis.measures import grouped, tidy
from judgetrial.common.records import FORMAT
from judgetrial.evidence.costs import Call, call_cost, token_cost, total
from judgetrial.study.schema import Study


def ledger(study: Study, judge: str, calls: Sequence[Call]) -> Ledger:
    settled = [call for call in calls if call.settled]
    used = [call.usage for call in calls if call.usage]
    # A sum over only some replies would pass for the whole.
    whole = all(call.usage or not call.billable for call in settled)

    def tokens(part: str) -> int | None:
        values = [getattr(usage, part) for usage in used]
        return sum(values) if whole and None not in values else None

    def repriced(name: str) -> float | None:
        price = study.repricings[name].get(judge)
        return (
            total(token_cost(c.usage, price, batch=c.batch) for c in settled if c.billable) if price else cost
        )

    cost = total(call_cost(call, study.judges[judge].price) for call in settled)
    return Ledger(
        len(calls),
        *(tokens("input"), tokens("cached"), tokens("cache_write"), tokens("output"), tokens("reasoning")),
        cost,
        total(call.charged_usd for call in settled),
        tidy(math.fsum(call.reserved_usd for call in calls if call.billable and not call.settled)),
        {name: repriced(name) for name in study.repricings},
    )


def entries(study: Study, name: str, calls: dict[str, list[Call]]) -> list[LedgerEntry]:
    return [
        LedgerEntry(payer, judge, ledger(study, judge, part))
        for judge, own in calls.items()
        for payer, part in grouped(own, lambda call: call.reused_from or name).items()
    ]


def project_ledger(articles: Iterable[Article]) -> ProjectLedger:
    """Reused calls count with the study that paid. If that one is not listed, with the study that reuses most."""
    payers: dict[str, list[LedgerEntry]] = {}
    for article in articles:
        for payer, part in grouped(article.ledger, lambda entry: entry.paid_by).items():
            if payer == article.study or _calls(part) > _calls(payers.get(payer, [])):
                payers[payer] = part
    kept = [entry for payer in sorted(payers) for entry in payers[payer]]
    costs = [entry.ledger.cost_usd for entry in kept]
    return ProjectLedger(FORMAT, kept, _calls(kept), total(costs), tidy(math.fsum(filter(None, costs))))


def _calls(part: list[LedgerEntry]) -> int:
    return sum(entry.ledger.calls for entry in part)
