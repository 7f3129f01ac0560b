"""What a study's `labelling` should give, said before anyone labels."""

from collections.abc import Mapping

from judgetrial.common.draws import Draw
from judgetrial.common.records import Manifest
from judgetrial.evidence.responses import Response
from judgetrial.inputs.sources import Sources
from judgetrial.scoring.draws import find_draw
from judgetrial.scoring.strata import labelled_topic
from judgetrial.stats.intervals import tango
from judgetrial.stats.rates import expected_width, round_confidence
from judgetrial.stats.thresholds import upper_bound
from judgetrial.study.schema import Study

# Until the judges have answered, the forecast for a comparison is for this share of disagreements.
EXAMPLE_DISAGREEMENT = 0.2
# The confidence at which the forecast for a policy is worded, unless the policy states its own.
CONFIDENCE = 0.95


def forecast(study: Study, manifest: Manifest, sources: Sources, responses: Mapping[str, Response]) -> str:
    """Word the interval or the bound that `n` labels should give, from the answers that are in so far."""
    assert study.labelling
    n, goal = study.labelling.n, study.labelling.goal
    record = find_draw(study, manifest, sources, responses)
    if record is None:
        task, _, _ = labelled_topic(study, manifest)
        cases = sum(case.task == task for case in manifest.cases)
        return f"{_before_answers(goal, min(n, cases), cases)}. The cases are drawn once the answers are in"
    draw = record.draw
    n = min(max([n, *draw.rounds]), len(draw.sheet))
    if goal == "rate":
        return _of_rate(draw, n)
    return _of_comparison(draw, n) if goal == "comparison" else _of_policy(study, draw, n)


def _points(width: float) -> str:
    """Word the width of an interval as a margin on either side."""
    return f"±{50 * width:.1f} points"


def _difference_width(n: int, differing: int, cases: int) -> float:
    """The width of the interval for a difference in accuracy, if each judge is right on half of `n` disagreements."""
    if n >= differing:
        return 0.0
    low, high = tango(n / 2, n / 2, n)
    return (high - low) * differing / cases


def _before_answers(goal: str, n: int, cases: int) -> str:
    if goal == "rate":
        width = expected_width([cases], [n], [0.5])
        return f"{n:,} labels should give a 95% interval for a rate of about {_points(width)} or less"
    width = _difference_width(n, round(EXAMPLE_DISAGREEMENT * cases), cases)
    return (
        f"if the judges differ on {EXAMPLE_DISAGREEMENT:.0%} of cases, up to {n:,} labels should give a 95% "
        f"interval for their difference in accuracy of about {_points(width)}"
    )


def _of_rate(draw: Draw, n: int) -> str:
    on_sheet = set(draw.sheet[:n])
    labels = [len(on_sheet.intersection(ids)) for ids in draw.strata]
    confidence = round_confidence(len({*draw.rounds, n}))
    sizes = [len(ids) for ids in draw.strata]
    width = expected_width(sizes, labels, draw.mean_scores, confidence=confidence)
    at_worst = expected_width([draw.population], [n], [0.5], confidence=confidence)
    return (
        f"{n:,} labels should give a {100 * confidence:.3g}% interval for the rate of about {_points(width)} "
        f"if the scores of {draw.judges[0]} are borne out. A rate near 50% from a simple random sample "
        f"gets {_points(at_worst)}"
    )


def _of_comparison(draw: Draw, n: int) -> str:
    [differing] = map(len, draw.strata)
    start = f"{' and '.join(draw.judges)} differ on {differing:,} of {draw.population:,} cases"
    if n >= differing:
        return f"{start}. Labelling those gives their difference in accuracy on these cases exactly"
    width = _difference_width(n, differing, draw.population)
    return (
        f"{start}. {n:,} labels should give a 95% interval for their difference in accuracy of about "
        f"{_points(width)}"
    )


def _of_policy(study: Study, draw: Draw, n: int) -> str:
    settings = study.cascade.policy.model_dump() if study.cascade else {}
    confidence = settings.get("confidence") or CONFIDENCE
    width = expected_width([draw.population], [n], [0.5])
    return (
        f"{n:,} labels should give a 95% interval for an accuracy of about {_points(width)} or less. At "
        f"{confidence:.0%} confidence they can certify no risk below {upper_bound(0, n, 1 - confidence):.1%}, "
        "and a risk among defects counts only the labelled defects"
    )
