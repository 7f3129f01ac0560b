"""Evaluations grouped by outcome, so that what many of them have in common is scored once.

A table of recorded verdicts has a handful of outcomes, however many rows it has.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgetrial.common.frames import BATCH_ROWS, Row, to_table
from judgetrial.common.hashing import encode
from judgetrial.common.records import Manifest, Shape
from judgetrial.evidence.responses import Response
from judgetrial.scoring.windows import Answered


class Outcome(NamedTuple):
    """All that decides how an evaluation is scored. It leaves out which evaluation and case this is."""

    judge: str
    stage: str
    condition: str
    variant: str
    repeat: int
    task: str
    split: str
    was_cut: bool
    """Whether the case is a run of which its packet shows only a part."""
    gold: dict[str, str]
    shapes: dict[str, Shape]
    response: Response


class Batch:
    """Some evaluations in order, each with its outcome."""

    def __init__(self, manifest: Manifest, answered: Answered) -> None:
        self.outcomes: list[Outcome] = []
        numbers: dict[Hashable, int] = {}
        outcome_numbers, ids, case_ids, families = [], [], [], []
        cases = manifest.case
        for each, response in answered:
            case = cases[each.case]
            asked = (each.judge, each.stage, each.condition, each.variant, each.repeat)
            known = (case.task, case.split, bool(case.unread))
            # The outcome keeps its response alive, so no other object can have that address.
            key = (asked, known, encode((case.gold, case.labels)), id(response))
            if (number := numbers.get(key)) is None:
                number = numbers[key] = len(self.outcomes)
                self.outcomes.append(
                    Outcome(*asked, *known, case.gold, manifest.shapes_of(case.id), response)
                )
            outcome_numbers.append(number)
            ids.append(each.id)
            case_ids.append(case.id)
            families.append(case.family)
        self._outcome_numbers = np.array(outcome_numbers, dtype=np.intp)
        own = {"evaluation": ids, "case": case_ids, "family": families}
        self._own_columns = {name: pa.array(values, pa.large_string()) for name, values in own.items()}

    def __len__(self) -> int:
        return len(self._outcome_numbers)

    def table(self, row_type: type[Row], rows_of: Callable[[Outcome], Iterable[Row]]) -> pa.Table:
        """Give each evaluation its outcome's rows, with its own `evaluation`, `case` and `family` filled in."""
        return self.table_and_owners(row_type, rows_of)[0]

    def table_and_owners(
        self, row_type: type[Row], rows_of: Callable[[Outcome], Iterable[Row]]
    ) -> tuple[pa.Table, NDArray[np.intp]]:
        """Return what `table` does and, for each row, the position of its evaluation in this batch."""
        counts: list[int] = []

        def counted_rows() -> Iterator[Row]:
            for outcome in self.outcomes:
                rows = list(rows_of(outcome))
                counts.append(len(rows))
                yield from rows

        distinct = to_table(row_type, counted_rows())
        by_outcome = np.array(counts, dtype=np.intp)
        by_evaluation = by_outcome[self._outcome_numbers]
        owners = np.repeat(np.arange(len(by_evaluation)), by_evaluation)
        shift = by_outcome.cumsum()[self._outcome_numbers] - by_evaluation.cumsum()
        table = distinct.take(np.arange(len(owners)) + shift[owners])
        # With a row for each evaluation, the tables share these columns, which are their largest.
        one_each = bool((by_outcome == 1).all())
        for position, name in enumerate(table.column_names):
            if (own := self._own_columns.get(name)) is not None:
                table = table.set_column(position, name, own if one_each else own.take(owners))
        return table, owners


def batches(manifest: Manifest, answered: Answered) -> Iterator[Batch]:
    """Cut evaluations into one or more batches, so that few responses are in memory at once."""
    remaining = iter(answered)
    while True:
        yield (batch := Batch(manifest, islice(remaining, BATCH_ROWS)))
        if len(batch) < BATCH_ROWS:
            return
