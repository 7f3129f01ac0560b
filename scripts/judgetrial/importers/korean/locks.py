"""An experiment's index becomes a lock."""

from collections import Counter, defaultdict
from typing import Any

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.hashing import digest
from judgetrial.common.records import FORMAT, CaseRecord, Evaluation, Manifest, Shape, evaluation_id
from judgetrial.importers.korean.layouts import AGAIN, Entry, Experiment, Files
from judgetrial.importers.korean.rebuild import Wording, read_cases, rebuild_requests
from judgetrial.inputs.cases.reader import TaskCases
from judgetrial.inputs.sources import Sources
from judgetrial.study.schema import Restore, Study

# Upstream asks one question, under this name.
QUESTION = "answer"
NOUL_LABELS = {"1": "yes", "0": "no"}


def pins(restore: Restore) -> dict[str, Any]:
    """What decides an import. The files' addresses do not."""
    files = {role: file.sha256 for role, file in restore.files.items()}
    return {"layout": restore.layout, "manifest_hash": restore.manifest_hash, "files": files}


def evaluation_of(entry: Entry) -> Evaluation:
    number = entry.variant.removeprefix("repeat")
    variant, repeat = ("", int(number)) if number.isdecimal() else (entry.variant, 0)
    key = evaluation_id(entry.role, entry.case_id, entry.condition, variant, repeat)
    return Evaluation(
        key,
        entry.role,
        entry.case_id,
        str(entry.stage),
        entry.request_hash,
        0,
        entry.condition,
        variant,
        repeat,
    )


def make_lock(study: Study, experiment: Experiment, files: Files, sources: Sources) -> Manifest:
    assert study.restore
    _check_index(study, experiment, files["index"].name)
    evaluations = [evaluation_of(entry) for entry in experiment.entries]
    entries: dict[str, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in experiment.entries:
        entries[entry.task][entry.case_id].append(entry)
    public, tasks = {}, {}
    for name in (name for name in study.all_tasks if name in entries):
        if study.all_tasks[name].has_cases:
            public[name] = read_cases(study, name, entries[name], experiment.excluded(name), sources)
            tasks[name] = [case.record for case in public[name].cases], public[name].shapes
        else:
            tasks[name] = _without_text(entries[name])
    wording: Wording = {
        name: {e.condition: e.instructions for e in experiment.entries if e.task == name and e.instructions}
        for name in public
    }
    for evaluation, body in rebuild_requests(study, public, wording, evaluations):
        evaluation.bytes = len(body)
    manifest = Manifest(
        FORMAT,
        {"restore": pins(study.restore), "instructions": wording},
        [*(file.record for file in files.values()), *sources.records.values()],
        {name: task.audit for name, task in public.items()},
        {name: shapes for name, (_, shapes) in tasks.items()},
        [case for cases, _ in tasks.values() for case in cases],
        evaluations,
    )
    mislabelled = [e.eval_id for e in experiment.entries if manifest.case[e.case_id].gold != _gold(e)]
    refuse(f"{files['index'].name}: these gold labels are not the source's:", mislabelled, AGAIN)
    manifest.restored = _facts(study.restore, experiment, public)
    return manifest


def _check_index(study: Study, experiment: Experiment, index: str) -> None:
    assert study.restore
    if experiment.manifest_hash != study.restore.manifest_hash:
        raise UserError(
            f"{index} is of the manifest {experiment.manifest_hash}, not {study.restore.manifest_hash}. {AGAIN}"
        )
    strangers = (
        f"{e.role}, stage {e.stage}, {e.task}, {e.condition}"
        for e in experiment.entries
        if e.role not in study.stage_judges.get(str(e.stage), ())
        or e.task not in study.all_tasks
        or e.condition not in study.conditions_of(study.all_tasks[e.task])
    )
    refuse(
        f"{index} has evaluations whose judge, stage, task or condition the study file lacks:",
        list(dict.fromkeys(strangers)),
        "Add them under upstream's names.",
    )
    counted = Counter(entry.eval_id for entry in experiment.entries)
    refuse(f"{index} lists these twice:", [brief(key) for key, n in counted.items() if n > 1], AGAIN)


def _gold(entry: Entry) -> dict[str, str]:
    return {QUESTION: NOUL_LABELS.get(entry.gold, entry.gold) if entry.kind == "noul" else entry.gold}


def _without_text(entries: dict[str, list[Entry]]) -> tuple[list[CaseRecord], dict[str, Shape]]:
    """Cases that only the index describes. Their requests' hashes stand for their text."""
    cases, shape = [], None
    for case, own in entries.items():
        first = min(own, key=lambda entry: entry.variant)
        labels = first.option_ids or tuple(NOUL_LABELS.values())
        shape = shape or Shape(first.kind, labels)
        cases.append(
            CaseRecord(
                case,
                first.task,
                digest([entry.request_hash for entry in own]),
                _gold(first),
                family=first.pair_id or "",
                groups={"category": first.category} if first.category else {},
                labels={} if labels == shape.labels else {QUESTION: labels},
            )
        )
    assert shape
    return cases, {QUESTION: shape}


def _facts(restore: Restore, experiment: Experiment, public: dict[str, TaskCases]) -> dict[str, Any]:
    lost = Counter(entry.task for entry in experiment.entries if entry.task not in public)
    unpinned = [file.url.rpartition("/")[2] for file in restore.files.values() if not file.sha256]
    facts: dict[str, Any] = {
        "upstream manifest": experiment.manifest_hash,
        "files with their published SHA-256": len(restore.files) - len(unpinned),
        "files that have no published SHA-256": ", ".join(unpinned) or "none",
        "evaluations": len(experiment.entries),
        "attempts": len(experiment.attempts),
        "attempts without a reply": sum(row.raw_response is None for row in experiment.attempts),
        "adjudications": len(experiment.adjudications),
        "requests rebuilt with upstream's hash": len(experiment.entries) - lost.total(),
        "requests that cannot be rebuilt, as their text is not published as data": (
            ", ".join(f"{n:,} of {task}" for task, n in lost.items()) or "none"
        ),
    }
    if review := experiment.review:
        facts["inputs reviewed by"] = f"{review.reviewer}, {review.reviewed_at[:10]}"
    return facts
