"""Which judge is the reference: the one that the others might replace."""

from collections.abc import Mapping

import pandas as pd

from judgetrial.study.labelling import named_judges
from judgetrial.study.schema import Study


def reference_judge(study: Study, costs: Mapping[str, "pd.Series[float]"]) -> str:
    """Choose among these judges: the study's `reference`, the cascade's strong judge, the dearest, or the last.

    `costs` holds what each of a judge's answers cost. The dearest is known only if all of them are.
    """
    for named in (study.reference, study.cascade and study.cascade.then):
        if named and named in costs:
            return named
    compares = study.labelling and study.labelling.goal == "comparison"
    replacement = named_judges(study)[0] if compares else None
    candidates = [judge for judge in costs if judge != replacement] or list(costs)
    # Rounded, so that floating-point noise breaks no tie.
    means = {judge: round(float(costs[judge].mean(skipna=False)), 15) for judge in reversed(candidates)}
    return candidates[-1] if any(map(pd.isna, means.values())) else max(means, key=means.__getitem__)
