"""Evaluations grouped by outcome, so that what many of them have in common is scored once.

A table of recorded verdicts has a handful of outcomes, however many rows it has.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

import msgspec
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from judgetrial.common.frames import BATCH_ROWS, Row, to_table
from judgetrial.common.hashing import encode
from judgetrial.common.records import Evaluation, Manifest, Shape
from judgetrial.evidence.responses import Response
from judgetrial.scoring.windows import Answered

_nulls = lru_cache(maxsize=16)(pa.nulls)


class Outcome(msgspec.Struct, frozen=True, gc=False):
    """All that decides how an evaluation is scored. It leaves out which evaluation and case this is."""

    judge: str
    task: str
    stage: str
    condition: str
    variant: str
    repeat: int
    split: str
    was_cut: bool
    """Whether the case is a run of which its packet shows only a part."""
    gold: dict[str, str]
    shapes: dict[str, Shape]
    response: Response


def _outcome(manifest: Manifest, evaluation: Evaluation, response: Response) -> Outcome:
    case = manifest.case[evaluation.case]
    return Outcome(
        judge=evaluation.judge,
        task=case.task,
        stage=evaluation.stage,
        condition=evaluation.condition,
        variant=evaluation.variant,
        repeat=evaluation.repeat,
        split=case.split,
        was_cut=bool(case.unread),
        gold=case.gold,
        shapes=manifest.shapes_of(case.id),
        response=response,
    )


class Batch:
    """Some evaluations in order, each with its outcome, from which their rows in the scored tables are made."""

    def __init__(self, manifest: Manifest, answered: Answered) -> None:
        self.outcomes: list[Outcome] = []
        numbers: dict[Hashable, int] = {}
        outcome_numbers, ids, case_ids, families = [], [], [], []
        cases = manifest.case
        for each, response in answered:
            case = cases[each.case]
            asked = (each.judge, case.task, each.stage, each.condition, each.variant, each.repeat, case.split)
            # The store gives evaluations with one recorded answer the same object. The outcome keeps it
            # alive, so no other response can have its address.
            key = (asked, case.unread, encode((case.gold, case.labels)), id(response))
            if (number := numbers.get(key)) is None:
                number = numbers[key] = len(self.outcomes)
                self.outcomes.append(_outcome(manifest, each, response))
            outcome_numbers.append(number)
            ids.append(each.id)
            case_ids.append(case.id)
            families.append(case.family)
        self._outcome_numbers = np.array(outcome_numbers, dtype=np.intp)
        own = {"evaluation": ids, "case": case_ids, "family": families}
        self._columns = {name: pa.array(values, pa.large_string()) for name, values in own.items()}
        for name in ("judge", "task", "stage", "condition", "variant", "split"):
            values = pa.array([getattr(outcome, name) for outcome in self.outcomes], pa.large_string())
            self._columns[name] = values.take(self._outcome_numbers)

    def __len__(self) -> int:
        return len(self._outcome_numbers)

    def table(self, row_type: type[Row], rows_of: Callable[[Outcome], Iterable[Row]]) -> pa.Table:
        """Give each evaluation the rows that `rows_of` makes of its outcome.

        The fields that say what was asked are filled in here: `evaluation`, `case`, `family`, `judge`, `task`,
        `stage`, `condition`, `variant` and `split`.
        """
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

        distinct = to_table(row_type, counted_rows(), without=self._columns)
        by_outcome = np.array(counts, dtype=np.intp)
        by_evaluation = by_outcome[self._outcome_numbers]
        owners = np.repeat(np.arange(len(self)), by_evaluation)
        # How far each evaluation's rows lie from those of its outcome.
        shift = by_outcome.cumsum()[self._outcome_numbers] - by_evaluation.cumsum()
        positions = pa.array(np.arange(len(owners)) + shift[owners])
        table = pa.table([_take(column, positions) for column in distinct.columns], schema=distinct.schema)
        # Tables with one row for each evaluation share these columns, which are their largest.
        one_each = bool((by_outcome == 1).all())
        for position, name in enumerate(row_type.__struct_fields__):
            if (column := self._columns.get(name)) is not None:
                table = table.add_column(position, name, column if one_each else column.take(owners))
        return table, owners


def _take(column: pa.ChunkedArray, positions: pa.Array) -> pa.ChunkedArray | pa.Array:
    """Pick a column's values at these positions. Many columns are wholly empty, and those share one array."""
    if column.null_count == len(column):
        return _nulls(len(positions), column.type)
    return column.take(positions)


def batches(manifest: Manifest, answered: Answered) -> Iterator[Batch]:
    """Cut evaluations into one or more batches, so that few responses are in memory at once."""
    remaining = iter(answered)
    while True:
        yield (batch := Batch(manifest, islice(remaining, BATCH_ROWS)))
        if len(batch) < BATCH_ROWS:
            return
