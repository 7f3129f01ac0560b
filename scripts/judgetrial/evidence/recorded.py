"""The answers of recorded judges, which the user already had: nothing is sent or journaled for them.

They are kept one to a line, after a header. The manifest names each by the SHA-256 of its line, so a line
that was edited or removed is noticed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from judgetrial.common.answers import ParsedReply
from judgetrial.common.errors import RESTORE, UserError
from judgetrial.common.files import write_whole
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.layout import Layout
from judgetrial.common.records import Manifest
from judgetrial.evidence import journal
from judgetrial.evidence.costs import Call, call_cost, total
from judgetrial.evidence.entries import Outcome
from judgetrial.evidence.response_store import ResponseStore
from judgetrial.evidence.responses import Response, answered_status, read_responses
from judgetrial.settings.judges import Price
from judgetrial.study.schema import Study

HEADER = encode({"format": 2})
_decode_answer = msgspec.json.Decoder(ParsedReply).decode


def write_recorded(path: Path, answers: Iterable[bytes]) -> None:
    """Write each distinct encoded answer once. A study without recorded judges gets an empty file."""
    lines = list(dict.fromkeys(answers))
    write_whole(path, b"\n".join([HEADER, *lines, b""]) if lines else b"")


def collect_responses(
    layout: Layout, study: Study, manifest: Manifest, response_files: Iterable[Path | str]
) -> ResponseStore:
    """The responses in these files that answer the manifest's requests, with the recorded judges' answers."""
    responses = ResponseStore()
    recorded_judges = {name for name, judge in study.judges.items() if not judge.makes_calls}
    called = {each.id: each for each in manifest.evaluations if each.judge not in recorded_judges}
    for response in read_responses(response_files):
        if (evaluation := called.get(response.id)) and evaluation.request == response.request:
            responses.put([evaluation.id], response)
    if recorded_judges:
        answers, frozen = _read_answers(layout, manifest, recorded_judges), layout.lock.exists()
        for judge in sorted(recorded_judges):
            ids_by_answer = defaultdict(list)
            for evaluation in manifest.evaluations:
                if evaluation.judge == judge:
                    ids_by_answer[evaluation.request].append(evaluation.id)
            for answer_hash, ids in ids_by_answer.items():
                responses.put(ids, _response(answers.get(answer_hash), study.judges[judge].price, frozen))
    return responses


def _read_answers(layout: Layout, manifest: Manifest, judges: Collection[str]) -> dict[str, bytes]:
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
    return lines


def is_frozen_with_confidence(layout: Layout, question: str) -> bool:
    """Whether any of the frozen recorded answers to a question has a `confidence`."""
    if not layout.frozen_recorded_answers.exists():
        return False
    with layout.frozen_recorded_answers.open("rb") as lines:
        for line in lines:
            # A damaged line is reported when the answers are scored.
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                answer = _decode_answer(line).answers.get(question) if b'"confidence"' in line else None
                if answer and answer.confidence is not None:
                    return True
    return False


def _journaled_answers(layout: Layout, judges: Iterable[str]) -> Iterator[bytes]:
    """The answers in evidence of format 1, which kept them as outcomes in the journal."""
    for judge in judges:
        for path in layout.journal_files(judge):
            for entry, _ in journal.read(layout, path):
                if isinstance(entry, Outcome):
                    yield entry.content()


def _response(encoded: bytes | None, price: Price | None, frozen: bool) -> Response:
    """The response that a recorded answer stands for. It is `pending` if the answer is missing from the evidence."""
    if encoded is None:
        return Response(id="", request="", status="pending")
    answer = _decode_answer(encoded)
    # The call that once gave this answer, so that its tokens and cost reach the ledger.
    call = Call(answer.status, answer.usage, answer.cost_usd, billable=answer.billable)
    status = answered_status(answer.answers) if answer.status == "ok" else answer.status
    if status != "ok" and answer.billable and answer.usage is None and answer.cost_usd is None:
        # Like a live call that failed without showing its bill, it leaves the judge's total known.
        call.status = "uncertain"
    cost = call_cost(call, price)
    # Only evidence says what was charged, and a study has none until it is frozen.
    call.charged_usd = cost if frozen else None
    return Response(
        id="",
        request="",
        status=status,
        detail=answer.detail,
        answers=answer.answers,
        ms=answer.ms,
        calls=[call],
        cost_usd=total([cost]),
    )
