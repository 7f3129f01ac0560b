"""An experiment's index becomes a lock."""

from collections import Counter, defaultdict
from typing import Any

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.hashing import digest
from judgetrial.common.records import FORMAT, CaseRecord, Evaluation, Manifest, Shape, evaluation_id
from judgetrial.importers.korean.files import FETCH_AGAIN, FilesByRole
from judgetrial.importers.korean.rebuild import Instructions, read_drawn_cases, rebuild_requests
from judgetrial.importers.korean.records import Experiment, IndexEntry
from judgetrial.inputs.cases.reader import TaskCases
from judgetrial.inputs.sources import Sources
from judgetrial.settings.restore import Restore
from judgetrial.study.schema import Study

# Upstream asks one question, under this name.
QUESTION = "answer"
NOUL_LABELS = {"1": "yes", "0": "no"}

EntriesByCase = dict[str, list[IndexEntry]]


def pinned_inputs(restore: Restore) -> dict[str, Any]:
    """List the settings that decide an import, which the lock keeps. The files' addresses are not among them."""
    files = {role: file.sha256 for role, file in restore.files.items()}
    return {"layout": restore.layout, "manifest_hash": restore.manifest_hash, "files": files}


def evaluation_of(entry: IndexEntry) -> Evaluation:
    """Turn an entry of upstream's index into an evaluation. Upstream lists repeats among its variants."""
    number = entry.variant.removeprefix("repeat")
    variant, repeat = ("", int(number)) if number.isdecimal() else (entry.variant, 0)
    return Evaluation(
        id=evaluation_id(entry.judge, entry.case_id, entry.condition, variant, repeat),
        judge=entry.judge,
        case=entry.case_id,
        stage=str(entry.stage),
        request=entry.request_hash,
        condition=entry.condition,
        variant=variant,
        repeat=repeat,
    )


def make_lock(study: Study, experiment: Experiment, files: FilesByRole, sources: Sources) -> Manifest:
    """Make the manifest of an experiment, checking its labels and requests against the public data sets."""
    assert study.restore
    index_name = files["index"].name
    _check_index(study, experiment, index_name)
    public_tasks: dict[str, TaskCases] = {}
    cases: list[CaseRecord] = []
    shapes: dict[str, dict[str, Shape]] = {}
    for name, entries in _entries_by_task(study, experiment).items():
        if study.all_tasks[name].has_cases:
            task = read_drawn_cases(study, name, entries, experiment.excluded_cases(name), sources)
            public_tasks[name], shapes[name] = task, task.shapes
            cases += [case.record for case in task.cases]
        else:
            records, shape = _cases_without_text(entries)
            shapes[name] = {QUESTION: shape}
            cases += records

    instructions: Instructions = {name: {} for name in public_tasks}
    for entry in experiment.entries:
        if entry.task in public_tasks and entry.instructions:
            instructions[entry.task][entry.condition] = entry.instructions
    evaluations = [evaluation_of(entry) for entry in experiment.entries]
    for evaluation, body in rebuild_requests(study, public_tasks, instructions, evaluations):
        evaluation.bytes = len(body)

    manifest = Manifest(
        format=FORMAT,
        design={"restore": pinned_inputs(study.restore), "instructions": instructions},
        sources=[*(file.record for file in files.values()), *sources.records.values()],
        audit={name: task.audit for name, task in public_tasks.items()},
        shapes=shapes,
        cases=cases,
        evaluations=evaluations,
        restored=_import_summary(study.restore, experiment, files, public_tasks),
    )
    mislabelled = [
        entry.eval_id for entry in experiment.entries if manifest.case[entry.case_id].gold != _gold(entry)
    ]
    refuse(f"{index_name}: these gold labels are not the source's:", mislabelled, FETCH_AGAIN)
    return manifest


def _check_index(study: Study, experiment: Experiment, index_name: str) -> None:
    """Refuse an index that is of another manifest, does not fit the study file, or lists an evaluation twice."""
    assert study.restore
    if experiment.manifest_hash != study.restore.manifest_hash:
        raise UserError(
            f"{index_name} is of the manifest {experiment.manifest_hash}, "
            f"not {study.restore.manifest_hash}. {FETCH_AGAIN}"
        )
    undeclared = (
        f"{entry.judge}, stage {entry.stage}, {entry.task}, {entry.condition}"
        for entry in experiment.entries
        if entry.judge not in study.stage_judges.get(str(entry.stage), ())
        or entry.task not in study.all_tasks
        or entry.condition not in study.conditions_of(study.all_tasks[entry.task])
    )
    refuse(
        f"{index_name} has evaluations whose judge, stage, task or condition the study file lacks:",
        list(dict.fromkeys(undeclared)),
        "Add them under upstream's names.",
    )
    counts = Counter(entry.eval_id for entry in experiment.entries)
    repeated = [brief(eval_id) for eval_id, count in counts.items() if count > 1]
    refuse(f"{index_name} lists these twice:", repeated, FETCH_AGAIN)


def _entries_by_task(study: Study, experiment: Experiment) -> dict[str, EntriesByCase]:
    """Group the index by task, in the study file's order, and then by case."""
    grouped: dict[str, EntriesByCase] = defaultdict(lambda: defaultdict(list))
    for entry in experiment.entries:
        grouped[entry.task][entry.case_id].append(entry)
    return {name: grouped[name] for name in study.all_tasks if name in grouped}


def _gold(entry: IndexEntry) -> dict[str, str]:
    """Give an entry's gold label by question, with `yes` and `no` for upstream's 1 and 0."""
    label = NOUL_LABELS.get(entry.gold, entry.gold) if entry.kind == "noul" else entry.gold
    return {QUESTION: label}


def _cases_without_text(entries_by_case: EntriesByCase) -> tuple[list[CaseRecord], Shape]:
    """Describe a task's cases and answers from the index alone, where their text was not published."""
    cases, shape = [], None
    for case_id, entries in entries_by_case.items():
        # A variant may reorder the options, and the empty name of no variant sorts first.
        unvaried = min(entries, key=lambda entry: entry.variant)
        labels = unvaried.option_ids or tuple(NOUL_LABELS.values())
        shape = shape or Shape(unvaried.kind, labels)
        cases.append(
            CaseRecord(
                id=case_id,
                task=unvaried.task,
                hash=digest([entry.request_hash for entry in entries]),
                gold=_gold(unvaried),
                family=unvaried.pair_id or "",
                groups={"category": unvaried.category} if unvaried.category else {},
                labels={} if labels == shape.labels else {QUESTION: labels},
            )
        )
    assert shape
    return cases, shape


def _import_summary(
    restore: Restore, experiment: Experiment, files: FilesByRole, public_tasks: dict[str, TaskCases]
) -> dict[str, Any]:
    """Count what was imported and checked, for the terminal and the report."""
    without_text = Counter(entry.task for entry in experiment.entries if entry.task not in public_tasks)
    unpinned = [files[role].name for role, file in restore.files.items() if not file.sha256]
    summary: dict[str, Any] = {
        "upstream manifest": experiment.manifest_hash,
        "files with their published SHA-256": len(restore.files) - len(unpinned),
        "files that have no published SHA-256": ", ".join(unpinned) or "none",
        "evaluations": len(experiment.entries),
        "attempts": len(experiment.attempts),
        "attempts without a reply": sum(row.raw_response is None for row in experiment.attempts),
        "adjudications": len(experiment.adjudications),
        "requests rebuilt with upstream's hash": len(experiment.entries) - without_text.total(),
        "requests that cannot be rebuilt, as their text is not published as data": (
            ", ".join(f"{count:,} of {task}" for task, count in without_text.items()) or "none"
        ),
    }
    if review := experiment.review:
        date, _, _ = review.reviewed_at.partition("T")
        summary["inputs reviewed by"] = f"{review.reviewer}, {date}"
    return summary
