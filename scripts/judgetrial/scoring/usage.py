"""What each evaluation and each call took: time, tokens and money."""

from collections.abc import Iterator

import pandas as pd
from msgspec.structs import replace

from judgetrial.common.frames import to_frame
from judgetrial.common.records import Evaluation, Record
from judgetrial.evidence.costs import call_cost, token_cost
from judgetrial.evidence.responses import Response
from judgetrial.scoring.results import Results
from judgetrial.study.schema import CASCADE

# The calls table has a column of this prefix for each of the study's `repricings`.
REPRICED = "repriced "


class EvaluationRow(Record):
    """One evaluation, over all its attempts."""

    evaluation: str
    judge: str
    case: str
    task: str
    condition: str
    variant: str
    repeat: int
    stage: str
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


class CallRow(Record):
    """One attempt. Its token counts are missing where the reply showed no usage."""

    judge: str
    stage: str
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


def _counted_once(results: Results) -> Iterator[tuple[Evaluation, Response, bool]]:
    """Each evaluation, its response, and whether it only replays a recorded answer. A replay has no calls."""
    cascaded = {each.judge for each in results.manifest.evaluations if each.variant == CASCADE}
    recorded = {name for name, judge in results.study.judges.items() if not judge.makes_calls} & cascaded
    in_baselines = {
        (each.judge, each.case, each.condition)
        for each in results.manifest.evaluations
        if each.judge in recorded and not each.variant and not each.repeat
    }
    for each, response in results.answered():
        replayed = each.variant == CASCADE and (each.judge, each.case, each.condition) in in_baselines
        yield each, replace(response, calls=[], cost_usd=0.0) if replayed else response, replayed


def evaluation_rows(results: Results) -> Iterator[EvaluationRow]:
    """Sum up each evaluation's attempts."""
    manifest = results.manifest
    for evaluation, response, replayed in _counted_once(results):
        usages = [call.usage for call in response.calls if call.usage]
        outputs = [usage.output for usage in usages if usage.output is not None]
        yield EvaluationRow(
            evaluation=evaluation.id,
            judge=evaluation.judge,
            case=evaluation.case,
            task=manifest.case[evaluation.case].task,
            condition=evaluation.condition,
            variant=evaluation.variant,
            repeat=evaluation.repeat,
            stage=evaluation.stage,
            status=response.status,
            calls=len(response.calls),
            model=response.model,
            latency_ms=response.ms,
            input_tokens=sum(usage.input for usage in usages) if usages else None,
            output_tokens=sum(outputs) if outputs else None,
            cost_usd=response.cost_usd,
            adjudicated=response.adjudicated,
            written=response.written,
            replayed=replayed,
        )


def calls_frame(results: Results) -> pd.DataFrame:
    """A row for each attempt, with its cost under each of the study's price lists."""
    frame = to_frame(CallRow, _calls(results))
    for name, prices in results.study.repricings.items():
        costs = [
            token_cost(call.usage, prices.get(evaluation.judge), batch=call.batch)
            for evaluation, response, _ in _counted_once(results)
            for call in response.calls
        ]
        frame[REPRICED + name] = pd.Series(costs, dtype=float)
    return frame


def _calls(results: Results) -> Iterator[CallRow]:
    prices = {name: judge.price for name, judge in results.study.judges.items()}
    for evaluation, response, _ in _counted_once(results):
        for call in response.calls:
            row = CallRow(
                judge=evaluation.judge,
                stage=evaluation.stage,
                paid_by=call.reused_from or results.loaded.layout.name,
                settled=call.settled,
                billable=call.billable,
                concurrency=call.concurrency,
                cost_usd=call_cost(call, prices[evaluation.judge]),
                charged_usd=call.charged_usd,
                reserved_usd=call.reserved_usd,
            )
            if usage := call.usage:
                row.input_tokens, row.output_tokens = usage.input, usage.output
                row.cached_tokens, row.cache_write_tokens = usage.cached, usage.cache_write
                row.reasoning_tokens = usage.reasoning
            yield row
