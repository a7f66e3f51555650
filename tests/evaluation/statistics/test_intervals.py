import numpy as np
import pytest
from scipy import stats

from incident_env.evaluation.statistics.intervals import Estimate, bounded_mean, unbounded_mean


def ci95(scores):
    return bounded_mean(scores).ci95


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


def test_it_is_the_bayesian_bootstrap_with_one_unseen_score():
    scores, rng = [0.0, 0.2, 0.35, 0.5, 0.5, 0.8, 0.9, 0.95, 1.0, 1.0], np.random.default_rng(2)
    weights = rng.dirichlet(np.ones(len(scores) + 1), 100_000)
    resampled = np.quantile(weights @ [*scores, 0], 0.025), np.quantile(weights @ [*scores, 1], 0.975)
    assert ci95(scores) == pytest.approx(resampled, abs=0.005)


def test_differences_of_all_or_nothing_get_the_exact_binomial_interval():
    exact = stats.binomtest(7, 10).proportion_ci(method="exact")
    estimate = bounded_mean([1.0] * 7 + [-1.0] * 3, lowest=-1)
    assert (estimate.mean, *estimate.ci95) == pytest.approx((0.4, 2 * exact.low - 1, 2 * exact.high - 1))


def test_values_with_no_ceiling_get_the_t_interval():
    values = [75.0, 120.0, 135.0, 300.0, 210.0]
    assert unbounded_mean(values).ci95 == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert unbounded_mean([0.0, 500.0]).ci95[0] == 0
    assert (unbounded_mean([5.0]), unbounded_mean([])) == (Estimate(5.0, None, 1), Estimate(None, None, 0))
