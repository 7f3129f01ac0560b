"""From a study's policy settings, and development cases alone, to a policy."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec

from judgetrial.cascade.units import Unit, by_case, cascade_cases, cascade_shapes, make_units
from judgetrial.common.records import FORMAT, Manifest, Shape
from judgetrial.evidence.responses import Response
from judgetrial.policy import Bound, Policy
from judgetrial.settings.questions import OptionColumns
from judgetrial.study.cascade import PolicySettings
from judgetrial.study.schema import Study

if TYPE_CHECKING:
    from judgetrial.stats.thresholds import Certified


def make_policy(study: Study, manifest: Manifest, dev_responses: Mapping[str, Response]) -> Policy | None:
    """None while a development answer that the thresholds depend on is missing."""
    assert study.cascade
    if manifest.reused_policy:
        return msgspec.convert(manifest.reused_policy, Policy)
    settings, first, shapes = (
        study.cascade.policy,
        study.judges[study.cascade.first],
        cascade_shapes(study, manifest),
    )
    per_case = {
        q
        for t in study.all_tasks.values()
        for q, own in t.questions.items()
        if isinstance(own.options, OptionColumns)
    }
    for name in per_case & shapes.keys():
        labels = (label for case in manifest.cases for label in case.labels.get(name, ()))
        shapes[name] = Shape("choice", tuple(dict.fromkeys([*shapes[name].labels, *labels])))
    policy = Policy(
        FORMAT,
        "triage" if settings.triages else "accept",
        first.provider,
        first.model,
        shapes,
        manifest.sha256,
    )
    policy.clear, policy.flag, policy.accept = settings.clear, settings.flag, settings.accept
    if settings.form == "pile":
        policy.kind, policy.agreement, policy.confidence = "pile", settings.agreement, settings.confidence
    elif settings.form == "certified":
        answers = by_case(study, manifest, dev_responses, study.cascade.first, variant="")
        units = make_units(cascade_cases(study, manifest, dev=True), shapes, answers, {}, study)
        if any(unit.first is None for unit in units):
            return None
        policy = certify(policy, settings, units)
    return policy.hashed()


def certify(policy: Policy, settings: PolicySettings, units: Sequence[Unit]) -> Policy:
    """A copy of the policy with the thresholds that these cases certify. A threshold that they cannot is None."""
    from judgetrial.stats.thresholds import certify_accept, certify_clear, certify_flag

    policy = msgspec.structs.replace(policy, confidence=settings.confidence, bounds={})
    risks = {
        "false_clear": settings.max_false_clear,
        "false_alarm": settings.max_false_alarm,
        "error": settings.max_error,
    }
    # Two bounds share the chance of failure.
    delta = round((1 - settings.confidence) / sum(risk is not None for risk in risks.values()), 12)

    def scores(group: list[Unit], part: str) -> list[float]:
        values = (getattr(u.first.signal, part) if u.first and not u.check_failed else None for u in group)
        return [math.nan if value is None else value for value in values]

    def noted(name: str, found: "Certified") -> float | None:
        bound = found.bound and round(found.bound, 12)
        policy.bounds[name] = Bound(risks[name] or 0, delta, bound, found.units, found.errors, found.needed)
        return found.threshold

    if risk := settings.max_false_clear:
        group = [unit for unit in units if unit.gold == "defect"]
        policy.clear = noted(
            "false_clear", certify_clear(scores(group, "score"), [u.family for u in group], risk, delta)
        )
    if risk := settings.max_false_alarm:
        group = [unit for unit in units if unit.gold == "clean"]
        policy.flag = noted(
            "false_alarm", certify_flag(scores(group, "score"), [u.family for u in group], risk, delta)
        )
    if risk := settings.max_error:
        group = [unit for unit in units if unit.gold is not None]
        wrong = [unit.first_decision != unit.gold for unit in group]
        found = certify_accept(scores(group, "confidence"), wrong, [u.family for u in group], risk, delta)
        policy.accept = noted("error", found)
    return policy
