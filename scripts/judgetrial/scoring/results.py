"""A study's plan together with its responses, checked against each other: all that scoring starts from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from judgetrial.common.draws import Draw
from judgetrial.common.errors import brief, refuse
from judgetrial.common.records import Evaluation, Manifest
from judgetrial.evidence.manifests import read_manifest
from judgetrial.evidence.recorded import collect_responses
from judgetrial.evidence.response_store import ResponseStore
from judgetrial.evidence.responses import Response
from judgetrial.evidence.seal import check_seal
from judgetrial.inputs.cases.labels import add_later_labels
from judgetrial.inputs.sources import Sources
from judgetrial.plan.freeze_check import refuse_changed_design
from judgetrial.scoring.draws import draw_and_read
from judgetrial.scoring.later_labels import other_cases
from judgetrial.scoring.swaps import map_swaps_back
from judgetrial.scoring.windows import join_windows
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


@dataclass
class Results:
    """A study, its manifest with every label that has arrived, and a response to each evaluation."""

    loaded: LoadedStudy
    manifest: Manifest
    responses: ResponseStore
    sources: Sources
    later_labelled: list[int]
    """How many cases each of the study's `later_labels` labelled."""
    draw: Draw | None = None
    """The cases that were drawn for labelling. Their labels are in the manifest."""
    not_escalated: list[tuple[Evaluation, Response]] | None = None
    """A recorded strong judge's answers that the cascade did not call for, once they have been told apart."""

    @property
    def study(self) -> Study:
        return self.loaded.study

    def answered(self) -> Iterator[tuple[Evaluation, Response]]:
        """What `asked` gives, with the windows of each long run joined into one evaluation and response."""
        return join_windows(self.manifest, self.asked())

    def called(self) -> Iterator[tuple[Evaluation, Response]]:
        """Each evaluation of a judge that makes calls, with its response."""
        judges = {name for name, judge in self.study.judges.items() if judge.makes_calls}
        return ((each, self.responses[each.id]) for each in self.manifest.evaluations if each.judge in judges)

    def asked(self) -> Iterator[tuple[Evaluation, Response]]:
        """Each evaluation with its response, without the escalations that the cascade did not call for."""
        for evaluation in self.manifest.evaluations:
            response = self.responses[evaluation.id]
            if response.status != "skipped":
                yield evaluation, response


def load_results(
    loaded: LoadedStudy,
    plan: Manifest | Path | str,
    response_files: Iterable[Path | str],
    mirror: Path | None = None,
    *,
    read_only: bool = False,
) -> Results:
    """Read a study's responses, and refuse if they do not answer its plan: the manifest, or its file."""
    layout = loaded.layout
    check_seal(layout)
    manifest = plan if isinstance(plan, Manifest) else read_manifest(Path(plan), layout)
    refuse_changed_design(layout, manifest, loaded.study)
    responses = collect_responses(layout, loaded.study, manifest, response_files)
    lacking = [
        f"{each.judge}, case {brief(each.case)} ({each.id})"
        for each in manifest.evaluations
        if each.id not in responses
    ]
    refuse(
        f"{layout.shown(layout.results / 'responses')} has no response to these requests:",
        lacking,
        "Delete that folder, which costs nothing, and run again.",
    )
    map_swaps_back(loaded.study, manifest, responses)
    sources = Sources(layout, mirror, read_only=read_only)
    manifest, later_labelled = with_later_labels(loaded.study, manifest, sources)
    if drawn := draw_and_read(loaded.study, manifest, sources, responses):
        return Results(loaded, drawn.manifest, responses, sources, later_labelled, drawn.draw)
    return Results(loaded, manifest, responses, sources, later_labelled)


def with_later_labels(study: Study, manifest: Manifest, sources: Sources) -> tuple[Manifest, list[int]]:
    """A copy of the manifest with the labels that came after the calls, and how many cases each file labelled."""
    if not study.later_labels:
        return manifest, []
    labelled = msgspec.structs.replace(manifest, cases=[msgspec.structs.replace(c) for c in manifest.cases])
    return labelled, [
        add_later_labels(labels, labelled, sources, other_cases(labels, study, manifest, sources))
        for labels in study.later_labels
    ]
