"""The responses to a long run's windows, joined into one response about the run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from judgetrial.common.answers import OPEN, Answer
from judgetrial.common.records import Evaluation, Manifest, Record
from judgetrial.evidence.costs import total
from judgetrial.evidence.responses import Response, answered_status
from judgetrial.policies.windows import deciding_window, windows_differ

Answered = Iterable[tuple[Evaluation, Response]]


class JoinedResponse(Response):
    """What became of all the windows in which one judge read one run."""

    deciding: dict[str, Evaluation] = {}
    """By question, the window whose answer stands for the run."""
    differing: list[str] = []
    """The choice and rating questions that windows answered differently."""


class DecidingWindow(Record):
    """The window that gave a run's score for one question. A run that fits one request has no row."""

    judge: str
    case: str
    question: str
    condition: str
    variant: str
    repeat: int
    window: int
    """Counts from 1."""
    windows: int
    first_step: int
    last_step: int
    evaluation: str
    """Names the window's request file."""


def join_windows(manifest: Manifest, answered: Answered) -> Iterator[tuple[Evaluation, Response]]:
    """Give one evaluation and response for each run in place of its windows'. Others pass as they are."""
    waiting = defaultdict(list)
    for each, response in answered:
        if not each.window:
            yield each, response
            continue
        key = (each.judge, each.case, each.condition, each.variant, each.repeat)
        waiting[key].append((each, response))
        if len(waiting[key]) == each.windows:
            yield _join(manifest, waiting.pop(key))
    for unfinished in waiting.values():
        yield _join(manifest, unfinished)


def _join(manifest: Manifest, windows: list[tuple[Evaluation, Response]]) -> tuple[Evaluation, Response]:
    """Join one run's windows under the first one's id. It has no answer until every window is settled."""
    windows.sort(key=lambda pair: pair[0].window)
    first, responses = windows[0][0], [response for _, response in windows]
    costs = [each.cost_usd for each in responses if any(call.settled for call in each.calls)]
    times = [each.ms for each in responses if each.ms is not None]
    joined = JoinedResponse(
        id=first.id,
        request=first.request,
        status="pending",
        model=next((each.model for each in responses if each.model), None),
        ms=sum(times) if times else None,
        calls=[call for each in responses for call in each.calls],
        adjudicated=any(each.adjudicated for each in responses),
        cost_usd=total(costs) if costs else None,
        rescued=any(each.rescued for each in responses),
        set_aside=any(each.set_aside for each in responses),
    )
    if still_open := next((each for each in responses if each.status in OPEN), None):
        joined.status, joined.detail = still_open.status, still_open.detail
    elif len(windows) == first.windows:
        _add_answers(joined, manifest, windows)
    return replace(first, window=0), joined


def _add_answers(
    joined: JoinedResponse, manifest: Manifest, windows: list[tuple[Evaluation, Response]]
) -> None:
    """Give a run its answer to each question, and its status, from its settled windows."""
    for question, shape in manifest.shapes_of(windows[0][0].case).items():
        answers = [response.answers.get(question) or Answer(response.status) for _, response in windows]
        index = deciding_window(answers, shape)
        joined.answers[question] = replace(answers[index], rescued=any(each.rescued for each in answers))
        joined.deciding[question] = windows[index][0]
        if windows_differ(answers, shape):
            joined.differing.append(question)
    joined.status = answered_status(joined.answers)
    joined.detail = next((response.detail for _, response in windows if response.status != "ok"), "")


def deciding_windows(response: Response) -> Iterator[DecidingWindow]:
    """List the window behind each answer of a response, if it was joined from windows."""
    if isinstance(response, JoinedResponse):
        for question, window in response.deciding.items():
            yield DecidingWindow(
                judge=window.judge,
                case=window.case,
                question=question,
                condition=window.condition,
                variant=window.variant,
                repeat=window.repeat,
                window=window.window,
                windows=window.windows,
                first_step=window.first_step,
                last_step=window.last_step,
                evaluation=window.id,
            )
