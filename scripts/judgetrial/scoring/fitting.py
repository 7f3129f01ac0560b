"""From a study's policy settings, and its development cases alone, to the policy that is frozen."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from judgetrial.common.errors import say
from judgetrial.common.records import FORMAT, Manifest, Shape
from judgetrial.evidence.lock import read_policy
from judgetrial.evidence.recorded import collect_responses
from judgetrial.inputs.sources import Sources
from judgetrial.policies.base import PolicyKind
from judgetrial.policies.frozen import Policy
from judgetrial.scoring.cascade import cascade_cases, routed_questions
from judgetrial.scoring.cases import cases_frame
from judgetrial.scoring.decisions import Questions, decisions_frame
from judgetrial.scoring.results import with_later_labels
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import DEV, Study


def fit_policy(
    loaded: LoadedStudy,
    manifest: Manifest,
    dev_response_files: Iterable[Path | str],
    mirror: Path | None = None,
) -> Policy | None:
    """The study's policy: the frozen one, a reused one or a new one. None while it lacks development answers."""
    layout = loaded.layout
    policy: Policy | None
    if layout.policy.exists():
        policy = read_policy(layout.policy)
    elif manifest.reused_policy:
        policy = msgspec.convert(manifest.reused_policy, Policy)
    else:
        labelled, _ = with_later_labels(loaded.study, manifest, Sources(layout, mirror))
        policy = _new_policy(loaded, labelled, dev_response_files)
    for risk, bound in policy.bounds.items() if policy else ():
        if bound.bound is None and bound.units < bound.needed:
            say(
                f"{layout.name}: nothing can be certified about {risk.replace('_', ' ')}s: that needs "
                f"{bound.needed} independent development cases of the kind, and there are {bound.units}."
            )
    return policy


def _new_policy(loaded: LoadedStudy, manifest: Manifest, files: Iterable[Path | str]) -> Policy | None:
    study, cascade = loaded.study, loaded.study.cascade
    assert cascade and isinstance(cascade.policy, PolicyKind)
    responses = collect_responses(loaded.layout, study, manifest, files)
    answered = (
        (evaluation, responses[evaluation.id])
        for evaluation in manifest.evaluations
        if (evaluation.stage, evaluation.judge) == (DEV, cascade.first) and evaluation.id in responses
    )
    questions = _with_every_option(study, manifest)
    decisions = decisions_frame(study, manifest, answered)
    dev = cascade_cases(study, questions, cases_frame(study, manifest), decisions, variant="", dev=True)
    if cascade.policy.needs_dev_answers and not dev["first_settled"].all():
        return None
    first = study.judges[cascade.first]
    policy = Policy(FORMAT, cascade.policy.name, first.provider, first.model, questions, manifest.sha256)
    cascade.policy.fit(policy, dev)
    return policy.hashed()


def _with_every_option(study: Study, manifest: Manifest) -> Questions:
    """The cascade's questions. Where options differ from case to case, a question lists all that any case has."""
    questions = routed_questions(study, manifest.shapes)
    for task in study.all_tasks.values():
        for name, question in task.questions.items():
            if name in questions and isinstance(question.options, OptionColumns):
                labels = (label for case in manifest.cases for label in case.labels.get(name, ()))
                questions[name] = Shape("choice", tuple(dict.fromkeys([*questions[name].labels, *labels])))
    return questions
