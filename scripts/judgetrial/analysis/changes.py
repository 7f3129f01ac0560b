"""Answers that change: between repeats, under variants, and from the study that this one extends."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from judgetrial.analysis.article.changes import REPEAT, Change, Comparison, FlipContrast, Flips
from judgetrial.analysis.columns import ABSENT, places
from judgetrial.analysis.measures import directions, paired, rate
from judgetrial.analysis.scored_study import ScoredStudy, first_pass
from judgetrial.analysis.variation import NO_SCORE_ROW, Distributions, total_variation
from judgetrial.common.frames import plain_rows, right_answers
from judgetrial.common.records import DECISION
from judgetrial.study.schema import CASCADE

PASS = ["judge", "task", "condition", "variant", "repeat"]


def pass_name(variant: str) -> str:
    """What a later pass is called: its variant's name, or `repeat` for the same request sent again."""
    if variant == REPEAT:
        return f"{REPEAT} (variant)"
    return variant or REPEAT


def later_passes(scored: ScoredStudy) -> pd.DataFrame:
    """Each pass after the first, with the stage that it belongs to. A cascade's own calls are no such pass."""
    evaluations = scored.tables.evaluations
    is_later = (evaluations["variant"] != "") | (evaluations["repeat"] > 0)
    later = evaluations[is_later & (evaluations["variant"] != CASCADE)]
    return later.groupby(PASS, sort=False)[["stage"]].last().reset_index()


def _answers(scored: ScoredStudy) -> pd.DataFrame:
    """Every answer that was given to a question, and every decision over several defect questions."""
    columns = [*PASS, "question", "case", "gold", "answer"]
    scores = scored.tables.scores.rename(columns={"prediction": "answer"})[columns]
    decisions = scored.tables.decisions.rename(columns={"topic": "question", "decision": "answer"})[columns]
    decisions = decisions[decisions["question"] == DECISION].assign(score_row=NO_SCORE_ROW)
    answers = pd.concat([scores.assign(score_row=scores.index), decisions], ignore_index=True)
    return scored.numbered(answers[answers["answer"].notna()])


def _by_pass(answers: pd.DataFrame, keys: list[str]) -> dict[Any, pd.DataFrame]:
    """Split answers by these columns, and keep what is needed to compare them."""
    return dict(
        iter(answers.groupby(keys, sort=False)[["case", "family_code", "gold", "answer", "score_row"]])
    )


def _questions(scored: ScoredStudy, task: str) -> list[str]:
    """A task's questions, after the decision over its defect questions if it has several."""
    questions = list(scored.tables.facts.shapes[task])
    return [DECISION, *questions] if len(scored.defect_questions(task)) > 1 else questions


def _pairs(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The new answers that have an old one for their case: that is in `before`, and its score row in `old_row`."""
    rows = places(new["case"], old["case"])
    is_paired = rows != ABSENT
    rows = rows[is_paired]
    return new.take(np.flatnonzero(is_paired)).assign(
        before=old["answer"].array[rows], old_row=old["score_row"].to_numpy()[rows]
    )


def _total_variation(pairs: pd.DataFrame, old: Distributions, new: Distributions) -> float | None:
    return total_variation(old, pairs["old_row"].to_numpy(), new, pairs["score_row"].to_numpy())


def flips(scored: ScoredStudy) -> tuple[list[Flips], list[FlipContrast]]:
    """How often each judge's later passes differ from its first, and whether that depends on the condition."""
    later = later_passes(scored)
    if later.empty:
        return [], []
    answers = _by_pass(_answers(scored), [*PASS, "question"])
    distributions = Distributions(scored.tables.probabilities)
    measured: list[Flips] = []
    by_condition: dict[tuple[str, str, str, str], dict[str, pd.DataFrame]] = defaultdict(dict)
    for _, passes in later.groupby(["judge", "task", "condition", "variant"], sort=False):
        judge, task, condition, variant, _, stage = passes.iloc[-1]
        for question in _questions(scored, task):
            old = answers.get((judge, task, condition, "", 0, question))
            keys = ((judge, task, condition, variant, repeat, question) for repeat in passes["repeat"])
            new = [answers[key] for key in keys if key in answers]
            if old is None or not new or (pairs := _pairs(old, pd.concat(new))).empty:
                continue
            before, after, gold = pairs["before"], pairs["answer"], pairs["gold"]
            shape = scored.tables.facts.shapes[task].get(question)
            measured.append(
                Flips(
                    judge=judge,
                    task=task,
                    question=question,
                    condition=condition,
                    against=pass_name(variant),
                    flips=rate(before != after, pairs["family_code"]),
                    directions=directions(before, after),
                    total_variation=_total_variation(pairs, distributions, distributions),
                    labelled=int(gold.count()),
                    correct_before=int(right_answers(before, gold, shape).sum()),
                    correct_after=int(right_answers(after, gold, shape).sum()),
                    stage=stage,
                )
            )
            if len(passes) == 1 and len(scored.study.conditions) > 1:
                by_condition[judge, task, question, pass_name(variant)][condition] = pairs
    return measured, list(_flip_contrasts(scored, by_condition))


def _flip_contrasts(
    scored: ScoredStudy, by_condition: dict[tuple[str, str, str, str], dict[str, pd.DataFrame]]
) -> Iterator[FlipContrast]:
    """Compare how often a pass flips under every two conditions. `by_condition` holds its pairs of answers."""
    seed = scored.study.seed if scored.study.flip_seed is None else scored.study.flip_seed
    for (judge, task, question, against), pairs in by_condition.items():
        for left, right in combinations([c for c in scored.conditions(task) if c in pairs], 2):
            both = pairs[left].merge(pairs[right], on=["case", "family_code"], suffixes=("_left", "_right"))
            result = paired(
                both["before_left"] != both["answer_left"],
                both["before_right"] != both["answer_right"],
                ids=both["case"],
                families=both["family_code"],
                seed=seed,
            )
            if result:
                yield FlipContrast(judge, task, question, against, left, right, result)


def _shared_cases(scored: ScoredStudy, earlier: ScoredStudy) -> pd.DataFrame:
    """The ids, in the column `case`, that stand for the same case in both studies."""
    # Restored results have no hash of a case's text, and their import has checked the ids.
    restored = scored.tables.facts.restored or earlier.tables.facts.restored
    keys = ["case"] if restored else ["case", "identity"]
    return scored.cases[keys].merge(earlier.cases[keys])[["case"]]


def comparisons(scored: ScoredStudy, earlier: ScoredStudy) -> Iterator[Comparison]:
    """Compare each first pass with the extended study's: its namesake's, or that of each judge that it replaces."""
    old_judges = list(earlier.tables.evaluations["judge"].unique())
    old_judges = [judge for judge in earlier.study.judges if judge in old_judges]
    replaced = [judge for judge in old_judges if judge not in scored.study.judges] or old_judges
    keys = ["judge", "task", "condition", "question"]
    shared, dev_cases = _shared_cases(scored, earlier), scored.cases["case"][scored.cases["split"] == "dev"]
    old, new = (_by_pass(first_pass(_answers(each)).merge(shared), keys) for each in (earlier, scored))
    old_distributions = Distributions(earlier.tables.probabilities)
    new_distributions = Distributions(scored.tables.probabilities)
    passes = first_pass(scored.tables.evaluations)[["judge", "task", "condition"]].drop_duplicates()
    for judge, task, condition in plain_rows(passes):
        for before, question in product(
            [judge] if judge in old_judges else replaced, _questions(scored, task)
        ):
            old_key, new_key = (before, task, condition, question), (judge, task, condition, question)
            if (
                old_key not in old
                or new_key not in new
                or (pairs := _pairs(old[old_key], new[new_key])).empty
            ):
                continue
            # As in the report's other tables, development cases count only while there are no others.
            if not (is_dev := pairs["case"].isin(dev_cases)).all():
                pairs = pairs[~is_dev].reset_index(drop=True)
            changed, labelled = pairs["before"] != pairs["answer"], pairs[pairs["gold"].notna()]
            shape = scored.tables.facts.shapes[task].get(question)
            yield Comparison(
                study=earlier.tables.facts.name,
                judge_before=before,
                judge_after=judge,
                task=task,
                question=question,
                condition=condition,
                flips=rate(changed, pairs["family_code"]),
                total_variation=_total_variation(pairs, old_distributions, new_distributions),
                paired=paired(
                    right_answers(labelled["before"], labelled["gold"], shape),
                    right_answers(labelled["answer"], labelled["gold"], shape),
                    ids=labelled["case"] + f"__{condition}",
                    families=labelled["family_code"],
                    seed=scored.study.seed,
                ),
                changes=[
                    Change(*row)
                    for row in plain_rows(pairs.loc[changed, ["case", "gold", "before", "answer"]])
                ],
            )
