"""Answers that change: between repeats, under variants, and from the study that this one extends."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

from judgetrial.analysis.article import DECISION, Change, Comparison, FlipContrast, Flips
from judgetrial.analysis.measures import directions, grouped, mean, paired, rate
from judgetrial.analysis.passes import Pass, Passes
from judgetrial.evidence.responses import Response
from judgetrial.inputs.cases.labels import gold_decision
from judgetrial.policy import signal


class Pair(NamedTuple):
    """Two answers to one question about one case."""

    case: str
    cluster: str
    gold: str | None
    before: str
    after: str
    variation: float | None


def _pairs(
    passes: Passes, task: str, question: str, old: Mapping[str, Response], new: Mapping[str, Response]
) -> Iterator[Pair]:
    defects = passes.defect_shapes(task)
    for case in new:
        if case not in old:
            continue
        gold, variation = passes.manifest.case[case].gold, None
        if question == DECISION:
            right = gold_decision(gold, list(defects), nouls=True)
            before, after = (signal(side[case].answers, defects).decision for side in (old, new))
        elif (one := old[case].answers.get(question)) and (other := new[case].answers.get(question)):
            right, before, after = gold.get(question), one.label, other.label
            p, q, labels = (
                one.probabilities or {},
                other.probabilities or {},
                passes.manifest.shapes_of(case)[question].labels,
            )
            if p.keys() == q.keys() == set(labels):
                variation = math.fsum(abs(p[label] - q[label]) for label in labels) / 2
        else:
            continue
        if before is not None and after is not None:
            yield Pair(case, passes.cluster[case], right, before, after, variation)


def _questions(passes: Passes, task: str) -> list[str]:
    return [*([DECISION] if len(passes.defect_shapes(task)) > 1 else []), *passes.manifest.shapes[task]]


def flips(passes: Passes) -> tuple[list[Flips], list[FlipContrast]]:
    later = (key for key in passes.responses if not key.is_first and key.first in passes.responses)
    found: list[Flips] = []
    by_condition: dict[tuple[str, str, str, str], dict[str, dict[str, Pair]]] = {}
    for (first, against), keys in grouped(later, lambda key: (key.first, key.against)).items():
        for question in _questions(passes, first.task):
            old = passes.responses[first]
            pairs = [
                pair
                for key in keys
                for pair in _pairs(passes, first.task, question, old, passes.responses[key])
            ]
            if not pairs:
                continue
            found.append(
                Flips(
                    *(first.judge, first.task, question, first.condition, against),
                    rate((pair.before != pair.after, pair.cluster) for pair in pairs),
                    directions((pair.before, pair.after) for pair in pairs),
                    mean(pair.variation for pair in pairs),
                    sum(pair.gold is not None for pair in pairs),
                    sum(pair.before == pair.gold for pair in pairs),
                    sum(pair.after == pair.gold for pair in pairs),
                    passes.stage[keys[-1]],
                )
            )
            if len(keys) == 1 and len(passes.study.conditions) > 1:
                cell = by_condition.setdefault((first.judge, first.task, question, against), {})
                cell[first.condition] = {pair.case: pair for pair in pairs}
    seed = passes.study.seed if passes.study.flip_seed is None else passes.study.flip_seed
    contrasts = []
    for names, cell in by_condition.items():
        for left, right in combinations([c for c in passes.conditions(names[1]) if c in cell], 2):
            both = ((pair, cell[right][case]) for case, pair in cell[left].items() if case in cell[right])
            if result := paired(
                ((a.case, a.before != a.after, b.before != b.after, a.cluster) for a, b in both), seed
            ):
                contrasts.append(FlipContrast(*names, left, right, result))
    return found, contrasts


def comparisons(passes: Passes, earlier: Passes) -> Iterator[Comparison]:
    """A judge is compared with its namesake; a new one with every judge that it replaces."""
    name, before, after = earlier.results.loaded.layout.name, earlier.study.judges, passes.study.judges
    replaced = [judge for judge in before if judge not in after] or list(before)
    for key in (key for key in passes.responses if key.is_first):
        for judge, question in product(
            [key.judge] if key.judge in before else replaced, _questions(passes, key.task)
        ):
            old = earlier.responses.get(Pass(judge, key.task, key.condition), {})
            if not (pairs := list(_pairs(passes, key.task, question, old, passes.responses[key]))):
                continue
            outcomes = (
                (f"{p.case}__{key.condition}", p.before == p.gold, p.after == p.gold, p.cluster)
                for p in pairs
                if p.gold
            )
            yield Comparison(
                *(name, judge, key.judge, key.task, question, key.condition),
                rate((pair.before != pair.after, pair.cluster) for pair in pairs),
                mean(pair.variation for pair in pairs),
                paired(outcomes, passes.study.seed),
                [
                    Change(pair.case, pair.gold, pair.before, pair.after)
                    for pair in pairs
                    if pair.before != pair.after
                ],
            )
