"""Upstream's requests, made again from the pinned public sources by the engine's own reader and providers."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from judgetrial.common.errors import brief, refuse
from judgetrial.common.hashing import encode, sha256
from judgetrial.common.records import Evaluation
from judgetrial.inputs.cases.reader import TaskCases, build_task
from judgetrial.inputs.sources import Sources
from judgetrial.plan.prompts import Prompt, Prompter, varied
from judgetrial.providers import PROVIDERS
from judgetrial.settings.cases import Exclusion, Sample
from judgetrial.settings.questions import Condition
from judgetrial.study.schema import Study

Instructions = dict[str, dict[str, str]]
"""Upstream's instructions, by task and condition."""


def read_drawn_cases(
    study: Study,
    name: str,
    ids: Collection[str],
    excluded: Mapping[str, list[str]],
    sources: Sources,
) -> TaskCases:
    """Read the cases that upstream drew for a task from its data set.

    Upstream's exclusions are applied after the study's own, so that the audit has upstream's counts.
    """
    task = study.all_tasks[name]
    rules = [*task.cases.exclude, *(Exclusion(reason=why, ids=cases) for why, cases in excluded.items())]
    cases = task.cases.model_copy(update={"exclude": rules, "sample": Sample(ids=list(ids))})
    return build_task(name, task.model_copy(update={"cases": cases}), study, sources)


def rebuild_requests(
    study: Study,
    tasks: Mapping[str, TaskCases],
    instructions: Instructions,
    evaluations: Iterable[Evaluation],
) -> list[tuple[Evaluation, bytes]]:
    """Make the request of every evaluation whose case is in `tasks`, and refuse any without upstream's hash."""
    cases = {case.record.id: case for task in tasks.values() for case in task.cases}
    providers = {name: PROVIDERS[judge.provider](judge) for name, judge in study.judges.items()}
    variants = dict(study.variants)
    for stage in study.stages.values():
        if stage.rerun:
            variants |= stage.rerun.variants
    requests = []
    for evaluation in evaluations:
        if evaluation.case not in cases:
            continue
        case = cases[evaluation.case]
        task = case.record.task
        condition = study.conditions.get(evaluation.condition) or Condition()
        prompt = Prompter(study.all_tasks[task], condition).prompt(case)
        if wording := instructions.get(task, {}).get(evaluation.condition):
            questions = {
                name: replace(asked, instructions=wording) for name, asked in prompt.questions.items()
            }
            prompt = Prompt(prompt.state, questions)
        if evaluation.variant in variants:
            prompt = varied(prompt, variants[evaluation.variant]) or prompt
        request = providers[evaluation.judge].request(prompt.state, prompt.questions)
        requests.append((evaluation, encode(request)))
    refuse(
        "These requests, rebuilt from the pinned sources, do not have upstream's hash:",
        [
            f"{planned.judge}, case {brief(planned.case)}, {planned.condition} {planned.variant}".strip()
            for planned, body in requests
            if sha256(body) != planned.request
        ],
        "Undo any change to the study file's tasks and judges, or fetch upstream's files again.",
    )
    return requests
