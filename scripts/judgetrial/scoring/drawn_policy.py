"""Certifies a policy from the labels of a random draw, which arrive after the cheap judge has answered."""

import math

import msgspec
import pandas as pd

from judgetrial.common.draws import Draw
from judgetrial.common.hashing import digest
from judgetrial.common.records import Manifest
from judgetrial.evidence.draws import read_draws
from judgetrial.policies.accept import possible_decisions
from judgetrial.policies.base import PolicyKind
from judgetrial.policies.frozen import Policy
from judgetrial.policies.scales import signals
from judgetrial.study.load import LoadedStudy, load_study
from judgetrial.study.schema import Study
from judgetrial.study.wordings import cheap_wordings

# Each round of labels takes this share of the chance of failure that the rounds before it left.
ROUND_SHARE = 0.75


def in_round(settings: PolicyKind, number: int) -> PolicyKind:
    """The settings with the confidence that one round must reach, so that all rounds together keep the stated one."""
    share = ROUND_SHARE * (1 - ROUND_SHARE) ** (number - 1)
    return settings.model_copy(update={"confidence": 1 - (1 - settings.model_dump()["confidence"]) * share})


def inherited_rounds(loaded: LoadedStudy) -> int:
    """How many rounds of labels the studies that this one extends have tried to certify a policy on."""
    rounds, name = 0, loaded.study.extends
    while name and (layout := loaded.layout.of(name)).draw_files():
        parent = load_study(layout).study
        if parent.certifies_from_draw:
            rounds += len(read_draws(layout)[-1].draw.rounds)
        name = parent.extends
    return rounds


def labels_needed(study: Study, number: int) -> dict[str, int]:
    """For each stated risk, the fewest labelled cases of its kind that can certify it in this round."""
    from judgetrial.stats.thresholds import fewest_units

    assert study.cascade and isinstance(study.cascade.policy, PolicyKind)
    settings = in_round(study.cascade.policy, number).model_dump(exclude_none=True)
    risks = {key: value for key, value in settings.items() if key.startswith("max_")}
    delta = (1 - settings["confidence"]) / len(risks) / cheap_wordings(study)
    return {key: fewest_units(risk, delta) for key, risk in risks.items()}


def describe_labels_needed(loaded: LoadedStudy) -> list[str]:
    """The plan's lines on how many labels each stated risk needs in the first round."""
    study = loaded.study
    assert study.labelling
    kinds = {"max_error": "cases", "max_false_clear": "defects", "max_false_alarm": "clean cases"}
    needed = labels_needed(study, inherited_rounds(loaded) + 1)
    lines = [
        f"  {risk} needs at least {count:,} labelled {kinds[risk]}, and more if the cheap judge errs on any"
        for risk, count in needed.items()
    ]
    if study.labelling.n < sum(needed.values()):
        lines.append(f"  {study.labelling.n:,} labels are too few: raise `n` in `labelling` before you start")
    return lines


def unreached(draw: Draw) -> int:
    """How many rows of the sheet come after the last one that has a label."""
    return (
        len(draw.sheet) - len(draw.labelled.get(draw.question, ())) - len(draw.skipped.get(draw.question, ()))
    )


def fitted_cases(draw: Draw, policy: Policy | None) -> list[str]:
    """The drawn cases that the policy is fitted on. Rounds that came after it was frozen are not among them."""
    if policy and 0 < policy.rounds <= len(draw.rounds):
        return draw.sheet[: draw.rounds[policy.rounds - 1]]
    return draw.sheet


def as_development(manifest: Manifest, cases: list[str]) -> Manifest:
    """A copy of the manifest in which these are the development cases, and all others the evaluation cases."""
    fitted = set(cases)
    marked = [msgspec.structs.replace(c, split="dev" if c.id in fitted else "eval") for c in manifest.cases]
    return msgspec.structs.replace(manifest, cases=marked)


def labels_digest(dev: pd.DataFrame) -> str:
    """A hash of the development cases' labels, by which a later correction shows."""
    labelled = dev[dev["gold"].notna()]
    return digest(sorted(zip(labelled["case"], labelled["gold"], strict=True)))


def with_skipped_as_errors(
    settings: PolicyKind, policy: Policy, dev: pd.DataFrame, pile: pd.DataFrame
) -> pd.DataFrame:
    """The drawn cases, with the worst possible label for each that was skipped. `pile` has every case."""
    skipped, said = dev["gold"].isna(), dev["first_decision"]
    if not settings.needs_defect_questions:
        labels = possible_decisions(policy)
        other = {answer: labels[1] if answer == labels[0] else labels[0] for answer in said.dropna().unique()}
        return dev.assign(gold=dev["gold"].mask(skipped, said.map(other)))
    # These risks are shares of one class. A skipped case must err at every threshold, or it would swell that class.
    extreme = said.map({"clean": pile["score"].min(), "defect": pile["score"].max()})
    return dev.assign(
        gold=dev["gold"].mask(skipped, said.map({"clean": "defect", "defect": "clean"})),
        score=dev["score"].mask(skipped, extreme.astype(float)),
    )


def another_round_could_help(policy: Policy, pile: pd.DataFrame) -> bool:
    """Whether the policy would leave the cheap judge no case, or some risk lacks only labels to be certified."""
    routes = {policy.decide(first).route for first in signals(pile[~pile["check_failed"]])}
    lacks_labels = (b.bound is None and b.errors <= b.risk * b.units for b in policy.bounds.values())
    return routes <= {"escalate"} or any(lacks_labels)


def ask_for_round(number: int, study: Study, policy: Policy, draw: Draw) -> str:
    """Say that the labels so far did not certify the policy, and what `n` the round with this number needs."""
    needed, sizes = labels_needed(study, number), [2 * len(draw.sheet)]
    lines = ["the labels certify too little, so no policy is frozen and no case is escalated."]
    for risk, bound in policy.bounds.items():
        fewest = needed[f"max_{risk}"]
        lines.append(
            f"  max_{risk} has {bound.units:,} independent cases, and next needs at least {fewest:,}"
        )
        sizes.append(math.ceil(fewest * len(draw.sheet) / max(bound.units, 1)))
    if skipped := draw.skipped.get(draw.question):
        lines.append(f"  {len(skipped):,} skipped cases count as errors. Label them if you can")
    lines.append(
        f"For another round, raise `n` in `labelling` to about {min(max(sizes), draw.population):,} and label "
        "the new rows. To state another risk, extend this study with `reuse: true`."
    )
    return "\n".join(lines)
