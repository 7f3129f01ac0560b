"""A study's plan together with its responses, checked against each other."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from judgetrial.common.errors import brief, refuse
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence.lock import read_manifest
from judgetrial.evidence.recorded import collect_responses
from judgetrial.evidence.responses import Response
from judgetrial.evidence.seal import check_seal
from judgetrial.inputs.cases.labels import add_later_labels
from judgetrial.inputs.sources import Sources
from judgetrial.plan.freeze_check import refuse_changed_design
from judgetrial.scoring.scores import Score, score_evaluation
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


@dataclass
class Results:
    loaded: LoadedStudy
    manifest: Manifest
    responses: dict[str, Response]
    sources: Sources
    later_labelled: list[int] = field(default_factory=list)

    @property
    def study(self) -> Study:
        return self.loaded.study

    def evaluations(self) -> Iterator[tuple[Evaluation, Response]]:
        """All but the escalations that the cascade did not call for."""
        pairs = ((evaluation, self.responses[evaluation.id]) for evaluation in self.manifest.evaluations)
        return (pair for pair in pairs if pair[1].status != "skipped")

    def each_score(self) -> Iterator[Score]:
        for evaluation, found in self.evaluations():
            yield from score_evaluation(self.manifest, evaluation, found)


def load_results(
    loaded: LoadedStudy, plan: Path | str, response_files: Iterable[Path | str], mirror: Path | None = None
) -> Results:
    """`plan` is the lock or the manifest."""
    layout = loaded.layout
    check_seal(layout)
    manifest = read_manifest(Path(plan), layout)
    refuse_changed_design(layout, manifest, loaded.study)
    planned, responses = {e.id: e for e in manifest.evaluations}, {}
    for found in collect_responses(layout, loaded.study, manifest, response_files).values():
        if (evaluation := planned.get(found.id)) and evaluation.request == found.request:
            # One copy of each string, which is a sixth of a large study's memory.
            found.id, found.request, found.status = (
                evaluation.id,
                evaluation.request,
                sys.intern(found.status),
            )
            responses[found.id] = found
    lacking = [
        f"{e.judge}, case {brief(e.case)} ({e.id})" for e in manifest.evaluations if e.id not in responses
    ]
    folder = layout.shown(layout.results / "responses")
    refuse(
        f"{folder} has no response to these requests:",
        lacking,
        "Delete that folder, which costs nothing, and run again.",
    )
    sources = Sources(layout, mirror)
    later = [add_later_labels(labels, manifest, sources) for labels in loaded.study.later_labels]
    return Results(loaded, manifest, responses, sources, later)
