"""Whether a frozen policy's bounds still stand: by today's method, and on the cases that it is reused for."""

from typing import Any

import msgspec
import pandas as pd

from judgetrial.analysis.article.cascade import CascadeInfo, Withdrawal
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.records import DEFECT
from judgetrial.policies.base import PolicyKind
from judgetrial.policies.frozen import Bound, Policy
from judgetrial.scoring.cascade import route_cases
from judgetrial.scoring.drawn_policy import fitted_cases, labels_digest
from judgetrial.scoring.fitting import fit_among
from judgetrial.scoring.label_sample import labels_look_chosen
from judgetrial.stats.hypergeometric import chance_of_at_most
from judgetrial.stats.intervals import design_effect
from judgetrial.study.schema import CASCADE
from judgetrial.study.wordings import cheap_wordings

# The p-value below which the judges are said to agree less than at certification.
AGREEMENT_LEVEL = 0.01


def review_bounds(info: CascadeInfo, scored: ScoredStudy, certifier: ScoredStudy | None) -> None:
    """Note in `info` whether its policy's bounds are withdrawn or unchecked, and take withdrawn ones out of it.

    `certifier` is the study that certified the policy: this one, another, or None if the project lacks it.
    """
    policy = info.policy
    if policy is None or all(bound.bound is None for bound in policy.bounds.values()):
        return
    if certifier is scored:
        info.withdrawn = _at_certification(scored, policy)
    elif certifier is None:
        info.unchecked = "source_missing"
    elif _at_certification(certifier, policy):
        info.withdrawn = "withdrawn_at_source"
    elif policy.extract != _cheap_judges_rules(certifier):
        info.withdrawn = "mended_extract"
    else:
        _review_reuse(info, policy, scored, certifier)
    if info.withdrawn:
        info.policy = msgspec.structs.replace(policy, bounds={})


def _cheap_judges_rules(scored: ScoredStudy) -> dict[str, Any]:
    """The `extract` by which a study reads its cheap judge's replies."""
    assert scored.study.cascade
    return scored.study.judges[scored.study.cascade.first].extract_rules()


def _at_certification(certifier: ScoredStudy, policy: Policy) -> Withdrawal | None:
    """Why the development cases do not certify this policy today, or None if they do."""
    study = certifier.study
    dev = certifier.cascade_cases(study.fitting_variant, dev=True)
    assert study.cascade and isinstance(study.cascade.policy, PolicyKind)
    if policy.rounds:
        drawn = dev[dev["case"].isin(fitted_cases(certifier.draw, policy) if certifier.draw else [])]
        # A published copy renames its cases, and so keeps no hash of their labels.
        if policy.labels and policy.labels != labels_digest(drawn):
            return "corrected_label"
        return "mended_extract" if policy.mended else None
    if _rests_on_a_wrong_label(certifier, policy, dev):
        return "corrected_label"
    if labels_look_chosen(dev):
        return "chosen_labels"
    today = msgspec.structs.replace(policy, clear=None, flag=None, accept=None, bounds={})
    fit_among(cheap_wordings(study), study.cascade.policy, today, dev)
    if policy.mended and (today.thresholds, today.bounds) != (policy.thresholds, policy.bounds):
        return "mended_extract"
    # Routes are compared, since thresholds anywhere between the same two scores carry the same bound.
    frozen, refitted = (route_cases(each, dev, study.seed) for each in (policy, today))
    is_looser = (
        frozen["route"].notna() & ~frozen["asks_strong"] & (frozen["route"] != refitted["route"])
    ).any()
    is_supported = all(_supports(today.bounds.get(risk), bound) for risk, bound in policy.bounds.items())
    return None if is_supported and not is_looser else "not_certified_today"


def _rests_on_a_wrong_label(certifier: ScoredStudy, policy: Policy, dev: pd.DataFrame) -> bool:
    """Whether a label that the policy was fitted on has been corrected since."""
    cases, questions = set(dev["case"]), {*policy.questions, DEFECT}
    changes = certifier.tables.facts.changes
    return any(each.fitted and each.subject in cases and each.part in questions for each in changes)


def _supports(today: Bound | None, frozen: Bound) -> bool:
    """Whether today's count of the evidence bears out a frozen bound."""
    if frozen.bound is None:
        return True
    if today is None or today.bound is None:
        return False
    return today.units >= frozen.units or today.bound <= frozen.bound


def _review_reuse(info: CascadeInfo, policy: Policy, scored: ScoredStudy, certifier: ScoredStudy) -> None:
    """Compare these cases with those that certified the policy, in the judges' agreement and in the scores."""
    then, now = _compared(certifier, policy, prefer_dev=True), _compared(scored, policy, prefer_dev=False)
    # Route by route, since a live cascade asks the strong judge only about the hard cases.
    p_values = {
        asks_strong: _agreement_fell_p(before, after)
        for asks_strong, before in then.groupby("asks_strong")
        if len(after := now[now["asks_strong"] == asks_strong])
    }
    if p_values and min(p_values.values()) < AGREEMENT_LEVEL / len(p_values):
        info.withdrawn = "agreement_fell"
    elif info.shift and info.shift.shifted:
        info.withdrawn = "scores_shifted"
    elif False not in p_values:
        info.unchecked = "no_strong_answers"


def _compared(scored: ScoredStudy, policy: Policy, *, prefer_dev: bool) -> pd.DataFrame:
    """The routed cases that both judges decided, from whichever pass has the most of them.

    With `prefer_dev` they are the development cases, if the strong judge answered those.
    """

    def decided(variant: str, *, dev: bool = False) -> pd.DataFrame:
        cases = scored.cascade_cases(variant, dev=dev)
        return cases[cases["first_decision"].notna() & cases["then_decision"].notna()]

    if not (prefer_dev and len(cases := decided("", dev=True))):
        cases = max(decided(CASCADE), decided(""), key=len)
    return route_cases(policy, cases, scored.study.seed)


def _agreement_fell_p(before: pd.DataFrame, after: pd.DataFrame) -> float:
    """Fisher's one-sided p-value that the judges disagree no more often after than before."""

    def counted(cases: pd.DataFrame) -> tuple[int, int]:
        differ = (cases["first_decision"] != cases["then_decision"]).to_numpy(bool)
        effect = design_effect(differ, cases["family_code"])
        return round(differ.sum() / effect), round((~differ).sum() / effect)

    (differed, agreed), (differ_now, agree_now) = counted(before), counted(after)
    cases = differed + agreed + differ_now + agree_now
    return chance_of_at_most(
        agree_now, drawn=agree_now + differ_now, positives=agreed + agree_now, size=cases
    )
