"""The field's measures equal other libraries', and their intervals stay open and respect families."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.proportion import proportion_confint

from judgetrial.stats import classification, ratings
from judgetrial.stats.classification import area_under_roc, cohen_kappa, mean_f1
from judgetrial.stats.ratings import mean_distance, quadratic_kappa, rank_correlation

MEASURES = {
    "kappa": lambda gold, given, families: cohen_kappa(gold, given, 4, families),
    "macro_f1": lambda gold, given, families: mean_f1(gold, given, 4, families),
    "auroc": lambda gold, given, families: area_under_roc(gold > 1, given * 1.0, families),
    "weighted_kappa": lambda gold, given, families: quadratic_kappa(gold * 1.0, given * 1.0, families),
    "spearman": lambda gold, given, families: rank_correlation(gold * 1.0, given * 1.0, families),
    "mean_error": lambda gold, given, families: mean_distance(gold * 1.0, given * 1.0, 4, families),
}
PEERS = {
    "kappa": metrics.cohen_kappa_score,
    "macro_f1": lambda gold, given: metrics.f1_score(gold, given, average="macro"),
    "auroc": lambda gold, given: metrics.roc_auc_score(gold > 1, given),
    "weighted_kappa": lambda gold, given: metrics.cohen_kappa_score(gold, given, weights="quadratic"),
    "spearman": lambda gold, given: stats.spearmanr(gold, given).statistic,
    "mean_error": metrics.mean_absolute_error,
}
each_measure = pytest.mark.parametrize("name", MEASURES)


def sample(seed, count):
    random = np.random.default_rng(seed)
    gold = np.concatenate([np.arange(4), random.choice(4, count - 4, p=[0.5, 0.3, 0.15, 0.05])])
    given = np.where(random.random(count) < random.uniform(0.2, 0.8), gold, random.integers(0, 4, count))
    return gold, given, np.arange(count)


@each_measure
def test_the_value_is_the_peers_and_lies_in_its_interval_in_any_order_of_cases(name):
    for seed in range(15):
        gold, given, families = sample(seed, 8 + 10 * seed)
        result = MEASURES[name](gold, given, families // 3)
        assert result.value == pytest.approx(PEERS[name](gold, given))
        assert result.low <= result.value <= result.high
        assert MEASURES[name](gold[::-1], given[::-1], families[::-1] // 3) == pytest.approx(result)


@each_measure
def test_a_cases_influence_is_the_slope_of_the_statistic_in_its_weight(name, monkeypatch):
    for module in (classification, ratings):
        monkeypatch.setattr(module, "with_interval", lambda statistic, _, more, __: (statistic, len(more)))
    statistic, imagined = MEASURES[name](*sample(1, 30))
    shares = np.random.default_rng(0).dirichlet(np.ones(30 + imagined))
    value, influence = statistic(shares)
    slopes = [(statistic(shares + 1e-7 * (one - shares))[0] - value) / 1e-7 for one in np.eye(len(shares))]
    assert influence == pytest.approx(slopes, abs=1e-4)


@pytest.mark.parametrize(("name", "weights"), [("kappa", None), ("weighted_kappa", "quadratic")])
def test_kappas_interval_on_many_cases_is_statsmodels(name, weights):
    gold, given, families = sample(2, 20_000)
    peer = cohens_kappa(metrics.confusion_matrix(gold, given), wt=weights)
    result = MEASURES[name](gold, given, families)
    assert (result.low, result.high) == pytest.approx((peer.kappa_low, peer.kappa_upp), abs=3e-4)


def test_the_interval_of_a_plain_share_is_agresti_and_coulls():
    result = mean_distance(np.zeros(50), np.arange(50) // 40 * 1.0, 2, np.arange(50))
    expected = proportion_confint(10, 50, method="agresti_coull")
    assert (result.low, result.high) == pytest.approx(expected, abs=2e-3)


@each_measure
def test_a_perfect_sample_has_an_interval_that_narrows_with_its_size(name):
    widths = []
    for count in (4, 40, 400):
        gold = np.arange(count) % 4
        result = MEASURES[name](gold, gold, np.arange(count))
        widths.append(result.high - result.low)
    assert widths[0] > 0.4
    assert widths[0] > widths[1] > widths[2] > 0.005


@each_measure
def test_copies_within_a_family_add_no_evidence(name):
    cases = sample(3, 100)
    copied = MEASURES[name](*(np.repeat(column, 6) for column in cases))
    assert copied == pytest.approx(MEASURES[name](*cases))


@pytest.mark.parametrize("name", ["kappa", "auroc", "weighted_kappa", "spearman"])
def test_agreement_on_one_label_alone_is_undefined(name):
    assert MEASURES[name](np.zeros(5, int), np.zeros(5, int), np.arange(5)) is None
