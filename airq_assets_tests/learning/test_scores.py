import numpy as np
import pytest
from scipy.stats import linregress
from sklearn.metrics import r2_score

from airq_assets.learning.scores import (
    equal_count_bins,
    exceedances,
    resampled_rmse,
    scores,
    site_draws,
    spatial_and_temporal_r2,
)


def test_scores_worked_out_on_paper():
    row = scores(np.array([10.0, 20, 30, 40]), np.array([12.0, 18, 33, 41])).iloc[0]
    expected = {
        "n": 4,
        "rmse": np.sqrt(18 / 4),
        "mae": 2,
        "bias": 1,
        "mape": 100 * (0.2 + 0.1 + 0.1 + 0.025) / 4,
        "r2": 1 - 18 / 500,
        "slope": 510 / 500,
        "intercept": 0.5,
        "r": 510 / np.sqrt(500 * 534),
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_each_group_agrees_with_scipy_and_scikit_learn():
    rng = np.random.default_rng(0)
    observed, group = rng.gamma(3, 8, 500), rng.integers(4, size=500)
    predicted = 0.7 * observed + rng.normal(5, 4, 500)
    table = scores(observed, predicted, group)
    for label in range(4):
        x, y = observed[group == label], predicted[group == label]
        line = linregress(x, y)
        expected = [line.slope, line.intercept, line.rvalue, r2_score(x, y)]
        assert list(table.loc[label, ["slope", "intercept", "r", "r2"]]) == pytest.approx(expected)


def test_mape_leaves_out_readings_that_are_not_positive():
    row = scores(np.array([-2.0, 0, 10]), np.array([1.0, 1, 11])).iloc[0]
    assert (row["n"], row["mape"]) == (3, pytest.approx(10))


@pytest.mark.filterwarnings("error")
def test_constant_readings_have_an_error_but_no_r2():
    row = scores(np.full(3, 0.1), np.array([0.1, 0.1, 3.1])).iloc[0]
    assert row[["r", "r2", "slope"]].isna().all()
    assert row["mae"] == pytest.approx(1)


def test_a_site_offset_costs_only_spatial_r2():
    observed, site = np.array([9.0, 11, 28, 30, 32]), np.array([4, 4, 7, 7, 7])
    assert spatial_and_temporal_r2(observed, observed + 5 * (site == 7), site) == pytest.approx((1 - 25 / 200, 1))


def test_site_means_alone_have_no_temporal_r2():
    observed, predicted = np.array([9.0, 11, 28, 32]), np.array([10.0, 10, 30, 30])
    assert spatial_and_temporal_r2(observed, predicted, np.array([0, 0, 1, 1])) == pytest.approx((1, 0))


def test_a_value_at_the_limit_is_not_over_it():
    counts = exceedances(np.array([30, 30, 30, 25, 10]), np.array([26, 40, 25, 26, 10]), 25)
    assert counts == pytest.approx(
        {"hits": 2, "misses": 1, "false_alarms": 1, "hit_rate": 2 / 3, "false_alarm_ratio": 1 / 3}
    )


def test_the_bootstrap_resamples_whole_sites():
    site = np.repeat(np.arange(8), np.arange(1, 9))
    error, draws = np.random.default_rng(0).normal(size=len(site)), site_draws(8, 5)
    expected = [np.sqrt(np.mean(np.repeat(error, draw[site].astype(int)) ** 2)) for draw in draws]
    assert resampled_rmse(error, site, np.zeros_like(site), draws)[:, 0] == pytest.approx(expected)
    assert np.isnan(resampled_rmse(error, site, site // 4, draws)).all()


def test_bins_hold_equal_counts_of_skewed_values():
    values = np.random.default_rng(0).lognormal(size=1000)
    bins = equal_count_bins(values, 10)
    assert list(np.bincount(bins)) == [100] * 10
    assert (np.diff(bins[np.argsort(values)]) >= 0).all()
