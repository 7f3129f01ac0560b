"""Calls, tokens and money, by judge."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgetrial.analysis.article.study import Ledger, LedgerEntry
from judgetrial.analysis.measures import tidy, total_of_all
from judgetrial.scoring.usage import REPRICED
from judgetrial.stats.intervals import Floats, Mask
from judgetrial.study.schema import Study


def ledger(study: Study, judge: str, calls: pd.DataFrame, **shared: str) -> Ledger:
    """Add up one judge's calls. `shared` narrows them to those with a value in a column, as in `stage="1"`."""
    own = np.all([calls[column] == value for column, value in {"judge": judge, **shared}.items()], axis=0)
    settled, billable = own & calls["settled"].to_numpy(), own & calls["billable"].to_numpy()
    has_usage = own & calls["input_tokens"].notna().to_numpy()
    # A sum over only some replies would pass for the whole.
    usage_is_complete = has_usage[settled & billable].all()

    def numbers(column: str, among: Mask) -> Floats:
        return calls[column].to_numpy(float, na_value=np.nan)[among]

    def tokens(column: str) -> int | None:
        total = numbers(column, has_usage).sum()
        return int(total) if usage_is_complete and not np.isnan(total) else None

    cost = total_of_all(numbers("cost_usd", settled))
    return Ledger(
        calls=int(own.sum()),
        input_tokens=tokens("input_tokens"),
        cached_tokens=tokens("cached_tokens"),
        cache_write_tokens=tokens("cache_write_tokens"),
        output_tokens=tokens("output_tokens"),
        reasoning_tokens=tokens("reasoning_tokens"),
        cost_usd=cost,
        charged_usd=total_of_all(numbers("charged_usd", settled)),
        unsettled_usd=tidy(math.fsum(numbers("reserved_usd", billable & ~settled))),
        repriced_usd={
            name: total_of_all(numbers(REPRICED + name, settled & billable)) if judge in prices else cost
            for name, prices in study.repricings.items()
        },
    )


def ledger_entries(study: Study, calls: pd.DataFrame) -> Iterator[LedgerEntry]:
    """A ledger for each judge and each study that paid for some of its calls."""
    for judge in study.judges:
        for payer in calls["paid_by"][calls["judge"] == judge].unique():
            yield LedgerEntry(payer, judge, ledger(study, judge, calls, paid_by=payer))
