"""Every evaluation that a study plans, each with its request."""

from collections.abc import Iterator
from typing import NamedTuple

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.records import CaseRecord, Evaluation, evaluation_id
from judgetrial.inputs.cases.reader import Case, TaskCases
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.plan.prompts import Prompt, Prompter, varied
from judgetrial.plan.recorded_table import RecordedTable
from judgetrial.providers import provider_of
from judgetrial.settings.questions import Variant
from judgetrial.study.schema import CASCADE, DEV, ESCALATE, Study, Task


class Slot(NamedTuple):
    """A prompt, and who is asked it when."""

    stage: str
    judges: list[str]
    case: Case
    condition: str
    variant: str
    repeats: range
    prompt: Prompt


def failed_check(study: Study, case: CaseRecord) -> bool:
    """Whether a deterministic check settles the case, so that the cascade asks no judge."""
    assert study.cascade
    names = case.checks if study.cascade.checks is None else study.cascade.checks
    return bool(study.defect_questions(study.all_tasks[case.task])) and "fail" in map(case.checks.get, names)


def plan_evaluations(
    study: Study, tasks: dict[str, TaskCases], recorded: dict[str, RecordedTable]
) -> Iterator[tuple[Evaluation, bytes]]:
    providers = {name: provider_of(judge) for name, judge in study.judges.items() if judge.makes_calls}
    for stage, judges, case, condition, variant, repeats, prompt in _slots(study, tasks):
        for judge in judges:
            body = b""
            for repeat in repeats:
                if table := recorded.get(judge):
                    row = "" if variant == CASCADE else variant
                    if not table.covers(row, repeat):
                        continue
                    body = encode(table.answer(case.record, prompt.questions, condition, row, repeat))
                elif not body:
                    body = encode(providers[judge].request(*prompt))
                key = evaluation_id(judge, case.record.id, condition, variant, repeat)
                planned = Evaluation(
                    key, judge, case.record.id, stage, sha256(body), len(body), condition, variant, repeat
                )
                yield planned, body


def _slots(study: Study, tasks: dict[str, TaskCases]) -> Iterator[Slot]:
    for name, task in study.all_tasks.items():
        for condition, languages in study.conditions_of(task).items():
            prompter = Prompter(task, languages)
            routed = CASCADE in study.stage_judges and _cascades(study, task, condition)
            for case in tasks[name].cases:
                prompt, develops = prompter.prompt(case), case.record.split == "dev"
                stage = DEV if develops and DEV in study.stage_judges else str(task.stage)
                slot = Slot(
                    stage,
                    study.stage_judges.get(stage, []),
                    case,
                    condition,
                    "",
                    range(study.repeats),
                    prompt,
                )
                yield slot
                yield from _variants(
                    slot._replace(stage=str(task.stage), judges=study.baseline_judges), study.variants
                )
                if routed and not develops and not failed_check(study, case.record):
                    for step in (CASCADE, ESCALATE):
                        yield Slot(step, study.stage_judges[step], case, condition, CASCADE, range(1), prompt)
    yield from _reruns(study, tasks)


def _cascades(study: Study, task: Task, condition: str) -> bool:
    return bool(study.cascade_questions(task)) and condition == study.cascade_condition(task)


def _variants(slot: Slot, variants: dict[str, Variant]) -> Iterator[Slot]:
    for name, variant in variants.items():
        if prompt := varied(slot.prompt, variant):
            yield slot._replace(variant=name, repeats=range(1), prompt=prompt)


def _reruns(study: Study, tasks: dict[str, TaskCases]) -> Iterator[Slot]:
    first_repeat = study.repeats
    for number, stage in sorted(study.stages.items()):
        if not (rerun := stage.rerun):
            continue
        repeats = range(first_repeat, first_repeat := first_repeat + rerun.repeats)
        for name in dict.fromkeys(rerun.tasks):
            task, cases = study.all_tasks[name], {case.record.id: case for case in tasks[name].cases}
            if rerun.n > len(cases):
                raise UserError(f"stages.{number}.rerun: {name} has only {len(cases)} cases. Lower `n`.")
            conditions = study.conditions_of(task)
            condition = rerun.condition or next(iter(conditions))
            prompter = Prompter(task, conditions[condition])
            for case in map(cases.__getitem__, shuffled(cases, f"{study.seed} stage {number}")[: rerun.n]):
                slot = Slot(
                    str(number), study.baseline_judges, case, condition, "", repeats, prompter.prompt(case)
                )
                yield slot
                yield from _variants(slot, rerun.variants)
