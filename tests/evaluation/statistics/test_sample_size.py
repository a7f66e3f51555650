import numpy as np
import pytest

from incident_env.evaluation.statistics.intervals import Moments, bounded_mean
from incident_env.evaluation.statistics.sample_size import incidents_to_narrow, incidents_to_show


def test_perfect_scores_need_as_many_as_the_exact_binomial_interval_does():
    assert 0.025 ** (1 / 35) < 0.9 < 0.025 ** (1 / 36)
    assert incidents_to_narrow(Moments.of([1.0] * 4)) == 36


def test_the_advised_number_of_incidents_gives_a_narrow_interval():
    scores = [0.0, 0.3, 0.9, 1.0, 1.0] * 4
    needed = incidents_to_narrow(Moments.of(scores))
    low, high = bounded_mean(np.resize(scores, needed).tolist()).ci95
    assert 0.09 < high - low <= 0.1


@pytest.mark.parametrize("gaps", [[0.97, 0, 0, -0.03, -0.03], [-0.5, -0.2, 0.1, 0.3, 0], [1, -1, 1, 0]])
def test_the_advised_number_of_incidents_shows_the_difference_about_four_times_in_five(gaps):
    needed = incidents_to_show(Moments.of(gaps * 8))
    samples = np.random.default_rng(0).choice(gaps, (400, needed))
    intervals = [bounded_mean(sample, lowest=-1).ci95 for sample in samples.tolist()]
    assert 0.75 <= np.mean([low > 0 or high < 0 for low, high in intervals]) <= 0.9


def test_no_number_is_advised_without_a_difference_or_without_incidents():
    assert incidents_to_show(Moments.of([0.5, -0.5])) is None
    assert incidents_to_narrow(Moments()) is None
