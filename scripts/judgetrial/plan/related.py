"""What a study takes from, or must share with, another study's evidence."""

from collections.abc import Collection
from typing import Any

import msgspec

from judgetrial.common.errors import UserError, brief, refuse
from judgetrial.common.records import Manifest
from judgetrial.evidence.lock import read_policy
from judgetrial.evidence.manifests import read_manifest
from judgetrial.providers import PROVIDERS
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import MAIN


def reused_policy(loaded: LoadedStudy, manifest: Manifest) -> dict[str, Any] | None:
    """The frozen policy that this study takes from another, as plain data, or None if it takes none.

    A policy is refused if it is for another judge, other questions or other wording, or was fitted on cases
    that this study evaluates.
    """
    study, cascade = loaded.study, loaded.study.cascade
    if not (cascade and cascade.policy.reused_study):
        return None
    other = loaded.layout.of(cascade.policy.reused_study)
    if not other.policy.exists():
        raise UserError(f"cascade.policy: {other.name} has no frozen policy yet. Run: {other.live_command}")
    policy = read_policy(other.policy)
    lock = read_manifest(other.lock, other)
    first = study.judges[cascade.first]
    problems = ["it certifies one pile of cases, and no other"] if not policy.routes_new_cases else []
    if (policy.provider, policy.model) != (first.provider, first.model):
        problems.append(f"it is for {policy.provider} {policy.model}, not {first.provider} {first.model}")
    for name, task in study.all_tasks.items():
        asked = {q: manifest.shapes[name][q].type for q in study.cascade_questions(task)}
        if asked and asked != {q: shape.type for q, shape in policy.questions.items()}:
            problems.append(f"it is for the questions {', '.join(policy.questions)}")
    if policy.bounds:
        certified_for = _how_asked(lock.design, policy.questions)
        certified_judge = lock.design["judges"][lock.design["cascade"]["first"]]
        design = manifest.design | {"judges": {cascade.first: first.frozen_like(certified_judge)}}
        if not all(asked in certified_for for asked in _how_asked(design, policy.questions)):
            problems.append("it was certified for another state, wording or setting of the cheap judge")
        fitted = {case.hash for case in lock.cases if case.split == "dev"}
        seen = (case for case in manifest.cases if case.split != "dev" and case.hash in fitted)
        problems += [f"it was fitted on case {brief(case.id)}" for case in seen if first.makes_calls]
    refuse(f"cascade.policy: the policy of {other.name} does not fit this study:", problems)
    plain: dict[str, Any] = msgspec.to_builtins(policy)
    return plain


def _how_asked(design: dict[str, Any], questions: Collection[str]) -> list[object]:
    """The cheap judge's settings, the state and these questions' wording, for each task that asks them."""
    judge = design["judges"][design["cascade"]["first"]]
    settings = judge if PROVIDERS[judge["provider"]].settings.makes_calls else {}
    return [
        (settings, task["state"], [task["questions"][name] for name in questions])
        for task in design.get("tasks", {MAIN: design}).values()
        if task["questions"].keys() >= set(questions)
    ]


def check_control(loaded: LoadedStudy, manifest: Manifest) -> None:
    """Refuse a repeat control whose requests are not exactly those of the study that it extends."""
    study = loaded.study
    assert study.control and study.extends
    other = loaded.layout.of(study.extends)
    if not other.lock.exists():
        raise UserError(
            f"control: {other.name} has not been run, so there is nothing to repeat. Run: {other.live_command}"
        )
    source = read_manifest(other.lock, other)
    problems = []
    if study.control.manifest_hash not in (None, source.sha256):
        problems.append(f"its manifest hash is {source.sha256}, not {study.control.manifest_hash}")
    sent = {evaluation.id: evaluation.request for evaluation in source.evaluations}
    problems += [
        f"the request of {e.judge} for case {brief(e.case)} {'differs' if e.id in sent else 'is not in it'}"
        for e in manifest.evaluations
        if sent.get(e.id) != e.request
    ]
    refuse(
        f"{loaded.layout.name} is a control of {other.name}, which no longer matches:",
        problems,
        "Undo the change.",
    )
