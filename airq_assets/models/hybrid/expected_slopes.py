"""What the days tell about the level's slopes, where the stations are too few to tell it themselves.

Eight means hardly show that NO2 follows a satellite's column. Hundreds of readings do, and the slope is taken to hold
between places as it does between days.
"""

import numpy as np

from airq_assets.features.predictors import Predictors
from airq_assets.learning.ridge import ridge
from airq_assets.models.hybrid.inputs import SCALING_TIMES, ChangingInputs, LastingInputs
from airq_assets.models.hybrid.level_prior import SMALL_NETWORK
from airq_assets.models.panel import Panel, evenly_spaced

LEAST_SWING = 0.1
"""In standard scores. A feature that moves less than this at a station says little about the gaps between stations."""


def expected_slopes(
    panel: Panel, ratios: np.ndarray, lasting: LastingInputs, changing: ChangingInputs, predictors: Predictors
) -> np.ndarray:
    """Of the level's logarithm, on each static score. Only the usual values of changing features have one."""
    stations, expected = panel.stations, np.zeros(len(lasting.at_stations))
    if len(stations) >= SMALL_NETWORK or not any(changing.usual):
        return expected
    chosen = evenly_spaced(len(panel.times), SCALING_TIMES)
    seen = panel.seen[chosen]
    departures = np.where(seen, changing.departures(stations, panel.times[chosen], predictors), np.nan)
    # What all stations share at a time is left out, or cold winters would pass for an effect of cold places.
    columns = np.nan_to_num(_centred(_centred(departures, 1), 2))[:, seen]
    slopes = ridge(columns, _centred(ratios[chosen], 0)[seen], np.ones(seen.sum()), np.nonzero(seen)[1])
    slopes *= columns.var(axis=1) / (columns.var(axis=1) + LEAST_SWING**2)
    for slope, usual in zip(slopes, changing.usual_scores(stations, predictors), strict=True):
        for feature, daily_scores in usual.items():
            if feature in lasting.features:
                row = lasting.features.index(feature)
                known = np.isfinite(daily_scores)
                expected[row] += slope * np.polyfit(lasting.at_stations[row, known], daily_scores[known], 1)[0]
    return expected


def _centred(values: np.ndarray, axis: int) -> np.ndarray:
    count = np.isfinite(values).sum(axis=axis, keepdims=True)
    return values - np.nansum(values, axis=axis, keepdims=True) / np.maximum(count, 1)
