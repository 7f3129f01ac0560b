"""The answers of recorded judges, which the user already had: nothing is sent or journaled for them.

They are kept one to a line, after a header. The manifest names each by the SHA-256 of its line, so a line
that was edited or removed is noticed.
"""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import msgspec

from judgetrial.common.answers import ParsedReply
from judgetrial.common.errors import UserError
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.costs import Call, call_cost, total
from judgetrial.evidence.entries import Outcome
from judgetrial.evidence.lock import RESTORE
from judgetrial.evidence.responses import Response, answered_status, read_responses
from judgetrial.settings.judges import Price
from judgetrial.study.schema import Study

HEADER = encode({"format": 2})


def write_recorded(path: Path, answers: Iterable[bytes]) -> None:
    """Write each distinct encoded answer once. A study without recorded judges gets an empty file."""
    lines = list(dict.fromkeys(answers))
    write_whole(path, b"\n".join([HEADER, *lines, b""]) if lines else b"")


def collect_responses(
    layout: Layout, study: Study, manifest: Manifest, response_files: Iterable[Path | str]
) -> dict[str, Response]:
    """The responses in these files together with the recorded judges' answers, by evaluation id."""
    responses = {response.id: response for response in read_responses(response_files)}
    recorded_judges = {name for name, judge in study.judges.items() if not judge.makes_calls}
    if recorded_judges:
        answers, frozen = _read_answers(layout, manifest, recorded_judges), layout.lock.exists()
        # A judge's equal answers give equal responses, which share their parts.
        first: dict[str, dict[str, Response]] = {judge: {} for judge in recorded_judges}
        for evaluation in manifest.evaluations:
            if evaluation.judge not in recorded_judges:
                continue
            if same := first[evaluation.judge].get(evaluation.request):
                evaluation.request = same.request
                responses[evaluation.id] = msgspec.structs.replace(same, id=evaluation.id)
            else:
                price = study.judges[evaluation.judge].price
                response = _response(evaluation, answers.get(evaluation.request), price, frozen)
                responses[evaluation.id] = first[evaluation.judge][evaluation.request] = response
    return responses


def _read_answers(layout: Layout, manifest: Manifest, judges: Collection[str]) -> dict[str, ParsedReply]:
    """Recorded answers by their hash: from the evidence of a frozen study, and otherwise from the plan."""
    path = layout.frozen_recorded_answers if layout.lock.exists() else layout.recorded_answers
    if path.exists():
        lines = {sha256(line): line for line in path.read_bytes().split(b"\n")[1:-1]}
        needed = {evaluation.request for evaluation in manifest.evaluations if evaluation.judge in judges}
        if needed != lines.keys():
            remedy = RESTORE if layout.lock.exists() else "Delete results/ and run again."
            raise UserError(f"{layout.shown(path)} was edited or damaged. {remedy}")
    else:
        lines = {sha256(line): line for line in _journaled_answers(layout, judges)}
    decode = msgspec.json.Decoder(ParsedReply).decode
    return {answer_hash: decode(line) for answer_hash, line in lines.items()}


def _journaled_answers(layout: Layout, judges: Iterable[str]) -> Iterator[bytes]:
    """The answers in evidence of format 1, which kept them as outcomes in the journal."""
    for judge in judges:
        for path in sorted((layout.journals / judge).glob("[!.]*.jsonl")):
            for entry, _ in journal.read(layout, path):
                if isinstance(entry, Outcome):
                    yield entry.content()


def _response(
    evaluation: Evaluation, answer: ParsedReply | None, price: Price | None, frozen: bool
) -> Response:
    """The response of one recorded evaluation. It is `pending` if its answer is missing from the evidence."""
    if answer is None:
        return Response(evaluation.id, evaluation.request, "pending")
    # The call that once gave this answer, so that its tokens and cost reach the ledger.
    call = Call(answer.status, answer.usage, answer.cost_usd, billable=answer.billable)
    cost = call_cost(call, price)
    # Only evidence says what was charged, and a study has none until it is frozen.
    call.charged_usd = cost if frozen else None
    return Response(
        id=evaluation.id,
        request=evaluation.request,
        status=answered_status(answer.answers) if answer.status == "ok" else answer.status,
        detail=answer.detail,
        answers=answer.answers,
        ms=answer.ms,
        calls=[call],
        cost_usd=total([cost]),
    )
