"""Calls and money over several studies. It needs no pandas, so the index page is written without it."""

from collections import defaultdict
from collections.abc import Iterable

from judgetrial.analysis.article import Article
from judgetrial.analysis.article.study import LedgerEntry, ProjectLedger
from judgetrial.common.records import FORMAT
from judgetrial.evidence.costs import total


def project_ledger(articles: Iterable[Article]) -> ProjectLedger:
    """Add up several studies, counting each call once.

    Reused calls count with the study that paid. If that one is not listed, with the study that reuses most.
    """
    kept_by_payer: dict[str, list[LedgerEntry]] = {}
    for article in articles:
        by_payer = defaultdict(list)
        for entry in article.ledger:
            by_payer[entry.paid_by].append(entry)
        for payer, entries in by_payer.items():
            if payer == article.study or _calls(entries) > _calls(kept_by_payer.get(payer, [])):
                kept_by_payer[payer] = entries
    kept = [entry for payer in sorted(kept_by_payer) for entry in kept_by_payer[payer]]
    costs = [entry.ledger.cost_usd for entry in kept]
    return ProjectLedger(FORMAT, kept, _calls(kept), total(costs), total(filter(None, costs)) or 0.0)


def _calls(entries: list[LedgerEntry]) -> int:
    return sum(entry.ledger.calls for entry in entries)
