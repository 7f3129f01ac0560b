"""What each evaluation and each call took: time, tokens and money."""

from collections.abc import Iterator
from functools import partial

import pandas as pd
import pyarrow as pa

from judgetrial.common.frames import join_tables
from judgetrial.common.records import Record
from judgetrial.evidence.costs import Call, call_cost, token_cost
from judgetrial.scoring.outcomes import Batch, Outcome
from judgetrial.settings.judges import Price
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import CASCADE

# The calls table has a column of this prefix for each of the study's `repricings`.
REPRICED = "repriced "


class EvaluationRow(Record, kw_only=True):
    """One evaluation, over all its attempts."""

    evaluation: str = ""
    judge: str = ""
    case: str = ""
    task: str = ""
    condition: str = ""
    variant: str = ""
    repeat: int
    stage: str = ""
    status: str
    calls: int
    model: str | None
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    adjudicated: bool
    written: str | None
    """The text that a model wrote, where it holds the answers and nothing else."""
    replayed: bool = False
    """Whether a cascade took a recorded answer that a baseline has too, where its call and cost are counted."""


class CallRow(Record, kw_only=True):
    """One attempt. Its token counts are missing where the reply showed no usage."""

    judge: str = ""
    stage: str = ""
    paid_by: str
    """The study that made the call: this one, or one whose answer it reuses."""
    settled: bool
    """False for a call that gave no answer and no usage, so that only its reservation stands for it."""
    billable: bool
    concurrency: int | None
    cost_usd: float | None
    """At the study file's prices."""
    charged_usd: float | None
    """At the prices of the day of the call."""
    reserved_usd: float
    input_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None


class _Repriced(Record):
    cost_usd: float | None


class UsageTables:
    """Gathers what a study's evaluations and calls took, a batch at a time."""

    def __init__(self, loaded: LoadedStudy) -> None:
        self._name, self._study = loaded.layout.name, loaded.study
        self._evaluations: list[pa.Table] = []
        self._calls: list[pa.Table] = []

    def add(self, batch: Batch) -> None:
        """Sum up the next evaluations."""
        self._evaluations.append(batch.table(EvaluationRow, self._evaluation_rows))
        calls = batch.table(CallRow, self._call_rows)
        for name, prices in self._study.repricings.items():
            costs = batch.table(_Repriced, partial(self._repriced_rows, prices))["cost_usd"]
            calls = calls.append_column(REPRICED + name, costs)
        self._calls.append(calls)

    def finish(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Hand over the evaluations, and the calls with their cost under each of the study's price lists."""
        return join_tables(EvaluationRow, self._evaluations), join_tables(CallRow, self._calls)

    def _is_replay(self, outcome: Outcome) -> bool:
        """Say whether a cascade took a recorded answer that a baseline has too."""
        study = self._study
        if outcome.variant != CASCADE or study.judges[outcome.judge].makes_calls:
            return False
        return outcome.judge in study.stage_judges.get(str(study.all_tasks[outcome.task].stage), ())

    def _counted_calls(self, outcome: Outcome) -> list[Call]:
        return [] if self._is_replay(outcome) else outcome.response.calls

    def _evaluation_rows(self, outcome: Outcome) -> Iterator[EvaluationRow]:
        response, calls, replayed = outcome.response, self._counted_calls(outcome), self._is_replay(outcome)
        usages = [call.usage for call in calls if call.usage]
        outputs = [usage.output for usage in usages if usage.output is not None]
        yield EvaluationRow(
            repeat=outcome.repeat,
            status=response.status,
            calls=len(calls),
            model=response.model,
            latency_ms=response.ms,
            input_tokens=sum([usage.input for usage in usages]) if usages else None,
            output_tokens=sum(outputs) if outputs else None,
            cost_usd=0.0 if replayed else response.cost_usd,
            adjudicated=response.adjudicated,
            written=response.written,
            replayed=replayed,
        )

    def _call_rows(self, outcome: Outcome) -> Iterator[CallRow]:
        for call in self._counted_calls(outcome):
            row = CallRow(
                paid_by=call.reused_from or self._name,
                settled=call.settled,
                billable=call.billable,
                concurrency=call.concurrency,
                cost_usd=call_cost(call, self._study.judges[outcome.judge].price),
                charged_usd=call.charged_usd,
                reserved_usd=call.reserved_usd,
            )
            if usage := call.usage:
                row.input_tokens, row.output_tokens = usage.input, usage.output
                row.cached_tokens, row.cache_write_tokens = usage.cached, usage.cache_write
                row.reasoning_tokens = usage.reasoning
            yield row

    def _repriced_rows(self, prices: dict[str, Price], outcome: Outcome) -> Iterator[_Repriced]:
        for call in self._counted_calls(outcome):
            yield _Repriced(token_cost(call.usage, prices.get(outcome.judge), batch=call.batch))
