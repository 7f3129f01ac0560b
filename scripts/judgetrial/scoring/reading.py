"""How much of a study's long runs each judge was shown."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from judgetrial.common.reading import Reading
from judgetrial.scoring.results import Results


def readings(results: Results, routing: pd.DataFrame) -> Iterator[Reading]:
    """Sum up the reading of each judge that was asked about a run past its bound."""
    study, manifest = results.study, results.manifest
    windows: dict[str, dict[str, int]] = defaultdict(dict)
    has_cut_runs = any(case.cut_share for case in manifest.cases)
    if not (has_cut_runs or any(evaluation.windows for evaluation in manifest.evaluations)):
        return
    for evaluation, _ in results.asked():
        windows[evaluation.judge][evaluation.case] = evaluation.windows
    alone = routing["route"].isin(("clear", "accept")) & (routing["decision"] == "clean")
    cleared = set(routing["case"][alone])
    for name, judge in study.judges.items():
        counts = [count for count in windows[name].values() if count]
        cut = [] if judge.bound else [case for case in windows[name] if manifest.case[case].cut_share]
        shares = [1 - manifest.case[case].cut_share for case in cut] or [1.0]
        is_first = study.cascade and study.cascade.first == name
        if counts or cut:
            yield Reading(
                judge=name,
                cases=len(windows[name]),
                windowed=len(counts),
                windows=sum(counts),
                cut=len(cut),
                mean_read=round(sum(shares) / len(shares), 6),
                least_read=round(min(shares), 6),
                cleared=len(cleared.intersection(cut)) if is_first else 0,
            )
