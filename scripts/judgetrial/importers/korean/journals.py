"""An experiment's attempts become journals, with upstream's times, so that every import gives the same bytes."""

from collections import defaultdict
from collections.abc import Iterator

from judgetrial.common.errors import brief, refuse
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.entries import AnyEntry, Decision, Intent, Opened, Outcome, Resolved
from judgetrial.evidence.history import MODEL
from judgetrial.evidence.status import replayed
from judgetrial.importers.korean.files import compact
from judgetrial.importers.korean.layouts import AGAIN, Attempt, Experiment
from judgetrial.importers.korean.locks import evaluation_of
from judgetrial.study.schema import Study


def write_journals(layout: Layout, study: Study, lock: Manifest, experiment: Experiment, file: str) -> None:
    """`file` names upstream's attempts in messages."""
    refuse(f"{file} does not fit upstream's index:", list(_misfits(experiment)), AGAIN)
    planned = {entry.eval_id: evaluation_of(entry) for entry in experiment.entries}
    series: dict[tuple[str, str], list[AnyEntry]] = defaultdict(list)
    for row in sorted(experiment.attempts, key=lambda row: (_start(row), row.attempt)):
        evaluation = planned[row.eval_id]
        judge, entries = study.judges[evaluation.judge], series[evaluation.judge, evaluation.stage]
        if not entries:
            price = judge.price.model_dump(exclude_none=True) if judge.price else None
            entries.append(Opened(FORMAT, _start(row), lock.sha256, price, judge.concurrency))
        entries += _call(row, evaluation.id)
        if (model := (row.raw_response or {}).get("model")) and not series[evaluation.judge, MODEL]:
            series[evaluation.judge, MODEL].append(Resolved(FORMAT, _start(row), str(model)))
    for ruling in experiment.adjudications:
        evaluation = planned[ruling.eval_id]
        series[evaluation.judge, evaluation.stage].append(
            Decision(
                FORMAT, ruling.created_at, evaluation.id, ruling.attempt, "accept", ruling.reason, "upstream"
            )
        )
    for (name, stage), entries in series.items():
        journal.write_file(layout, name, stage, entries)
    unread = [
        f"{e.judge}, case {brief(e.case)}, {e.condition}: {found.detail}"
        for e, found in replayed(layout, study, lock)
        if found.status != "ok"
    ]
    refuse(f"{file}: upstream answered every evaluation, but these have no valid reply:", unread, AGAIN)


def _misfits(experiment: Experiment) -> Iterator[str]:
    requests = {entry.eval_id: entry.request_hash for entry in experiment.entries}
    numbers = defaultdict(list)
    for row in experiment.attempts:
        numbers[row.eval_id].append(row.attempt)
        if row.eval_id not in requests:
            yield f"{brief(row.eval_id)} is not in the index"
        elif row.request_hash != requests[row.eval_id]:
            yield f"{brief(row.eval_id)} has another request hash"
        if row.manifest_hash != experiment.manifest_hash:
            yield f"{brief(row.eval_id)} has another manifest hash"
    for key in requests:
        if not (found := sorted(numbers[key])):
            yield f"{brief(key)} has no row"
        elif found != list(range(1, len(found) + 1)):
            yield f"{brief(key)} has the attempts {found}: one is missing or repeated"


def _start(row: Attempt) -> str:
    return row.started_at or row.recorded_at


def _call(row: Attempt, key: str) -> tuple[Intent, Outcome]:
    intent = Intent(FORMAT, _start(row), key, row.attempt, row.request_hash)
    outcome = Outcome(FORMAT, row.finished_at or row.recorded_at, key, row.attempt, row.latency_ms)
    if row.raw_response is not None:
        outcome.status, outcome.body = 200, compact(row.raw_response)
    else:
        # What upstream charged a failed call is its reservation.
        intent.reserved_usd = row.budget_charge_usd
        outcome.status, outcome.error = row.http_status, row.error_type or row.error
    return intent, outcome
