"""Compares the wordings of one judge on the development cases, case by case."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from judgetrial.analysis.article.development import MissedCase, WordingComparison, WordingResult
from judgetrial.analysis.measures import counts, paired, rate
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.scoring.reference import reference_judge
from judgetrial.study.schema import Study
from judgetrial.study.wordings import wording_sets

Passes = dict[str, pd.DataFrame]
"""By judge, the scores of one question's development cases, indexed by case."""


def wording_comparisons(scored: ScoredStudy) -> Iterator[WordingComparison]:
    """Compare each set of wordings on each question, against gold or, without labels, the strong judge."""
    by_question: dict[tuple[str, str, str], Passes] = defaultdict(dict)
    for key, rows in scored.first_scores.items():
        if (is_dev := rows["split"] == "dev").any():
            by_question[key.task, key.question, key.condition][key.judge] = rows[is_dev].set_index("case")
    for (task, question, condition), passes in by_question.items():
        for names in wording_sets(scored.study, passes):
            own = {name: passes[name] for name in names}
            expected, strong = passes[names[0]]["gold"], None
            right = pd.DataFrame({name: rows["correct"].astype(float) for name, rows in own.items()})
            if expected.isna().all():
                strong = _strong_judge(scored, [name for name in passes if name not in own])
                if strong is None:
                    continue
                expected = passes[strong]["prediction"].reindex(expected.index)
                right = pd.DataFrame({name: _agrees(rows, expected) for name, rows in own.items()})
            results = [_result(scored.study, name, own[name], right) for name in names]
            yield WordingComparison(task, question, condition, strong, results, _missed(own, expected, right))


def _strong_judge(scored: ScoredStudy, others: list[str]) -> str | None:
    """The judge to agree with: the cascade's strong judge, or else the reference among these others."""
    cascade, evaluations = scored.study.cascade, scored.tables.evaluations
    if cascade and cascade.then in others:
        return cascade.then
    is_answered = evaluations["status"] == "ok"
    costs = {name: evaluations["cost_usd"][is_answered & (evaluations["judge"] == name)] for name in others}
    return reference_judge(scored.study, costs) if others else None


def _agrees(rows: pd.DataFrame, expected: "pd.Series[str]") -> "pd.Series[float]":
    """1 where an answer is the expected one, 0 where it is another, and NaN where either is missing."""
    answers = rows["prediction"]
    return (answers.fillna("") == expected.fillna("")).astype(float).where(answers.notna() & expected.notna())


def _result(study: Study, name: str, rows: pd.DataFrame, right: pd.DataFrame) -> WordingResult:
    """Measure one wording. `right` has a column for each wording: 1 if right, 0 if wrong, NaN if unknown."""
    first, own = right.iloc[:, 0], right[name]
    pairs = pd.DataFrame({"first": first, "own": own, "family": rows["family_code"]}).dropna()
    difference = None
    if name != first.name:
        difference = paired(
            pairs["first"], pairs["own"], ids=pairs.index, families=pairs["family"], seed=study.seed
        )
    return WordingResult(
        judge=name,
        dev_only=name in study.dev_only,
        counts=counts(rows["status"]),
        right=rate(own == 1, rows["family_code"], own.notna()),
        fixed=list(right.index[(first == 0) & (own == 1)]),
        broke=list(right.index[(first == 1) & (own == 0)]),
        paired=difference,
    )


def _missed(passes: Passes, expected: "pd.Series[str]", right: pd.DataFrame) -> list[MissedCase]:
    """The cases that any wording gets wrong, with those that every wording gets wrong last."""
    answers = {name: rows["prediction"].dropna().to_dict() for name, rows in passes.items()}
    missed = [
        MissedCase(
            case=str(case),
            expected=expected[str(case)],
            answers={name: own[case] for name, own in answers.items() if case in own},
            wrong=[name for name in passes if outcomes[name] == 0],
        )
        for case, outcomes in right[(right == 0).any(axis="columns")].to_dict("index").items()
    ]
    return sorted(missed, key=lambda each: len(each.wrong) == len(each.answers))
