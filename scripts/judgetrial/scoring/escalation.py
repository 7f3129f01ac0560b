"""Which of the strong judge's planned evaluations the cascade calls for."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from judgetrial.common.grouping import grouped
from judgetrial.common.records import Manifest
from judgetrial.evidence.history import History
from judgetrial.evidence.recorded import collect_responses
from judgetrial.evidence.responses import Response, response
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import cascade_cases, route_cases, routed_questions
from judgetrial.scoring.cases import cases_frame
from judgetrial.scoring.decisions import decisions_frame
from judgetrial.scoring.windows import Answered
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import CASCADE, Study


class Escalator:
    """Routes a study's cases from the cheap judge's answers, again and again as the strong judge's come in."""

    def __init__(
        self, study: Study, manifest: Manifest, policy: Policy | None, responses: Mapping[str, Response]
    ) -> None:
        self.study, self.manifest, self.policy = study, manifest, policy
        self.cases = cases_frame(study, manifest)
        first = ((e, responses[e.id]) for e in manifest.evaluations if e.stage == CASCADE)
        self.first = decisions_frame(study, manifest, first)

    def escalated(self, strong_answers: Answered) -> list[str] | None:
        """The cases that go to the strong judge so far. None until the cheap judge has seen every case."""
        study = self.study
        decisions = pd.concat([self.first, decisions_frame(study, self.manifest, strong_answers)])
        cases = cascade_cases(study, routed_questions(study, self.manifest.shapes), self.cases, decisions)
        if self.policy is None or not (cases["first_settled"] | cases["check_failed"]).all():
            return None
        routed = route_cases(self.policy, cases, study.seed)
        return routed["case"][routed["asks_strong"]].tolist()


class Escalations:
    """Tells a calling job which of the strong judge's evaluations to send, given its journal so far."""

    def __init__(
        self,
        loaded: LoadedStudy,
        manifest: Manifest,
        policy: Policy | None,
        earlier_response_files: Iterable[Path | str],
    ) -> None:
        responses = collect_responses(loaded.layout, loaded.study, manifest, earlier_response_files)
        self.escalator = Escalator(loaded.study, manifest, policy, responses)

    def __call__(self, history: History) -> dict[str, None] | None:
        """The evaluations' ids in order. None until the cheap judge has seen every case."""
        cases = self.escalator.escalated(
            (history.evaluations[key], response(history, key)) for key in list(history.attempts)
        )
        if cases is None:
            return None
        by_case = grouped(history.evaluations.values(), lambda evaluation: evaluation.case)
        return dict.fromkeys(evaluation.id for case in cases for evaluation in by_case.get(case, ()))
