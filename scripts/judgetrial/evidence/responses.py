"""Response files: a line for every planned evaluation, written from the journal."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from judgetrial.common.answers import OPEN, Answer
from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode
from judgetrial.common.records import Record
from judgetrial.evidence.costs import Call, call_cost, total
from judgetrial.evidence.history import History
from judgetrial.evidence.journal import Place


class Response(Record):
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


def response(history: History, key: str) -> Response:
    status, detail = history.standing(key)
    calls = [history.call(attempt) for _, attempt in sorted(history.attempts.get(key, {}).items())]
    found = Response(key, history.evaluations[key].request, status, detail, calls=calls)
    if costs := [call_cost(call, history.judge.price) for call in calls if call.settled]:
        found.cost_usd = total(costs)
    _, attempt = history.last(key)
    if attempt and (reading := attempt.reading) and status not in OPEN:
        found.model, found.adjudicated = reading.model, attempt.decision is not None
        found.ms = attempt.ms
        if status == "ok":
            found.answers, found.written = history.answers(key), reading.written
            found.status = answered_status(found.answers)
    return found


def answered_status(answers: dict[str, Answer]) -> str:
    """The status of a reply that was read: `ok` if any question has an answer, and otherwise the first failure."""
    statuses = [answer.status for answer in answers.values()]
    return "ok" if "ok" in statuses else next(iter(statuses), "invalid")


def write_responses(path: Path, responses: Iterable[tuple[Response, Place | None]]) -> None:
    """Each line ends with `outcome`: the journal's last line for it, with the raw reply, as it stands there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as lines:
        for found, place in responses:
            lines.write(b'%b,"outcome":%b}\n' % (encode(found)[:-1], place.line() if place else b"null"))


def read_responses(paths: Iterable[Path | str]) -> Iterator[Response]:
    decode = msgspec.json.Decoder(Response).decode
    for path in paths:
        with Path(path).open("rb") as lines:
            try:
                yield from map(decode, lines)
            except msgspec.DecodeError:
                raise UserError(
                    f"{path} is damaged. Delete it, which costs nothing, and run again."
                ) from None
