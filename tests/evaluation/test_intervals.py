import numpy as np
import pytest
from scipy import stats

from incident_env.evaluation.intervals import ci95


@pytest.mark.parametrize(("wins", "games"), [(0, 1), (1, 1), (0, 5), (3, 10), (20, 20), (150, 200)])
def test_wins_and_losses_get_the_exact_binomial_interval(wins, games):
    exact = stats.binomtest(wins, games).proportion_ci(method="exact")
    assert ci95([1.0] * wins + [0.0] * (games - wins)) == pytest.approx(tuple(exact), abs=1e-9)


def test_equal_scores_are_not_certainty():
    low, high = ci95([0.8] * 5)
    assert low == pytest.approx(0.8 * 0.025 ** (1 / 5))
    assert 0.8 < high < 1


def test_many_scores_get_nearly_the_t_interval():
    scores = np.random.default_rng(0).beta(8, 3, 5000)
    usual = stats.ttest_1samp(scores, 0).confidence_interval()
    assert ci95(list(scores)) == pytest.approx(tuple(usual), abs=3e-4)


@pytest.mark.parametrize("size", [2, 5, 20, 80])
@pytest.mark.parametrize("chances", [(0.05, 0, 0.05, 0.9), (0.9, 0.05, 0.05, 0), (0.3, 0.2, 0.2, 0.3)])
def test_it_covers_the_true_mean(size, chances):
    values = (0.0, 0.25, 0.8, 1.0)
    samples = np.random.default_rng(1).choice(values, (1000, size), p=chances)
    intervals = np.array([ci95(sample) for sample in samples.tolist()])
    mean = np.dot(values, chances)
    assert np.mean((intervals[:, 0] <= mean) & (mean <= intervals[:, 1])) >= 0.95
