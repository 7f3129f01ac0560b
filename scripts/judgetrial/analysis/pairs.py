"""Who labelled the questions that have several labellers, and which swaps could not be mapped back."""

from collections.abc import Iterator

from judgetrial.analysis.article.pairs import Raters, UndeclaredSwap
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.study.pairs import undeclared_swaps
from judgetrial.study.schema import Study


def raters(scored: ScoredStudy) -> Iterator[Raters]:
    """Count, for each question that several people labelled, the cases and those left without a gold label."""
    labels = scored.tables.labels
    for (task, question), votes in scored.tables.votes.groupby(["task", "question"], sort=False):
        cases = votes["case"].drop_duplicates()
        with_gold = labels.loc[(labels["question"] == question) & labels["gold"].notna(), "case"]
        yield Raters(
            task=str(task),
            question=str(question),
            raters=sorted(votes["rater"].unique()),
            cases=len(cases),
            no_majority=int((~cases.isin(with_gold)).sum()),
        )


def unmapped_swaps(study: Study) -> Iterator[UndeclaredSwap]:
    """The choices whose swapped answers are counted as they were given, because `pair` is not set."""
    for name, task in study.all_tasks.items():
        for question, fields in undeclared_swaps(study, task):
            yield UndeclaredSwap(name, question, fields)
