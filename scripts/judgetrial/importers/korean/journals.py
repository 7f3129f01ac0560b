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
from judgetrial.importers.korean.files import FETCH_AGAIN, upstream_json
from judgetrial.importers.korean.locks import evaluation_of
from judgetrial.importers.korean.records import Adjudication, Experiment, UpstreamAttempt
from judgetrial.study.schema import Study


def write_journals(
    layout: Layout, study: Study, lock: Manifest, experiment: Experiment, attempts_name: str
) -> None:
    """Write upstream's attempts and adjudications as journals, and check that they answer every evaluation.

    `attempts_name` is what messages call the file of attempts.
    """
    refuse(f"{attempts_name} does not fit upstream's index:", list(_mismatches(experiment)), FETCH_AGAIN)
    for (judge, stage), entries in _journal_entries(study, lock, experiment).items():
        journal.write_file(layout, judge, stage, entries)
    unanswered = [
        f"{evaluation.judge}, case {brief(evaluation.case)}, {evaluation.condition}: {response.detail}"
        for evaluation, response in replayed(layout, study, lock)
        if response.status != "ok"
    ]
    heading = f"{attempts_name}: upstream answered every evaluation, but these have no valid reply:"
    refuse(heading, unanswered, FETCH_AGAIN)


def _mismatches(experiment: Experiment) -> Iterator[str]:
    """Describe each attempt that the index did not plan, and each planned one that is missing or repeated."""
    request_hashes = {entry.eval_id: entry.request_hash for entry in experiment.entries}
    attempt_numbers = defaultdict(list)
    for row in experiment.attempts:
        attempt_numbers[row.eval_id].append(row.attempt)
        if row.eval_id not in request_hashes:
            yield f"{brief(row.eval_id)} is not in the index"
        elif row.request_hash != request_hashes[row.eval_id]:
            yield f"{brief(row.eval_id)} has another request hash"
        if row.manifest_hash != experiment.manifest_hash:
            yield f"{brief(row.eval_id)} has another manifest hash"
    for eval_id in request_hashes:
        numbers = sorted(attempt_numbers[eval_id])
        if not numbers:
            yield f"{brief(eval_id)} has no row"
        elif numbers != list(range(1, len(numbers) + 1)):
            yield f"{brief(eval_id)} has the attempts {numbers}: one is missing or repeated"


def _journal_entries(
    study: Study, lock: Manifest, experiment: Experiment
) -> dict[tuple[str, str], list[AnyEntry]]:
    """Make the entries of each judge's and stage's journal, in the order in which upstream made its calls."""
    planned = {entry.eval_id: evaluation_of(entry) for entry in experiment.entries}
    journals: dict[tuple[str, str], list[AnyEntry]] = defaultdict(list)
    for row in sorted(experiment.attempts, key=lambda row: (_start_time(row), row.attempt)):
        evaluation, started = planned[row.eval_id], _start_time(row)
        judge, entries = study.judges[evaluation.judge], journals[evaluation.judge, evaluation.stage]
        if not entries:
            price = judge.price.model_dump(exclude_none=True) if judge.price else None
            entries.append(
                Opened(FORMAT, started, manifest=lock.sha256, price=price, concurrency=judge.concurrency)
            )
        entries += _intent_and_outcome(row, evaluation.id)
        model = (row.raw_response or {}).get("model")
        if model and not journals[evaluation.judge, MODEL]:
            journals[evaluation.judge, MODEL].append(Resolved(FORMAT, started, model=str(model)))
    for ruling in experiment.adjudications:
        evaluation = planned[ruling.eval_id]
        journals[evaluation.judge, evaluation.stage].append(_acceptance(ruling, evaluation.id))
    return journals


def _start_time(row: UpstreamAttempt) -> str:
    return row.started_at or row.recorded_at


def _intent_and_outcome(row: UpstreamAttempt, evaluation_id: str) -> tuple[Intent, Outcome]:
    """Turn one of upstream's attempts into the two journal entries of a call."""
    intent = Intent(FORMAT, _start_time(row), id=evaluation_id, attempt=row.attempt, request=row.request_hash)
    finished = row.finished_at or row.recorded_at
    outcome = Outcome(FORMAT, finished, id=evaluation_id, attempt=row.attempt, ms=row.latency_ms)
    if row.raw_response is not None:
        outcome.status, outcome.body = 200, upstream_json(row.raw_response)
    else:
        # What upstream charged a failed call is its reservation.
        intent.reserved_usd = row.budget_charge_usd
        outcome.status, outcome.error = row.http_status, row.error_type or row.error
    return intent, outcome


def _acceptance(ruling: Adjudication, evaluation_id: str) -> Decision:
    """Turn one of upstream's adjudications into the decision that accepts the reply."""
    return Decision(
        FORMAT,
        ruling.created_at,
        id=evaluation_id,
        attempt=ruling.attempt,
        action="accept",
        reason=ruling.reason,
        by="upstream",
    )
