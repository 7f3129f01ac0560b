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

Wording = dict[str, dict[str, str]]
"""Upstream's instructions, by task and condition."""


def read_cases(
    study: Study,
    name: str,
    ids: Collection[str],
    excluded: Mapping[str, list[str]],
    sources: Sources,
) -> TaskCases:
    """The cases that upstream drew. Its exclusions follow the study's own, so that the audit has its counts."""
    task = study.all_tasks[name]
    rules = [*task.cases.exclude, *(Exclusion(reason=why, ids=cases) for why, cases in excluded.items())]
    cases = task.cases.model_copy(update={"exclude": rules, "sample": Sample(ids=list(ids))})
    return build_task(name, task.model_copy(update={"cases": cases}), study, sources)


def rebuild_requests(
    study: Study, tasks: Mapping[str, TaskCases], wording: Wording, evaluations: Iterable[Evaluation]
) -> list[tuple[Evaluation, bytes]]:
    """The request of every evaluation whose case is at hand. Each must have upstream's hash."""
    cases = {case.record.id: case for task in tasks.values() for case in task.cases}
    providers = {name: PROVIDERS[judge.provider](judge) for name, judge in study.judges.items()}
    reruns = (stage.rerun.variants for stage in study.stages.values() if stage.rerun)
    variants = {name: variant for named in (study.variants, *reruns) for name, variant in named.items()}
    requests = []
    for evaluation in (e for e in evaluations if e.case in cases):
        case, condition = cases[evaluation.case], evaluation.condition
        task = case.record.task
        prompt = Prompter(study.all_tasks[task], study.conditions.get(condition) or Condition()).prompt(case)
        if words := wording.get(task, {}).get(condition):
            prompt = Prompt(
                prompt.state, {q: replace(a, instructions=words) for q, a in prompt.questions.items()}
            )
        if evaluation.variant in variants:
            prompt = varied(prompt, variants[evaluation.variant]) or prompt
        requests.append((evaluation, encode(providers[evaluation.judge].request(*prompt))))
    refuse(
        "These requests, rebuilt from the pinned sources, do not have upstream's hash:",
        [
            f"{e.judge}, case {brief(e.case)}, {e.condition} {e.variant}".strip()
            for e, body in requests
            if sha256(body) != e.request
        ],
        "Undo any change to the study file's tasks and judges, or fetch upstream's files again.",
    )
    return requests
