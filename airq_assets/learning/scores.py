"""Scores of predictions against observations, for many groups at once. An undefined score is NaN."""

import numpy as np
import pandas as pd

FEWEST_RESAMPLED_SITES = 6
"""Fewer sites all favour the same of two equally good methods over 5% of the time, by chance."""


def group_means(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return _ratio(np.bincount(group, values), np.bincount(group))


def scores(observed: np.ndarray, predicted: np.ndarray, group: np.ndarray | None = None) -> pd.DataFrame:
    """A row for each label in `group`, from 0 to the largest, or one row for all.

    `r2` is 1 less the share of variance left in the errors, so unlike `r` it counts bias. `mape` is a percentage,
    over positive observations. `slope` and `intercept` are of predicted on observed.
    """
    if group is None:
        group = np.zeros(len(observed), np.intp)
    counts = np.bincount(group)

    def mean(values: np.ndarray) -> np.ndarray:
        return _ratio(np.bincount(group, values), counts)

    error = predicted - observed
    mean_observed, mean_predicted = mean(observed), mean(predicted)
    x, y = observed - mean_observed[group], predicted - mean_predicted[group]
    variance_x, variance_y = _beyond_rounding(mean(x**2), mean_observed), _beyond_rounding(mean(y**2), mean_predicted)
    covariance, squared_error = mean(x * y), mean(error**2)
    slope = _ratio(covariance, variance_x)
    absolute_error, is_positive = np.abs(error), observed > 0
    relative_error = absolute_error / np.where(is_positive, observed, np.inf)
    return pd.DataFrame(
        {
            "n": counts,
            "r": _ratio(covariance, np.sqrt(variance_x * variance_y)),
            "r2": 1 - _ratio(squared_error, variance_x),
            "rmse": np.sqrt(squared_error),
            "mae": mean(absolute_error),
            "mape": 100 * _ratio(np.bincount(group, relative_error), np.bincount(group, is_positive)),
            "bias": mean_predicted - mean_observed,
            "slope": slope,
            "intercept": mean_predicted - slope * mean_observed,
            "mean_observed": mean_observed,
            "mean_predicted": mean_predicted,
        }
    )


def spatial_and_temporal_r2(observed: np.ndarray, predicted: np.ndarray, site: np.ndarray) -> tuple[float, float]:
    """R² of the sites' means, each counting once, and of the departures from them."""
    site = pd.factorize(site)[0]
    usual_observed, usual_predicted = group_means(observed, site), group_means(predicted, site)
    spatial = scores(usual_observed, usual_predicted)
    temporal = scores(observed - usual_observed[site], predicted - usual_predicted[site])
    return spatial["r2"].item(), temporal["r2"].item()


def exceedances(observed: np.ndarray, predicted: np.ndarray, limit: float) -> dict[str, float]:
    """How well values over a limit are told. `false_alarm_ratio` is the share of alarms that were false."""
    over, alarm = observed > limit, predicted > limit
    hits, misses, false_alarms = int((over & alarm).sum()), int((over & ~alarm).sum()), int((~over & alarm).sum())
    return {
        "hits": hits,
        "misses": misses,
        "false_alarms": false_alarms,
        "hit_rate": hits / (hits + misses) if hits + misses else np.nan,
        "false_alarm_ratio": false_alarms / (hits + false_alarms) if hits + false_alarms else np.nan,
    }


def site_draws(sites: int, draws: int = 1000) -> np.ndarray:
    """How often each site is drawn in each bootstrap sample: shape (draws, sites), the same on every call."""
    return np.random.default_rng(0).multinomial(sites, np.full(sites, 1 / sites), draws).astype(float)


def resampled_rmse(error: np.ndarray, site: np.ndarray, group: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Each group's RMSE in each of `site_draws`: shape (draws, groups). NaN for a group of too few sites."""
    shape = draws.shape[1], int(group.max()) + 1
    cell = site * shape[1] + group
    squares = np.bincount(cell, error**2, shape[0] * shape[1]).reshape(shape)
    counts = np.bincount(cell, minlength=shape[0] * shape[1]).reshape(shape)
    has_enough = (counts > 0).sum(axis=0) >= FEWEST_RESAMPLED_SITES
    return np.where(has_enough, np.sqrt(_ratio(draws @ squares, draws @ counts)), np.nan)


def equal_count_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """The bin of each value, from 0 for the lowest. Equal values share a bin, so a bin may stay empty."""
    return np.searchsorted(np.quantile(values, np.arange(1, bins) / bins), values)


def _beyond_rounding(variance: np.ndarray, means: np.ndarray) -> np.ndarray:
    """What rounding leaves of a constant is no variance."""
    return np.where(variance > 1e-20 * (1 + means**2), variance, 0)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)
