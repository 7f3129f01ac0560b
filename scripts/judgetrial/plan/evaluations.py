"""Every evaluation that a study plans, each with its request."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from judgetrial.common.errors import UserError
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.records import CaseRecord, Evaluation, Manifest, evaluation_id
from judgetrial.common.windows import Window
from judgetrial.inputs.cases.reader import Case, TaskCases
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.plan.prompts import Prompt, Prompter, varied
from judgetrial.plan.recorded_table import RecordedTable
from judgetrial.plan.windows import windows_for
from judgetrial.providers import provider_of
from judgetrial.providers.base import Provider
from judgetrial.settings.questions import Variant
from judgetrial.study.pairs import added_swaps, second_orders
from judgetrial.study.schema import CASCADE, DEV, ESCALATE, Study, Task

# Many recorded answers are equal, and their evaluations then share one string.
_answer_hash = lru_cache(4096)(sha256)


class Slot(Struct, frozen=True, gc=False):
    """One prompt about one case, with the stage in which it is asked, of which judges and how often."""

    stage: str
    judges: list[str]
    case: Case
    condition: str
    variant: str
    repeats: range
    prompt: Prompt
    prompter: Prompter
    """What made the prompt, and puts it in each judge's own words."""
    swapped: tuple[str, ...] = ()
    """The pair questions that this slot asks in their second order."""
    added: bool = False
    """Whether a `pair` asked for this slot's variant, and not the study file by name."""
    change: Variant | None = None
    """The variant that `prompt` has been through."""


def failed_check(study: Study, case: CaseRecord) -> bool:
    """Whether a deterministic check settles the case, so that the cascade asks no judge."""
    assert study.cascade
    if "fail" not in case.checks.values():
        return False
    names = case.checks if study.cascade.checks is None else study.cascade.checks
    looks_for_defects = bool(study.defect_questions(study.all_tasks[case.task]))
    return looks_for_defects and any(case.checks.get(name) == "fail" for name in names)


def plan_evaluations(
    study: Study, tasks: dict[str, TaskCases], recorded: dict[str, RecordedTable], lock: Manifest | None
) -> Iterator[tuple[Evaluation, bytes]]:
    """Yield every evaluation of a study with its request or, for a recorded judge, its encoded answer."""
    providers = {name: provider_of(judge) for name, judge in study.judges.items()}
    for slot in _slots(study, tasks, lock):
        for judge in slot.judges:
            if judge in recorded:
                for repeat, answer in _recorded_answers(slot, recorded[judge]):
                    yield _evaluation(slot, judge, repeat, _answer_hash(answer), len(answer)), answer
            else:
                yield from _requests(study, slot, judge, providers[judge])


def _requests(
    study: Study, slot: Slot, judge: str, provider: Provider[Any]
) -> Iterator[tuple[Evaluation, bytes]]:
    """A slot's evaluations for one judge, with their requests: one for each repeat and each window of a run."""
    questions = slot.prompter.reworded(slot.prompt.questions, study.judges[judge].questions)
    windows = windows_for(study, judge, slot.case)
    states = _window_states(slot, windows) if windows else [slot.prompt.state]
    requests = [encode(provider.request(state, questions)) for state in states]
    for repeat in slot.repeats:
        if len(requests) == 1:
            yield _evaluation(slot, judge, repeat, sha256(requests[0]), len(requests[0])), requests[0]
            continue
        for number, (window, request) in enumerate(zip(windows, requests, strict=True), 1):
            evaluation = replace(
                _evaluation(slot, judge, repeat, sha256(request), len(request), number),
                windows=len(windows),
                first_step=window.first_step,
                last_step=window.last_step,
            )
            yield evaluation, request


def _window_states(slot: Slot, windows: list[Window]) -> Iterator[dict[str, Any]]:
    """The state that shows each window. A variant changes each as it would a packet."""
    plain, fields = slot.prompter.prompt(slot.case), slot.prompter.task.cases.packet_fields
    for window in windows:
        prompt = Prompt(plain.state | dict.fromkeys(fields, window.text), plain.questions)
        changed = varied(prompt, slot.change) if slot.change else None
        yield (changed or prompt).state


def _recorded_answers(slot: Slot, table: RecordedTable) -> Iterator[tuple[int, bytes]]:
    """Each repeat of a slot that a recorded table can answer, with its encoded answer."""
    # A cascade's step asks what the plain pass asks, so the same row answers it.
    variant = "" if slot.variant == CASCADE else slot.variant
    for repeat in slot.repeats:
        if table.has_swapped_columns(slot.swapped):
            answer = table.answer(
                slot.case.record, slot.prompt.questions, slot.condition, "", repeat, swapped=slot.swapped
            )
            yield repeat, answer
        elif table.covers(variant, repeat) and (not slot.added or table.has_rows_for(variant)):
            answer = table.answer(slot.case.record, slot.prompt.questions, slot.condition, variant, repeat)
            yield repeat, answer


def _evaluation(
    slot: Slot, judge: str, repeat: int, request_hash: str, size: int, window: int = 0
) -> Evaluation:
    case_id = slot.case.record.id
    return Evaluation(
        id=evaluation_id(judge, case_id, slot.condition, slot.variant, repeat, window),
        judge=judge,
        case=case_id,
        stage=slot.stage,
        request=request_hash,
        bytes=size,
        condition=slot.condition,
        variant=slot.variant,
        repeat=repeat,
        window=window,
    )


def _slots(study: Study, tasks: dict[str, TaskCases], lock: Manifest | None) -> Iterator[Slot]:
    """Everything that a study asks, in the manifest's order: each case, its variants and its cascade; then reruns."""
    stage_judges, repeats = study.stage_judges, range(study.repeats)
    for name, task in study.all_tasks.items():
        added, orders = _added_swaps(study, name, lock), second_orders(study, task)
        variants, task_stage = study.variants | added, str(task.stage)
        for condition, languages in study.conditions_of(task).items():
            prompter = Prompter(task, languages)
            routed = CASCADE in stage_judges and _cascades(study, task, condition)
            for case in tasks[name].cases:
                is_dev = case.record.split == "dev"
                stage = DEV if is_dev and DEV in stage_judges else task_stage
                slot = Slot(
                    stage=stage,
                    judges=stage_judges.get(stage, []),
                    case=case,
                    condition=condition,
                    variant="",
                    repeats=repeats,
                    prompt=prompter.prompt(case),
                    prompter=prompter,
                )
                yield slot
                if variants:
                    baseline = replace(slot, stage=task_stage, judges=study.baseline_judges)
                    for varied_slot in _variants(baseline, variants, orders):
                        yield replace(varied_slot, added=varied_slot.variant in added)
                if routed and not is_dev and not failed_check(study, case.record):
                    for step in (CASCADE, ESCALATE):
                        judges = stage_judges[step]
                        yield replace(slot, stage=step, judges=judges, variant=CASCADE, repeats=range(1))
    yield from _reruns(study, tasks)


def _cascades(study: Study, task: Task, condition: str) -> bool:
    """Whether the cascade routes this task's cases under this condition."""
    return bool(study.cascade_questions(task)) and condition == study.cascade_condition(task)


def _added_swaps(study: Study, task: str, lock: Manifest | None) -> dict[str, Variant]:
    """The swaps that a task's pairs call for. A `pair` that was added after the first call asks nothing more."""
    swaps = added_swaps(study, study.all_tasks[task])
    if not (swaps and lock):
        return swaps
    asked = {e.variant for e in lock.evaluations if lock.case[e.case].task == task and e.stage != DEV}
    # Where every judge was `dev_only`, the lock says nothing about swaps.
    return {name: swap for name, swap in swaps.items() if name in asked or not asked}


def _variants(slot: Slot, variants: dict[str, Variant], orders: dict[str, str]) -> Iterator[Slot]:
    """A copy of a slot for each variant that changes its prompt. `orders` names each pair's second order."""
    for name, variant in variants.items():
        swapped = tuple(question for question, order in orders.items() if order == name)
        prompt = varied(slot.prompt, variant)
        # A recorded pair may have no state to swap.
        if prompt or swapped:
            yield replace(
                slot,
                variant=name,
                repeats=range(1),
                prompt=prompt or slot.prompt,
                swapped=swapped,
                change=variant,
            )


def _reruns(study: Study, tasks: dict[str, TaskCases]) -> Iterator[Slot]:
    """The slots of the stages that ask a seeded sample of earlier cases again."""
    first_repeat = study.repeats
    for number, stage in sorted(study.stages.items()):
        if not (rerun := stage.rerun):
            continue
        repeats = range(first_repeat, first_repeat + rerun.repeats)
        first_repeat += rerun.repeats
        for name in dict.fromkeys(rerun.tasks):
            task, cases = study.all_tasks[name], {case.record.id: case for case in tasks[name].cases}
            if rerun.n > len(cases):
                raise UserError(f"stages.{number}.rerun: {name} has only {len(cases)} cases. Lower `n`.")
            conditions = study.conditions_of(task)
            condition = rerun.condition or next(iter(conditions))
            prompter = Prompter(task, conditions[condition])
            for case_id in shuffled(cases, f"{study.seed} stage {number}")[: rerun.n]:
                slot = Slot(
                    stage=str(number),
                    judges=study.baseline_judges,
                    case=cases[case_id],
                    condition=condition,
                    variant="",
                    repeats=repeats,
                    prompt=prompter.prompt(cases[case_id]),
                    prompter=prompter,
                )
                yield slot
                yield from _variants(slot, rerun.variants, {})
