"""Times the statistics behind each feature, at its usual size and at ten times that, in processor seconds.

Run it as `python benchmarks/features_statistics.py`. Imports and the making of the inputs are not timed.
"""

import io
import tempfile
import time
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import judgetrial
from judgetrial.analysis.monitor import monitor
from judgetrial.analysis.queue import review_queue
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.layout import Layout
from judgetrial.scoring.strata import continued, new_draw
from judgetrial.settings.labelling import Labelling
from judgetrial.stats.alarm import watch
from judgetrial.stats.pile import next_step
from judgetrial.stats.rates import Sample, difference_interval, future_rate_interval, rate_interval
from judgetrial.stats.recall import search_pile
from judgetrial.stats.strata import allocate, cut_strata
from judgetrial.stats.thresholds import certify_accept
from judgetrial.steps.build import Build, Options

PERIOD_CASES = 1000


def pile(cases, seed=0):
    """A calibrated judge's probabilities of a defect, and whether each case has one."""
    random = np.random.default_rng(seed)
    scores = random.beta(0.15, 0.85, cases).round(4)
    return scores, random.random(cases) < scores


def labelled_sample(labels, seed=0):
    """The counts from a rate draw of so many labels, among fifty times as many cases."""
    scores, defective = pile(50 * labels, seed)
    strata = cut_strata(scores)
    sizes = np.bincount(strata)
    drawn = allocate(sizes, np.bincount(strata, scores) / sizes, labels)
    return sizes, drawn, [defective[strata == stratum][:count].sum() for stratum, count in enumerate(drawn)]


def rate(labels):
    sample = labelled_sample(labels)
    return lambda: (rate_interval(*sample), future_rate_interval(*sample))


def difference(labels):
    return partial(difference_interval, Sample(*labelled_sample(labels)), Sample(*labelled_sample(labels, 1)))


def threshold(cases):
    scores, defective = pile(cases)
    families = np.random.default_rng(0).integers(cases, size=cases)
    confidence, wrong = np.maximum(scores, 1 - scores), (scores > 0.5) != defective
    return partial(certify_accept, confidence, wrong, families, risk=0.05, delta=0.05)


def to_the_end(step, truth):
    """Answer each round of an audit, until it asks no more."""
    answers = {}
    while asked := step(answers).ask:
        answers.update(zip(asked, truth[asked].tolist(), strict=True))


def agreement(cases):
    scores, defective = pile(cases)
    audit = partial(next_step, np.maximum(scores, 1 - scores), scores > 0.5, target=0.95, delta=0.05, seed=0)
    return partial(to_the_end, audit, (scores > 0.5) == defective)


def recall(cases):
    scores, defective = pile(cases)
    search = partial(search_pile, scores, scores > 0.5, recall=0.9, precision=0.9, delta=0.05, seed=0)
    return partial(to_the_end, search, defective)


def alarm(cases):
    return partial(watch, (np.random.default_rng(0).random(cases) < 0.03).tolist(), bound=0.05, alpha=0.05)


def cascade_study(folder, name, cases, follows=None):
    """Score a cascade of two recorded judges, or a period that follows one."""
    scores, defective = pile(cases)
    ids = [f"{name}-{number}" for number in range(cases)]
    table = pd.DataFrame(
        {"id": ids, "text": ids, "cheap": scores, "strong": np.where(defective, "yes", "no")}
    )
    study = {
        "cases": {"id": "id", "state": ["text"]},
        "questions": {"faulty": {"type": "yes_no", "instructions": "Is it faulty?"}},
        "judges": {
            "cheap": {"provider": "recorded", "answers": {"faulty": {"probability": "cheap"}}},
            "strong": {"provider": "recorded", "answers": {"faulty": "strong"}},
        },
        "cascade": {"first": "cheap", "then": "strong", "policy": {"clear": 0.1, "flag": 0.9}},
    }
    with redirect_stderr(io.StringIO()):
        judgetrial.run(
            {"follows": follows} if follows else study, cases=table, folder=folder, name=name, live=True
        )
    build = Build(Layout(name, Path(folder)), Options())
    return build.study, build.tables, build.policy


def series(periods):
    with tempfile.TemporaryDirectory() as folder:
        *first, policy = cascade_study(folder, "first", PERIOD_CASES)
        *later, _ = cascade_study(folder, "later", PERIOD_CASES, follows="first")
    return partial(monitor, [ScoredStudy(*first), *(ScoredStudy(*later) for _ in range(periods))], policy)


def queue(cases):
    with tempfile.TemporaryDirectory() as folder:
        study, tables, policy = cascade_study(folder, "queue", cases)
    return partial(review_queue, ScoredStudy(study, tables), policy)


def draw(cases):
    with tempfile.TemporaryDirectory() as folder:
        study, _, _ = cascade_study(folder, "draw", cases)
        results = Build(Layout("draw", Path(folder)), Options()).results
    study = study.model_copy(
        update={"labelling": Labelling.model_validate({"for": "rate", "n": cases // 25})}
    )
    return lambda: continued(new_draw(study, results.manifest, results.responses), study.labelling.n, seed=0)


FEATURES = [
    ("Drawing one case in 25 for labelling", draw, 5000, "cases"),
    ("A true rate, in these cases and in future ones", rate, 200, "labels"),
    ("The difference between two groups' rates", difference, 200, "labels in each"),
    ("Certifying a threshold", threshold, 1000, "cases"),
    ("All rounds of an agreement audit", agreement, 10_000, "cases"),
    ("All rounds of a recall policy", recall, 10_000, "cases"),
    ("The alarm", alarm, 10_000, "audited cases"),
    ("The monitor", series, 12, f"periods of {PERIOD_CASES:,} cases"),
    ("Ordering the review queue", queue, 5000, "cases"),
]


def seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def main():
    print("| Statistic | Usual size | Seconds | At ten times the size |\n|---|---|---|---|")
    for title, prepare, size, unit in FEATURES:
        usual, larger = (seconds(prepare(times * size)) for times in (1, 10))
        print(f"| {title} | {size:,} {unit} | {usual:.3f} | {larger:.3f} |", flush=True)


if __name__ == "__main__":
    main()
