"""The policy that a study routes by: the frozen one, another study's, or a new one."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from judgetrial.common.errors import say
from judgetrial.common.records import Manifest
from judgetrial.evidence.lock import read_policy
from judgetrial.policies.frozen import Policy
from judgetrial.study.load import LoadedStudy
from judgetrial.study.schema import Study


def study_policy(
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
        # Imported only then, because fitting brings pandas with it.
        from judgetrial.scoring.fitting import fit_policy

        policy = fit_policy(loaded, manifest, dev_response_files, mirror)
    if policy:
        _say_what_is_lacking(layout.name, policy)
        policy = _with_todays_extract(loaded.study, policy)
    return policy


def _with_todays_extract(study: Study, policy: Policy) -> Policy:
    """The policy with the cheap judge's `extract` as it is now, so that a service reads replies as the study does."""
    assert study.cascade
    rules = study.judges[study.cascade.first].extract_rules()
    if rules == policy.extract:
        return policy
    return msgspec.structs.replace(policy, extract=rules, mended=True).hashed()


def _say_what_is_lacking(name: str, policy: Policy) -> None:
    """Tell the user where the development cases are too few, or too unlike the rest, to certify a risk."""
    if policy.withheld:
        say(
            f"{name}: nothing can be certified: the labelled development cases differ from the unlabelled "
            "ones. Label all of them, or a random sample."
        )
        return
    for risk, bound in policy.bounds.items():
        if bound.bound is None and bound.units < bound.needed:
            say(
                f"{name}: nothing can be certified about {risk.replace('_', ' ')}s: that needs {bound.needed} "
                f"independent, answered development cases of the kind, and there are {bound.units}."
            )
