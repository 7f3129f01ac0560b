"""What the page shows of an open case beside its text: labels, route, answers, requests and replies."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

import pandas as pd

from judgetrial.common.answers import Answer
from judgetrial.common.hashing import encode
from judgetrial.common.records import CaseRecord, Evaluation, Record
from judgetrial.evidence.responses import Response
from judgetrial.policies.frozen import Policy
from judgetrial.report.browser.chunks import ChunkStore
from judgetrial.report.browser.routes import ShownRoute, shown_routes
from judgetrial.scoring.results import Results
from judgetrial.scoring.windows import JoinedResponse, join_windows

# A window's number, the number of windows, and its first and last step.
_Window = tuple[int, int, int, int]


class _ShownEvaluation(Record):
    """What a judge answered to one request, or to all the windows of a long run."""

    judge: str
    run: tuple[str, str, int]
    """The condition, variant and repeat."""
    status: str
    answers: dict[str, Answer]
    detail: str = ""
    adjudicated: bool = False
    request: int | None = None
    """The request's number in its store."""
    reply: int | None = None
    """The raw reply's number in its store."""
    window: _Window | None = None
    deciding: dict[str, _Window] | None = None
    """For a long run, the window behind the answer to each question."""


class _ShownCase(Record):
    """One case. Most of its fields are those of `CaseRecord`."""

    gold: dict[str, str]
    evaluations: list[_ShownEvaluation]
    overruled: dict[str, str] = {}
    labels: dict[str, tuple[str, ...]] = {}
    checks: list[tuple[str, str]] = []
    ambiguous: bool = False
    read: str | None = None
    """The share of an agent run that its packet holds, if that is not all."""
    cascade: ShownRoute | None = None
    joined: list[_ShownEvaluation] = []
    """For a long run, each judge's answers over all its windows."""


class CaseWriter:
    """Writes cases into one store of the page, and their request files into another.

    `replies` gives the number of each evaluation's raw reply in its store.
    """

    def __init__(
        self, results: Results, cases: ChunkStore, requests: ChunkStore, replies: Mapping[str, int]
    ) -> None:
        self._results, self._cases, self._requests, self._replies = results, cases, requests, replies
        self._calling_judges = {name for name, judge in results.study.judges.items() if judge.makes_calls}
        self.lacking_requests = 0
        """How many request files were looked for in vain."""

    def write(self, routes: pd.DataFrame, policy: Policy | None) -> None:
        """Write every case, in the manifest's order. `routes` is what `case_routes` returns."""
        route_of = shown_routes(routes, policy)
        for case, evaluations in self._evaluations_by_case():
            shown = _ShownCase(
                gold=case.gold,
                evaluations=[self._with_exchange(each) for each in evaluations],
                overruled=case.overruled,
                labels=case.labels,
                checks=list(case.checks.items()),
                ambiguous=case.ambiguous,
                read=f"{1 - case.cut_share:.1%}" if case.cut_share else None,
                cascade=route_of.get(case.id),
            )
            if windows := [(each, self._results.responses[each.id]) for each in evaluations if each.window]:
                joined = join_windows(self._results.manifest, windows)
                shown.joined = [_shown(each, response) for each, response in joined]
            self._cases.add(encode(shown))

    def _evaluations_by_case(self) -> Iterator[tuple[CaseRecord, list[Evaluation]]]:
        """Give each case with the evaluations that were asked about it."""
        cases = self._results.manifest.cases
        position = {case.id: number for number, case in enumerate(cases)}
        asked = [evaluation for evaluation, _ in self._results.asked()]
        asked.sort(key=lambda evaluation: position[evaluation.case])
        counts = Counter(evaluation.case for evaluation in asked)
        in_order = iter(asked)
        for case in cases:
            yield case, list(islice(in_order, counts[case.id]))

    def _with_exchange(self, evaluation: Evaluation) -> _ShownEvaluation:
        """Store an evaluation's request, and return its answers with the numbers of the request and the reply."""
        shown = _shown(evaluation, self._results.responses[evaluation.id])
        if evaluation.judge in self._calling_judges:
            shown.reply = self._replies.get(evaluation.id)
            # A case's requests lie together, so its text is stored about once however many judges saw it.
            try:
                with open(self._results.loaded.layout.request(evaluation), "rb", buffering=0) as file:  # noqa: PTH123
                    shown.request = self._requests.add(file.read())
            except FileNotFoundError:
                self.lacking_requests += 1
        return shown


def _shown(evaluation: Evaluation, response: Response) -> _ShownEvaluation:
    shown = _ShownEvaluation(
        judge=evaluation.judge,
        run=(evaluation.condition, evaluation.variant, evaluation.repeat),
        status=response.status,
        answers=response.answers,
        detail=response.detail,
        adjudicated=response.adjudicated,
        window=_window(evaluation) if evaluation.window else None,
    )
    if isinstance(response, JoinedResponse):
        shown.deciding = {question: _window(each) for question, each in response.deciding.items()}
    return shown


def _window(evaluation: Evaluation) -> _Window:
    return evaluation.window, evaluation.windows, evaluation.first_step, evaluation.last_step
