"""A synthetic region whose truth is known everywhere, for the tests of recipes."""

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.models.recipe import places_of
from airq_assets.spatial.places import Places

FIRST_DAY = np.datetime64("2024-01-01", "s")
TOWNS = Feature("towns", is_static=True)
SMOKE = Feature("smoke")


def days(count, start=0):
    return FIRST_DAY + np.arange(start, start + count) * np.timedelta64(1, "D")


def _towns(places):
    return np.sin(places.latitude * 23) * np.cos(places.longitude * 17)


def _smoke(places, times):
    day = (times - FIRST_DAY) / np.timedelta64(1, "D")
    return np.sin(places.latitude * 31 + 2.4 * day) * np.cos(places.longitude * 29 - 1.3 * day)


def truth(places, times):
    """A regional weather pattern that monitors can follow, times finer detail that only the predictors know."""
    day = (times - FIRST_DAY) / np.timedelta64(1, "D")
    weather = 0.4 * np.sin(1.7 * day) + 0.25 * np.sin(places.longitude + 0.9 * day)
    return 25 * np.exp(weather + 0.35 * _towns(places) + 0.2 * _smoke(places, times))


class Layers(Predictors):
    def __init__(self, features=(TOWNS, SMOKE)):
        self.features = features

    def sample(self, feature, places, times):
        values = _towns(places) if feature.is_static else _smoke(places, times)
        return (values if feature in self.features else values * np.nan).astype(np.float32)


def monitors(count=60, day_count=20, seed=0, start=0):
    """Readings with a lasting error of 5% at each station, and a daily one of 8%."""
    rng = np.random.default_rng(seed)
    stations = pd.DataFrame(
        {
            "station_id": [f"{seed}-{number:03}" for number in range(count)],
            "latitude": rng.uniform(44, 47, count),
            "longitude": rng.uniform(8, 12, count),
            "type": "unknown",
            "value": rng.normal(1, 0.05, count),
        }
    )
    rows = stations.merge(pd.DataFrame({"time": days(day_count, start)}), how="cross")
    rows["value"] *= truth(places_of(rows), rows["time"].to_numpy()) * rng.normal(1, 0.08, len(rows))
    return rows


def cells(side=40, south=45.0, west=9.0, step=0.02):
    rows, columns = np.indices((side, side)).reshape(2, -1)
    return Places(south + rows * step, west + columns * step)


def predict_rows(model, rows, readings, predictors=None):
    return model.predict(places_of(rows), rows["time"].to_numpy(), readings, predictors or Layers())


def bands(prediction):
    return np.array([prediction.estimate, prediction.lower, prediction.upper, prediction.supported])


def rmse(prediction, rows):
    return np.sqrt(np.mean((prediction.estimate - rows["value"]) ** 2))


def coverage(prediction, rows):
    return np.mean((prediction.lower <= rows["value"]) & (rows["value"] <= prediction.upper))


def width(prediction):
    return prediction.upper - prediction.lower
