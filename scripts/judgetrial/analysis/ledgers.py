"""Calls, tokens and money, by judge."""

import math
from collections.abc import Iterator

import pandas as pd

from judgetrial.analysis.article.study import Ledger, LedgerEntry
from judgetrial.analysis.measures import tidy, total_of_all
from judgetrial.scoring.usage import REPRICED
from judgetrial.study.schema import Study


def ledger(study: Study, judge: str, calls: pd.DataFrame) -> Ledger:
    """Add up some of one judge's calls."""
    settled, billable, has_usage = calls["settled"], calls["billable"], calls["input_tokens"].notna()
    # A sum over only some replies would pass for the whole.
    usage_is_complete = has_usage[settled & billable].all()

    def tokens(column: str) -> int | None:
        values = calls[column][has_usage]
        return int(values.sum()) if usage_is_complete and values.notna().all() else None

    cost = total_of_all(calls["cost_usd"][settled])
    return Ledger(
        calls=len(calls),
        input_tokens=tokens("input_tokens"),
        cached_tokens=tokens("cached_tokens"),
        cache_write_tokens=tokens("cache_write_tokens"),
        output_tokens=tokens("output_tokens"),
        reasoning_tokens=tokens("reasoning_tokens"),
        cost_usd=cost,
        charged_usd=total_of_all(calls["charged_usd"][settled]),
        unsettled_usd=tidy(math.fsum(calls["reserved_usd"][billable & ~settled])),
        repriced_usd={
            name: total_of_all(calls[REPRICED + name][settled & billable]) if judge in prices else cost
            for name, prices in study.repricings.items()
        },
    )


def ledger_entries(study: Study, calls: pd.DataFrame) -> Iterator[LedgerEntry]:
    """A ledger for each judge and each study that paid for some of its calls."""
    for judge in study.judges:
        for payer, own in calls[calls["judge"] == judge].groupby("paid_by", sort=False):
            yield LedgerEntry(str(payer), judge, ledger(study, judge, own))
