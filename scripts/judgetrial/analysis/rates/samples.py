"""Which cases a question's labels speak of, and how the labelled ones were chosen."""

from dataclasses import dataclass

import pandas as pd

from judgetrial.analysis.article.rates import NoRate, Sampling
from judgetrial.analysis.columns import ABSENT, places
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.draws import Draw
from judgetrial.common.frames import plain_rows
from judgetrial.scoring.label_sample import LEVEL, labels_look_chosen
from judgetrial.stats.hypergeometric import chance_of_at_most

# Labels count as drawn by family once a labelled case has this many more labelled relatives than by chance.
MOST_EXTRA_RELATIVES = 0.25


@dataclass
class LabelSample:
    """The cases that a rate speaks of, and the labels that may count toward it."""

    sampling: Sampling
    cases: pd.DataFrame
    """By `case_row`: `family_code`, `stratum`, `gold`, and `skipped` for a case that was seen and given no label.

    `or_else` is the other level, where a mean rating lies halfway between two.
    """
    draw: Draw | None = None


def label_sample(scored: ScoredStudy, task: str, question: str) -> LabelSample | NoRate | None:
    """Find the labels from which a question's rates follow, or the reason why none do.

    None for a question that nobody has labelled or has been asked to.
    """
    cases, draw = _labelled_cases(scored, task, question), scored.tables.draw
    seen = cases["gold"].notna() | cases["skipped"]
    if cases["gold"].notna().all():
        return LabelSample("all", cases)
    if draw and draw.task == task:
        return _drawn_sample(cases, draw, question)
    if cases["gold"].isna().all():
        return None
    if seen.all():
        return LabelSample("all", cases)
    if _look_chosen(scored, task, question, cases["gold"]) or _favour_a_group(scored, seen):
        return "chosen"
    if _keep_families_together(seen, cases["family_code"]):
        return "by_family"
    return LabelSample("assumed_random", cases)


def _labelled_cases(scored: ScoredStudy, task: str, question: str) -> pd.DataFrame:
    """A task's cases as one stratum, with their labels. One whose raters have no majority counts as skipped."""
    labels, votes = scored.tables.labels, scored.tables.votes
    cases = scored.cases[["case", "family_code"]][scored.cases["task"] == task]
    labels = labels[["case", "gold"]][labels["question"] == question]
    gold = pd.Series(
        labels["gold"].array.take(places(cases["case"], labels["case"]), allow_fill=True), cases.index
    )
    shape = scored.tables.facts.shapes[task][question]
    or_else = None
    if shape.type == "score":
        ratings = gold.dropna().unique()
        nearest = {rating: [x for x in shape.labels if shape.is_right(x, rating)] for rating in ratings}
        or_else = gold.map({rating: levels[1] for rating, levels in nearest.items() if len(levels) > 1})
        gold = gold.map({rating: levels[0] for rating, levels in nearest.items()})
    voted_on = places(cases["case"], votes["case"][votes["question"] == question]) != ABSENT
    return cases.assign(stratum=0, gold=gold, or_else=or_else, skipped=gold.isna() & voted_on)


def _drawn_sample(cases: pd.DataFrame, draw: Draw, question: str) -> LabelSample | NoRate:
    """Keep the drawn cases' labels alone, since nothing is known of how any others were chosen."""
    if draw.goal == "comparison":
        return "disagreements"
    if not draw.labelled.get(question):
        return "not_labelled"
    strata = cases["case"].map({case: number for number, ids in enumerate(draw.strata) for case in ids})
    cases = cases[strata.notna()]
    gold = cases["gold"].where(cases["case"].isin(draw.labelled[question]))
    reached = cases["case"].isin([*draw.labelled[question], *draw.skipped.get(question, [])])
    cases = cases.assign(stratum=strata, gold=gold, skipped=reached & gold.isna())
    return LabelSample("random" if draw.is_simple_random else "stratified", cases, draw)


def _look_chosen(scored: ScoredStudy, task: str, question: str, gold: "pd.Series[str]") -> bool:
    """Whether the labelled cases differ from the others in the judges' answers, in one split or over all."""
    for topic in scored.topics():
        if topic.task != task or question not in topic.questions:
            continue
        if scored.chosen_splits[topic.key]:
            return True
        if scored.judges(topic):
            cases = scored.compared(topic, scored.most_confident_judge(topic), None)
            if labels_look_chosen(cases.assign(gold=cases["case_row"].map(gold))):
                return True
    return False


def _favour_a_group(scored: ScoredStudy, labelled: "pd.Series[bool]") -> bool:
    """Whether some split or group has more or fewer of the labels than chance would give it."""
    columns = [scored.cases["split"], *scored.groups.values()]
    groups = pd.concat(labelled.groupby(column).agg(["size", "sum"]) for column in columns)
    cases, labels = len(labelled), int(labelled.sum())
    tail = min(
        min(
            chance_of_at_most(own, size, labels, cases),
            chance_of_at_most(size - own, size, cases - labels, cases),
        )
        for size, own in plain_rows(groups)
    )
    return bool(2 * tail < LEVEL / len(groups))


def _keep_families_together(labelled: "pd.Series[bool]", families: "pd.Series[int]") -> bool:
    """Whether relatives were labelled together, so that the labels are worth less than as many single draws."""
    by_family = labelled.groupby(families)
    sizes, drawn = by_family.size(), by_family.sum()
    relatives_labelled = (drawn * (drawn - 1)).sum()
    by_chance = (drawn * (sizes - 1)).sum() * labelled.mean()
    return bool(relatives_labelled - by_chance > MOST_EXTRA_RELATIVES * labelled.sum())
