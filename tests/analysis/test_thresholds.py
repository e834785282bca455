from itertools import product

import numpy as np
import pytest

from smtl.analysis.thresholds import Threshold, best_cuts, fitted_thresholds, number, roundest


@pytest.mark.parametrize("seed", range(30))
def test_the_best_cuts_are_those_of_trying_every_subset(seed):
    rng = np.random.default_rng(seed)
    gains, price, most = rng.normal(size=rng.integers(2, 9)), rng.random() / 2, rng.integers(1, 5)
    subsets = [np.array(each) for each in product([0, 1], repeat=len(gains))]
    nets = [(gains @ s, np.count_nonzero(np.diff(s))) for s in subsets]
    places, starts_taken = best_cuts(gains, price, most)
    taken = (np.searchsorted(places, np.arange(len(gains)), "right") + starts_taken) % 2
    best = max(total - price * cuts for total, cuts in nets if 1 <= cuts <= most)
    assert gains @ taken - price * len(places) == pytest.approx(best)


def test_a_threshold_is_fitted_and_round_despite_slips():
    rng = np.random.default_rng(0)
    values = rng.uniform(0, 100, 5000)
    classes = (values >= 18).astype(int) + (values > 72.5)
    classes = np.where(rng.random(5000) < 0.1, rng.integers(3, size=5000), classes)
    assert sorted(cut.value for cut in fitted_thresholds(values, classes, 5)) == [18, 72.5]


def test_the_round_number_may_lie_on_either_side():
    values = np.arange(100).repeat(5)
    assert fitted_thresholds(values, values < 25, 3) == [Threshold(25, is_below=False)]
    assert fitted_thresholds(values, values <= 30, 3) == [Threshold(30, is_below=True)]


def test_noise_and_missing_values_give_no_threshold():
    rng = np.random.default_rng(0)
    assert fitted_thresholds(rng.normal(size=3000), rng.integers(3, size=3000), 3) == []
    assert fitted_thresholds(np.full(9, np.nan), np.arange(9) % 2, 3) == []


def test_no_threshold_comes_from_floating_point_residue():
    values = np.array([-10.000000000000004, -5.0, 3e-17, 5.0]).repeat(50)
    assert [str(number(cut.value)) for cut in fitted_thresholds(values, values < -7, 3)] == ["-10"]


def test_digits_are_kept_only_where_they_pay():
    assert roundest(0.2987, lambda x: -1000 * (x - 0.2987) ** 2) == 0.3
    assert roundest(0.2987, lambda x: -1e7 * abs(x - 0.2987)) == 0.2987
