"""Response files: a line for every planned evaluation, written from the journal."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import msgspec

from judgetrial.common.answers import OPEN, Answer
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.common.records import Record
from judgetrial.evidence.costs import Call, call_cost, total
from judgetrial.evidence.history import History
from judgetrial.evidence.journal import LineReader, Place


class Response(Record):
    """What became of one evaluation: its status, its answers and the calls that it took."""

    id: str
    request: str
    status: str
    detail: str = ""
    answers: dict[str, Answer] = {}
    written: str | None = None
    model: str | None = None
    ms: float | None = None
    calls: list[Call] = []
    adjudicated: bool = False
    cost_usd: float | None = None
    """Of the calls whose bill is shown, at the study file's price."""
    rescued: bool = False
    """Whether the answers were read only later, from a reply that gave none when it came."""
    set_aside: bool = False
    """Whether a run went on without this evaluation's answer, even if it has one now."""


def response(history: History, evaluation_id: str) -> Response:
    """Sum up one evaluation from its attempts: its status, answers, calls and cost."""
    status, detail = history.standing(evaluation_id)
    attempts = history.attempts.get(evaluation_id, ())
    calls = [*history.superseded.get(evaluation_id, ()), *map(history.call, attempts)]
    result = Response(evaluation_id, history.evaluations[evaluation_id].request, status, detail, calls=calls)
    result.set_aside = evaluation_id in history.set_aside
    if costs := [call_cost(call, history.judge.price) for call in calls if call.settled]:
        result.cost_usd = total(costs)
    attempt = history.last_attempt(evaluation_id)
    if attempt and attempt.reply and status not in OPEN:
        result.model = attempt.reply.model
        result.adjudicated = attempt.decision is not None
        result.ms = attempt.ms
        if status == "ok":
            result.answers = history.answers(evaluation_id)
            result.written = attempt.reply.written
            result.rescued = attempt.mended or (attempt.reply.rescued and attempt.format == 1)
            result.status = answered_status(result.answers)
    return result


def answered_status(answers: dict[str, Answer]) -> str:
    """The status of a reply that was read: `ok` if any question has an answer, and otherwise the first failure."""
    statuses = [answer.status for answer in answers.values()]
    return "ok" if "ok" in statuses else next(iter(statuses), "invalid")


def write_responses(path: Path, responses: Iterable[tuple[Response, Place | None]]) -> None:
    """Write a response file. Each line ends with `outcome`: the journal's line with the raw reply, or null."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as lines, closing(LineReader()) as journal:
        for each, place in responses:
            outcome = journal.line(place) if place else b"null"
            lines.write(b'%b,"outcome":%b}\n' % (encode(each)[:-1], outcome))


def read_responses(paths: Iterable[Path | str]) -> Iterator[Response]:
    """Read the responses in these response files, in order."""
    decode = msgspec.json.Decoder(Response).decode
    for path in paths:
        with Path(path).open("rb") as lines:
            try:
                yield from map(decode, lines)
            except msgspec.DecodeError:
                raise UserError(
                    f"{path} is damaged. Delete it, which costs nothing, and run again."
                ) from None
