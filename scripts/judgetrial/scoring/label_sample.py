"""Whether the labelled cases could be a random sample of all cases, as every rate and bound assumes."""

import math

import numpy as np
import pandas as pd

from judgetrial.stats.intervals import Floats

# The most that a true random sample is called chosen, over all the comparisons together.
LEVEL = 0.01


def labels_look_chosen(cases: pd.DataFrame) -> bool:
    """Whether labelled and unlabelled cases differ beyond chance in the judges' scores, answers or disagreement.

    `cases` has two judges side by side, as `scoring.cascade.side_by_side` gives them. A sample may be drawn
    by case or by whole families. Labels that a column `drawn_at_random` vouches for need no test.
    """
    labelled = cases["gold"].notna()
    if labelled.all() or not labelled.any():
        return False
    if "drawn_at_random" in cases and cases["drawn_at_random"][labelled].all():
        return False
    first, then = cases["first_decision"], cases["then_decision"]
    differ = (first != then).where(first.notna() & then.notna())
    tests = [
        (cases["score"], _rank_p),
        (cases["confidence"], _rank_p),
        (first, _category_p),
        (then, _category_p),
        (differ, _category_p),
    ]
    p_values = []
    for values, test in tests:
        known = values.notna()
        if values.nunique() > 1 and labelled[known].nunique() > 1:
            p_values.append(test(values[known], _Sample(labelled[known], cases["family"][known])))
    return bool(p_values) and min(p_values) < LEVEL / len(p_values)


class _Sample:
    """The smaller of two groups, the labelled and the unlabelled cases, and how far it keeps families whole."""

    def __init__(self, labelled: pd.Series, families: pd.Series) -> None:
        self.members = labelled.to_numpy(bool) if labelled.mean() <= 0.5 else ~labelled.to_numpy(bool)
        self.size, self.families = int(self.members.sum()), families.factorize()[0]
        sizes, drawn = np.bincount(self.families), np.bincount(self.families, self.members)
        relatives = float((drawn * (sizes - 1)).sum())
        share = self.size / len(self.members)
        # Of the members' relatives, a draw by case takes the overall share and a draw by family takes all.
        relatives_drawn = float((drawn * (drawn - 1)).sum()) / relatives if relatives else 1.0
        self.by_family = max(0.0, (relatives_drawn - share) / (1 - share))

    def design_effect(self, values: Floats) -> float:
        """How many times more the sample's mean of these values varies than if it were drawn case by case."""
        residuals = values - values.mean()
        among_families = float((np.bincount(self.families, residuals) ** 2).sum() / (residuals**2).sum())
        return max(1.0, 1 + self.by_family * (among_families - 1))


def _rank_p(values: pd.Series, sample: _Sample) -> float:
    """The two-sided p-value that the sample's numbers rank as the others' do: Wilcoxon's rank-sum test."""
    if values.value_counts(normalize=True).max() > 0.5:
        # With so many ties the normal approximation fails, so compare the shares above and below them.
        return _category_p(pd.Series(np.sign(values - values.median())), sample)
    ranks, cases = np.asarray(values.rank(), dtype=np.float64), len(values)
    variance = sample.size * (cases - sample.size) / (cases - 1) * ranks.var() * sample.design_effect(ranks)
    excess = ranks[sample.members].sum() - sample.size * ranks.mean()
    return math.erfc(abs(excess) / math.sqrt(2 * variance))


def _category_p(values: pd.Series, sample: _Sample) -> float:
    """The p-value that the sample has each category's overall share: binomial tests, with Bonferroni's correction."""
    from scipy.special import betainc

    codes, categories = values.factorize()
    smallest = 1.0
    for code in range(len(categories)):
        present = (codes == code).astype(float)
        effect, share = sample.design_effect(present), present.mean()
        hits = present[sample.members].sum() / effect
        misses = sample.size / effect - hits
        if hits > 0:
            smallest = min(smallest, float(betainc(hits, misses + 1, share)))
        if misses > 0:
            smallest = min(smallest, float(betainc(misses, hits + 1, 1 - share)))
    # Two categories mirror each other, and so are one comparison.
    comparisons = len(categories) if len(categories) > 2 else 1
    return min(1.0, 2 * comparisons * smallest)
