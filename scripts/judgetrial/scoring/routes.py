"""A study's cascade, routed from its own calls or replayed from the baselines."""

from judgetrial.cascade.routing import Routed, route_all
from judgetrial.cascade.units import by_case, cascade_cases, cascade_shapes, make_units
from judgetrial.policy import Policy
from judgetrial.scoring.results import Results
from judgetrial.study.schema import CASCADE


def routed(
    results: Results, policy: Policy | None, variant: str = CASCADE, repeat: int = 0, *, dev: bool = False
) -> list[Routed]:
    """Any variant but the cascade's own is a replay, which is hypothetical."""
    study, manifest = results.study, results.manifest
    assert study.cascade
    first, then = (
        by_case(study, manifest, results.responses, judge, variant, repeat)
        for judge in (study.cascade.first, study.cascade.then)
    )
    units = make_units(
        cascade_cases(study, manifest, dev=dev), cascade_shapes(study, manifest), first, then, study
    )
    return route_all(policy, units, study.seed) if policy else [Routed(unit, None) for unit in units]
