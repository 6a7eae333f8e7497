import math

import numpy as np
import pytest
from scipy import stats

from blackjack_agents import Estimate
from blackjack_agents.simulation.distributions import scaled_normal_cdf, student_95, wilson_interval
from blackjack_agents.simulation.estimate import Z_95, from_sums


def test_a_mean_has_the_textbook_error():
    rows = np.array([[1.0, 1], [2, 1], [6, 1]])
    mean = from_sums(lambda sums: sums[0] / sums[1], rows.sum(axis=0), rows.T @ rows, len(rows))
    assert (mean.value, mean.se) == pytest.approx((3, stats.sem(rows[:, 0])))
    assert pytest.approx(stats.norm.ppf(0.975)) == Z_95


def test_a_change_of_sign_keeps_the_error_positive():
    house_edge = Estimate(-0.004, 0.001) * -100
    assert (house_edge.value, house_edge.se) == pytest.approx((0.4, 0.1))
    assert house_edge.interval == pytest.approx((0.204, 0.596), abs=1e-3)


@pytest.mark.parametrize("freedom", [1, 2, 4, 30, 1000])
def test_student_s_interval_is_scipy_s(freedom):
    assert student_95(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-9)


@pytest.mark.parametrize("events", [0, 3, 40])
def test_wilson_s_interval_is_scipy_s(events):
    theirs = stats.binomtest(events, 40).proportion_ci(method="wilson")
    assert wilson_interval(events, 40) == pytest.approx(tuple(theirs), abs=1e-4)


def test_a_far_tail_survives_a_huge_factor():
    assert scaled_normal_cdf(1800, -60) == pytest.approx(math.exp(1800 + stats.norm.logcdf(-60)))
