"""Which of the strong judge's planned evaluations the cascade calls for."""

from collections.abc import Mapping

from judgetrial.cascade.routing import route_all
from judgetrial.cascade.units import by_case, cascade_cases, cascade_shapes, make_units, said
from judgetrial.common.records import Manifest
from judgetrial.evidence.history import History
from judgetrial.evidence.responses import Response, response
from judgetrial.policy import Policy
from judgetrial.study.schema import Study


class Escalations:
    def __init__(
        self, study: Study, manifest: Manifest, policy: Policy | None, first: Mapping[str, Response]
    ) -> None:
        assert study.cascade
        self.policy, self.seed, self.shapes = policy, study.seed, cascade_shapes(study, manifest)
        answers = by_case(study, manifest, first, study.cascade.first)
        self.units = make_units(cascade_cases(study, manifest), self.shapes, answers, {}, study)

    def __call__(self, history: History) -> dict[str, None] | None:
        """The evaluations in order. None until the cheap judge has seen every case."""
        if self.policy is None or any(unit.first is None and not unit.check_failed for unit in self.units):
            return None
        keys = {evaluation.case: key for key, evaluation in history.evaluations.items()}
        for unit in self.units:
            if unit.then is None and (key := keys.get(unit.case.id, "")) in history.attempts:
                unit.then = said(response(history, key), self.shapes)
        called = (
            row.unit.case.id for row in route_all(self.policy, self.units, self.seed) if row.asks_strong
        )
        return dict.fromkeys(keys[case] for case in called if case in keys)
