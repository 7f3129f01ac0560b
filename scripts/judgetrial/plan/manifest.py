"""From a study to its manifest, its request files and the text of its cases."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

import msgspec

from judgetrial.common import limits
from judgetrial.common.errors import UserError, refuse, say
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Evaluation, Manifest, Record
from judgetrial.evidence.amendments import LabelsCorrected, append
from judgetrial.evidence.manifests import manifest_hash, read_manifest, write_manifest
from judgetrial.evidence.recorded import write_recorded
from judgetrial.inputs.cases.labels import adjudicate, read_adjudications
from judgetrial.inputs.cases.reader import TaskCases, build_task
from judgetrial.inputs.sources import Sources
from judgetrial.plan import freeze_check
from judgetrial.plan.builders import fingerprints
from judgetrial.plan.evaluations import plan_evaluations
from judgetrial.plan.giveaways import refuse_giveaways
from judgetrial.plan.judge_changes import log_change
from judgetrial.plan.looks import count_looks, frozen_trials
from judgetrial.plan.periods import leave_out_repeats
from judgetrial.plan.recorded_table import RecordedTable
from judgetrial.plan.related import check_control, reused_policy
from judgetrial.plan.scopes import add_evaluations, scope_changes
from judgetrial.providers.recorded import RecordedJudge
from judgetrial.study.ancestors import ancestors
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study

SaveRequest = Callable[[Evaluation, bytes], None]


class CaseText(Record):
    """The text of one case, by language, for the pages that show it. The manifest holds none."""

    id: str
    states: dict[str, dict[str, Any]]
    options: dict[str, dict[str, dict[str, str]]] = {}


def read_texts(path: Path) -> Iterator[CaseText]:
    """Read a study's `case-text.jsonl`."""
    with path.open("rb") as lines:
        yield from map(msgspec.json.Decoder(CaseText).decode, lines)


def write_plan(loaded: LoadedStudy, mirror: Path | None) -> Manifest:
    """Write the manifest, the requests and the case text, and return the manifest. A frozen study's is its lock.

    New settings of a judge that is still free to change are logged in the evidence.
    """
    layout = loaded.layout
    planner = _Planner(loaded, Sources(layout, mirror))
    with _request_files(loaded) as save_request:
        manifest = planner.make_manifest(save_request)
    _write_texts(layout, planner.tasks)
    for note in chain.from_iterable(task.notes for task in planner.tasks.values()):
        say(f"{layout.name}: warning: {note}")
    if planner.lock:
        for change in planner.scope_changes:
            append(layout, change)
        for judge in planner.changed_judges:
            log_change(layout, planner.lock, loaded.study, manifest, judge)
        shutil.copyfile(layout.lock, layout.manifest)
        was_amended = planner.scope_changes or planner.changed_judges
        return read_manifest(layout.lock, layout) if was_amended else planner.lock
    others = chain(frozen_trials(layout), _unfrozen_ancestors(loaded, mirror))
    manifest.earlier_looks = count_looks(manifest, others) or None
    manifest.builders = fingerprints(loaded.study) or None
    write_manifest(layout.manifest, manifest)
    return manifest


def _unfrozen_ancestors(loaded: LoadedStudy, mirror: Path | None) -> Iterator[Manifest]:
    """Plan the studies that this one extends and that have recorded answers alone, and so have no lock."""
    for ancestor in ancestors(loaded.study, loaded.layout):
        if ancestor.study.only_recorded and not ancestor.layout.lock.exists():
            # One that cannot be planned was never scored.
            with suppress(UserError):
                planner = _Planner(ancestor, Sources(ancestor.layout, mirror))
                yield planner.make_manifest(lambda evaluation, body: None)


def draft_manifest(study: Study, tasks: dict[str, TaskCases]) -> Manifest:
    """A manifest with a study's design and cases, and no sources or evaluations yet."""
    return Manifest(
        format=FORMAT,
        design=study.design(),
        sources=[],
        audit={name: task.audit for name, task in tasks.items()},
        shapes={name: task.shapes for name, task in tasks.items()},
        cases=[case.record for task in tasks.values() for case in task.cases],
        evaluations=[],
    )


def check_plan(loaded: LoadedStudy, mirror: Path | None) -> Manifest:
    """Build the manifest that the sources give now, and refuse it if it differs from the lock.

    Nothing is written or downloaded.
    """
    planner = _Planner(loaded, Sources(loaded.layout, mirror, read_only=True))
    manifest = planner.make_manifest(lambda evaluation, body: None)
    manifest.sha256 = manifest_hash(manifest)
    return manifest


def label_corrections(loaded: LoadedStudy, mirror: Path | None) -> LabelsCorrected | None:
    """The correction that would log the labels that were mended in a frozen study, or None if none was."""
    return _Planner(loaded, Sources(loaded.layout, mirror), correcting=True).correction


def write_requests(
    loaded: LoadedStudy, tasks: dict[str, TaskCases], requests: Iterable[tuple[Evaluation, bytes]]
) -> None:
    """Write the request files and the case text of a study whose manifest was made elsewhere."""
    with _request_files(loaded) as save_request:
        for evaluation, body in requests:
            save_request(evaluation, body)
    _write_texts(loaded.layout, tasks)


@contextmanager
def _request_files(loaded: LoadedStudy) -> Iterator[SaveRequest]:
    """Empty the folder of requests, and give a function that saves one request or recorded answer."""
    layout, study = loaded.layout, loaded.study
    shutil.rmtree(layout.requests, ignore_errors=True)
    layout.requests.mkdir(parents=True)
    for judge, stage, _ in study.response_shards():
        (layout.requests / judge / stage).mkdir(parents=True, exist_ok=True)
    recorded_answers: dict[bytes, None] = {}
    called = {name for name, judge in study.judges.items() if judge.makes_calls}

    def save_request(evaluation: Evaluation, body: bytes) -> None:
        if evaluation.judge in called:
            with open(layout.request(evaluation), "wb", buffering=0) as file:  # noqa: PTH123
                file.write(body)
        else:
            recorded_answers[body] = None

    yield save_request
    write_recorded(layout.recorded_answers, recorded_answers)


def _write_texts(layout: Layout, tasks: dict[str, TaskCases]) -> None:
    with layout.texts.open("wb") as lines:
        for task in tasks.values():
            for case in task.cases:
                lines.write(encode(CaseText(case.record.id, case.states, case.options)) + b"\n")


class _Planner:
    """Reads and checks a study's cases and recorded answers, and then plans its evaluations.

    The two are separate steps so that a mistake in the cases leaves the old request files in place.
    """

    def __init__(self, loaded: LoadedStudy, sources: Sources, *, correcting: bool = False) -> None:
        """Mended labels are refused, unless the planner is made for `correcting` them."""
        layout, study = loaded.layout, loaded.study
        self.loaded = loaded
        self.lock = read_manifest(layout.lock, layout) if layout.lock.exists() else None
        self.changed_judges: list[str] = []
        self.recut: set[str] = set()
        self.correction: LabelsCorrected | None = None
        self.scope_changes = scope_changes(layout, self.lock, study) if self.lock else []
        if self.lock:
            for change in self.scope_changes:
                change.apply(self.lock)
            freeze_check.refuse_clearing_cut_runs(layout, self.lock, study)
            self.changed_judges = freeze_check.refuse_changed_design(layout, self.lock, study, planning=True)
        sources.sealed = self.lock if layout.seal.exists() else None
        self.tasks = {name: build_task(name, task, study, sources) for name, task in study.all_tasks.items()}
        if study.follows:
            leave_out_repeats(loaded, self.tasks, self.lock)
        self._draft = self._checked_draft(sources)
        if self.correction and not correcting:
            freeze_check.refuse_unlogged_labels(layout, self.correction)
        questions = {name for task in study.all_tasks.values() for name in task.questions}
        self.recorded = {
            name: RecordedTable(name, cast(RecordedJudge, judge), questions, sources)
            for name, judge in study.judges.items()
            if not judge.makes_calls
        }
        self._draft.sources = list(sources.records.values())

    def _checked_draft(self, sources: Sources) -> Manifest:
        """A manifest with the design and the checked cases, and no sources or evaluations yet."""
        layout, study = self.loaded.layout, self.loaded.study
        draft = draft_manifest(study, self.tasks)
        if self.lock:
            same_sources = sources.records.keys() <= {source.sha256 for source in self.lock.sources}
            self.recut = freeze_check.keep_frozen_packets(self.lock, study, draft.cases, same_sources)
        _check_cases(layout, study, draft)
        if study.label_review and study.label_review.adjudications:
            adjudicate(draft, read_adjudications(study.label_review.adjudications, draft, sources))
        if self.lock:
            self.correction = freeze_check.corrected_labels(layout, self.lock, draft)
            draft.reused_policy = self.lock.reused_policy
        else:
            refuse_giveaways(layout, study, self.tasks)
            draft.reused_policy = reused_policy(self.loaded, draft)
        return draft

    def make_manifest(self, save_request: SaveRequest) -> Manifest:
        """Plan every evaluation and return the checked manifest. Requests are handed over one at a time."""
        layout, study, evaluations = self.loaded.layout, self.loaded.study, []
        sealed = self.lock if layout.seal.exists() else None
        sent = {each.id: each.request for each in sealed.evaluations} if sealed else {}
        for evaluation, body in plan_evaluations(study, self.tasks, self.recorded, self.lock):
            evaluations.append(evaluation)
            # A request file must never show other words than were sent.
            if not sealed or sent.get(evaluation.id) == evaluation.request:
                save_request(evaluation, body)
        for table in self.recorded.values():
            table.finish()
        _check_variants(study, evaluations)
        manifest = msgspec.structs.replace(self._draft, evaluations=evaluations)
        if self.lock:
            add_evaluations(self.lock, manifest, self.scope_changes)
            reworded = freeze_check.judges_to_replan(layout, self.lock, study, manifest, self.recut)
            self.changed_judges = list(dict.fromkeys([*self.changed_judges, *reworded]))
        if study.control:
            check_control(self.loaded, sealed or manifest)
        return manifest


def _check_cases(layout: Layout, study: Study, manifest: Manifest) -> None:
    """Refuse ids that repeat across tasks, families in both splits, and a study that is too large."""
    heading = layout.shown(layout.study_file)
    if len(manifest.case) < len(manifest.cases):
        repeated = [case for case, n in Counter(case.id for case in manifest.cases).items() if n > 1]
        remedy = "Give each task an `id` template of its own."
        refuse(f"{heading}: these ids are in several tasks:", repeated, remedy)
    splits = defaultdict(set)
    for case in manifest.cases:
        splits[case.family].add(case.split)
    leaking = [repr(family) for family, used in splits.items() if family and {"dev", "eval"} <= used]
    refuse(f"{heading}: these families are in both dev and eval:", leaking, "Move each family to one split.")
    rounds = len(study.judges) * (study.repeats + len(study.variants))
    size = (
        sum(manifest.audit[n].selected * len(study.conditions_of(t)) for n, t in study.all_tasks.items())
        * rounds
    )
    if size > limits.EVALUATIONS:
        raise UserError(
            f"{heading}: {size:,} evaluations are past the limit of {limits.EVALUATIONS:,}. Use `sample`."
        )


def _check_variants(study: Study, evaluations: Iterable[Evaluation]) -> None:
    """Refuse a variant that changes no request."""
    if idle := study.variants.keys() - {evaluation.variant for evaluation in evaluations}:
        raise UserError(f"variants.{min(idle)} changes no request of any judge. Mend it or remove it.")
