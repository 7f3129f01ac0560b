"""Who labelled, where a second labeller disagreed, and how that was settled."""

from collections.abc import Iterator

from judgetrial.analysis.article.pairs import Raters
from judgetrial.analysis.article.study import Disagreement, LabelReviewInfo
from judgetrial.analysis.measures import rate
from judgetrial.analysis.scored_study import ScoredStudy
from judgetrial.common.frames import plain_rows


def label_review(scored: ScoredStudy) -> LabelReviewInfo | None:
    """Compare the second labeller with the first. None for a study without a `label_review`."""
    review = scored.study.label_review
    if review is None:
        return None
    labels = scored.numbered(scored.tables.labels)
    has_both = labels["first"].notna() & labels["second"].notna()
    agrees = labels["first"] == labels["second"]
    overruled = labels["adjudicated"] & (labels["first"] != labels["gold"])
    disputed = labels[overruled | (has_both & ~agrees)]
    columns = ["case", "question", "first", "second", "gold", "adjudicated"]
    return LabelReviewInfo(
        by=review.by,
        cases=labels.loc[labels["second"].notna(), "case"].nunique(),
        agreement=rate(agrees, labels["family_code"], has_both),
        disagreements=[Disagreement(*row) for row in plain_rows(disputed[columns])],
        ambiguous=sorted(scored.cases.loc[scored.cases["doubted"], "case"]),
    )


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
