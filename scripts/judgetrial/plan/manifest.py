"""From a study to its manifest, its request files and the text of its cases."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from judgetrial.common import limits
from judgetrial.common.errors import UserError, refuse
from judgetrial.common.hashing import encode
from judgetrial.common.layout import Layout
from judgetrial.common.records import FORMAT, Evaluation, Manifest, Record
from judgetrial.evidence.lock import read_manifest, write_manifest
from judgetrial.evidence.recorded import write_recorded
from judgetrial.inputs.cases.labels import adjudicate, read_adjudications
from judgetrial.inputs.cases.reader import TaskCases, build_task
from judgetrial.inputs.sources import Sources
from judgetrial.plan.evaluations import plan_evaluations
from judgetrial.plan.freeze_check import refuse_changed_cases, refuse_changed_design, refuse_changed_requests
from judgetrial.plan.recorded_table import RecordedTable
from judgetrial.plan.related import check_control, reused_policy
from judgetrial.settings.judges import RecordedJudge
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


class CaseText(Record):
    """What the manifest leaves out, for the pages and packets that show cases."""

    id: str
    states: dict[str, dict[str, Any]]
    options: dict[str, dict[str, dict[str, str]]] = {}


def read_texts(path: Path) -> Iterator[CaseText]:
    with path.open("rb") as lines:
        yield from map(msgspec.json.Decoder(CaseText).decode, lines)


def write_plan(loaded: LoadedStudy, mirror: Path | None) -> None:
    """Write the manifest, the requests and the case text. A frozen study's manifest is its lock."""
    layout = loaded.layout
    manifest, tasks, requests = plan(loaded, mirror)
    write_requests(loaded, tasks, requests)
    if layout.lock.exists():
        shutil.copyfile(layout.lock, layout.manifest)
    else:
        write_manifest(layout.manifest, manifest)


def write_requests(
    loaded: LoadedStudy, tasks: dict[str, TaskCases], requests: Iterable[tuple[Evaluation, bytes]]
) -> None:
    """The request files, and the text of the cases."""
    layout = loaded.layout
    shutil.rmtree(layout.requests, ignore_errors=True)
    layout.requests.mkdir(parents=True)
    for judge, stage, _ in loaded.study.response_shards():
        (layout.requests / judge / stage).mkdir(parents=True, exist_ok=True)
    recorded_answers = []
    for evaluation, body in requests:
        if loaded.study.judges[evaluation.judge].makes_calls:
            with open(layout.request(evaluation), "wb", buffering=0) as file:  # noqa: PTH123
                file.write(body)
        else:
            recorded_answers.append(body)
    write_recorded(layout.recorded_answers, recorded_answers)
    with layout.texts.open("wb") as lines:
        for case in (case for task in tasks.values() for case in task.cases):
            lines.write(encode(CaseText(case.record.id, case.states, case.options)) + b"\n")


def plan(
    loaded: LoadedStudy, mirror: Path | None
) -> tuple[Manifest, dict[str, TaskCases], Iterator[tuple[Evaluation, bytes]]]:
    """The manifest is whole, and checked against the lock, once the requests have been iterated."""
    layout, study = loaded.layout, loaded.study
    lock = read_manifest(layout.lock, layout) if layout.lock.exists() else None
    if lock:
        refuse_changed_design(layout, lock, study)
    sources = Sources(layout, mirror)
    tasks = {name: build_task(name, task, study, sources) for name, task in study.all_tasks.items()}
    manifest = Manifest(
        FORMAT,
        study.design(),
        [],
        {name: task.audit for name, task in tasks.items()},
        {name: task.shapes for name, task in tasks.items()},
        [case.record for task in tasks.values() for case in task.cases],
        [],
    )
    _check_cases(layout, study, manifest)
    if study.label_review and study.label_review.adjudications:
        adjudicate(manifest, read_adjudications(study.label_review.adjudications, manifest, sources))
    if lock:
        refuse_changed_cases(layout, lock, manifest)
    else:
        manifest.reused_policy = reused_policy(loaded, manifest)
    questions = {name for task in study.all_tasks.values() for name in task.questions}
    recorded = {
        name: RecordedTable(name, judge, questions, sources)
        for name, judge in study.judges.items()
        if isinstance(judge, RecordedJudge)
    }
    manifest.sources = list(sources.records.values())

    def requests() -> Iterator[tuple[Evaluation, bytes]]:
        for evaluation, body in plan_evaluations(study, tasks, recorded):
            manifest.evaluations.append(evaluation)
            yield evaluation, body
        for table in recorded.values():
            table.finish()
        _check_variants(study, manifest.evaluations)
        if lock:
            refuse_changed_requests(layout, lock, manifest)
        if study.control:
            check_control(loaded, manifest)

    return manifest, tasks, requests()


def _check_cases(layout: Layout, study: Study, manifest: Manifest) -> None:
    heading = layout.shown(layout.study_file)
    repeated = [case for case, n in Counter(case.id for case in manifest.cases).items() if n > 1]
    refuse(
        f"{heading}: these ids are in several tasks:", repeated, "Give each task an `id` template of its own."
    )
    splits = defaultdict(set)
    for case in manifest.cases:
        splits[case.family].add(case.split)
    leaking = [repr(family) for family, found in splits.items() if family and {"dev", "eval"} <= found]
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
    if idle := study.variants.keys() - {evaluation.variant for evaluation in evaluations}:
        raise UserError(f"variants.{min(idle)} changes no request of any judge. Mend it or remove it.")
