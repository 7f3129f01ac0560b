"""The strata that suit a labelling goal, and the order in which their cases go on the sheet."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from msgspec.structs import replace

from judgetrial.common.draws import Draw
from judgetrial.common.records import Manifest
from judgetrial.evidence.responses import Response
from judgetrial.inputs.cases.sampling import shuffled
from judgetrial.scoring.decisions import Questions, decisions_frame, topics_of
from judgetrial.scoring.reference import reference_judge
from judgetrial.stats.intervals import Floats
from judgetrial.stats.strata import allocate, cut_strata
from judgetrial.study.labelling import judges_of_every_case, labelled_question, named_judges
from judgetrial.study.schema import CASCADE, Study

# The chance that is assumed for the answer of a judge that gives no probability. It bears on the width alone.
BARE_ANSWER_CHANCE = 0.9
# The strata take turns within runs of this many rows in random order, so that a row's place tells nothing.
SHUFFLED_ROWS = 10


def labelled_topic(study: Study, manifest: Manifest) -> tuple[str, str, Questions]:
    """The task that a draw serves, with the name and the questions of its topic."""
    task, question = labelled_question(study)
    topics = topics_of(study, task, manifest.shapes[task])
    return next((task, name, questions) for name, questions in topics.items() if question in questions)


def new_draw(study: Study, manifest: Manifest, responses: Mapping[str, Response]) -> Draw | None:
    """Make the strata for a study's goal, with an empty sheet. None while it lacks answers that it rests on."""
    assert study.labelling
    task, topic, questions = labelled_topic(study, manifest)
    condition = study.cascade_condition(study.all_tasks[task])
    blank = Draw(study.labelling.goal, task, topic, condition, [], 0, [], [], [], [])
    if blank.goal == "policy":
        cases = [case for case in manifest.cases if case.task == task]
        ids = [case.id for case in cases if case.split == "dev"] or [case.id for case in cases]
        draw = replace(blank, population=len(ids), strata=[ids])
    else:
        passes = {
            judge: _first_pass(study, manifest, responses, blank, judge)
            for judge in judges_of_every_case(study)
        }
        judges = _cheap_and_reference(study, manifest, passes)[: 1 if blank.goal == "rate" else 2]
        finished = [own for judge in judges if (own := passes[judge]) is not None]
        if not judges or len(finished) < len(judges):
            return None
        blank = replace(blank, judges=judges)
        if blank.goal == "rate":
            draw = _by_score(blank, finished[0], questions)
        else:
            draw = _disagreements(blank, manifest, *finished)
    # Not the study's seed as it is, which `sample` and the audit use.
    return replace(draw, strata=[shuffled(ids, f"{study.seed} labelling") for ids in draw.strata])


def _first_pass(
    study: Study, manifest: Manifest, responses: Mapping[str, Response], draw: Draw, judge: str
) -> pd.DataFrame | None:
    """A judge's decisions about the draw's topic, by case. None until it has finished."""
    variant = "" if judge in study.baseline_judges else CASCADE
    planned = [
        each
        for each in manifest.evaluations
        if (each.judge, each.condition, each.variant, each.repeat) == (judge, draw.condition, variant, 0)
        and manifest.case[each.case].task == draw.task
    ]
    if not planned or any(each.id not in responses for each in planned):
        return None
    decisions = decisions_frame(study, manifest, ((each, responses[each.id]) for each in planned))
    decisions = decisions[decisions["topic"] == draw.question].set_index("case")
    return decisions if decisions["settled"].all() else None


def _cheap_and_reference(
    study: Study, manifest: Manifest, passes: Mapping[str, pd.DataFrame | None]
) -> list[str]:
    """The cheap judge and then the reference, as the verdict takes them. Empty while unfinished judges hide it."""
    assert study.labelling
    cheap, reference = named_judges(study)
    if len(passes) == 1:
        return list(passes)
    if cheap and study.labelling.goal == "rate":
        return [cheap]
    if reference is None:
        costs, dev = {}, [case.id for case in manifest.cases if case.split == "dev"]
        for judge, own in passes.items():
            if own is None:
                return []
            costs[judge] = own["cost_usd"][own["answered"] & ~own.index.isin(dev)]
        reference = reference_judge(study, costs)
    return [cheap or next(judge for judge in passes if judge != reference), reference]


def _by_score(blank: Draw, cheap: pd.DataFrame, questions: Questions) -> Draw:
    """Divide all cases into strata of the cheap judge's score."""
    scores = _chances(cheap, is_yes_no=next(iter(questions.values())).type == "noul")
    numbers = cut_strata(scores)
    members = [numbers == number for number in np.unique(numbers)]
    return replace(
        blank,
        population=len(cheap),
        strata=[cheap.index[member].tolist() for member in members],
        mean_scores=[round(float(scores[member].mean()), 12) for member in members],
    )


def _chances(cheap: pd.DataFrame, *, is_yes_no: bool) -> Floats:
    """How likely a judge holds each case to be a yes or, for other questions, to have its commonest answer."""
    decisions, numbers = cheap["decision"], cheap["score"]
    counted = "defect" if is_yes_no else min(decisions.mode(), default="")
    confidence = cheap["confidence"].fillna(BARE_ANSWER_CHANCE)
    chances = confidence.where(decisions == counted, 1 - confidence)
    if is_yes_no and numbers.nunique() > 1:
        are_chances = numbers.dropna().between(0, 1).all()
        chances = numbers if are_chances else (numbers - numbers.min()) / (numbers.max() - numbers.min())
    return np.asarray(chances.where(decisions.notna()).fillna(0.5), dtype=np.float64)


def _disagreements(blank: Draw, manifest: Manifest, cheap: pd.DataFrame, reference: pd.DataFrame) -> Draw:
    """Make one stratum of the evaluation cases that the reference answered, and the cheap judge otherwise."""
    given = cheap["decision"].fillna("").to_dict()
    compared = {
        str(case): decision
        for case, decision in reference["decision"].dropna().items()
        if case in given and manifest.case[str(case)].split != "dev"
    }
    differing = [case for case, decision in compared.items() if given[case] != decision]
    return replace(blank, population=len(compared), strata=[differing])


def fits_the_answers(study: Study, manifest: Manifest, responses: Mapping[str, Response], draw: Draw) -> bool:
    """Whether a draw is still a sample of what it speaks of. One whose answers are not all in passes.

    A comparison's is a sample of the cases on which its judges differ, and edited answers can change those.
    Any other holds whatever the answers are.
    """
    if draw.goal != "comparison":
        return True
    cheap, reference = (_first_pass(study, manifest, responses, draw, judge) for judge in draw.judges)
    if cheap is None or reference is None:
        return True
    return set(_disagreements(draw, manifest, cheap, reference).strata[0]) == set(draw.strata[0])


def continued(draw: Draw, n: int, seed: int) -> Draw:
    """Lengthen a draw's sheet to `n` cases, or to all that there are. The rows that it has stay as they are."""
    sizes = [len(ids) for ids in draw.strata]
    n, on_sheet = min(n, sum(sizes)), set(draw.sheet)
    if n <= len(draw.sheet):
        return draw
    allocation = [n] if len(sizes) == 1 else list(allocate(sizes, draw.mean_scores, n))
    taken = Counter({stratum: len(on_sheet.intersection(ids)) for stratum, ids in enumerate(draw.strata)})
    rows = range(len(draw.sheet), n)
    turns, counts = {}, taken.copy()
    for row in rows:
        open_strata = [stratum for stratum, size in enumerate(sizes) if counts[stratum] < size]
        # The stratum that is furthest behind its share of the rows so far.
        behind = max(open_strata, key=lambda stratum: allocation[stratum] * (row + 1) - counts[stratum] * n)
        turns[str(row)] = behind
        counts[behind] += 1
    sheet = list(draw.sheet)
    for key in sorted(shuffled(turns, f"{seed} rows"), key=lambda key: int(key) // SHUFFLED_ROWS):
        stratum = turns[key]
        sheet.append(draw.strata[stratum][taken[stratum]])
        taken[stratum] += 1
    return replace(draw, sheet=sheet)
