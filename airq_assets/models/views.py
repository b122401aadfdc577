"""Predictors with some features withheld, or with the regions of their stations."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.features.table import TablePredictors
from airq_assets.spatial.places import Places

REGION_COLUMN = "model region"
"""No layer can have this name."""


class Subset(Predictors):
    def __init__(self, whole: Predictors, is_kept: Callable[[Feature], bool]) -> None:
        self.whole = whole
        self.features = tuple(filter(is_kept, whole.features))

    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        if replace(feature, lag_days=0) in self.features:
            return self.whole.sample(feature, places, times)
        shape = np.broadcast_shapes(len(places), () if feature.is_static else times.shape)
        return np.full(shape, np.nan, np.float32)


class RegionalTable(TablePredictors):
    """A table that may name each station's region, for the recipes that have a model per region."""

    def __init__(self, table: pd.DataFrame, features: Sequence[Feature]) -> None:
        super().__init__(table, features)
        self.regions = table.groupby("station_id")[REGION_COLUMN].first() if REGION_COLUMN in table else None


def regions_of(predictors: Predictors) -> pd.Series | None:
    """By station id."""
    if isinstance(predictors, Subset):
        return regions_of(predictors.whole)
    return predictors.regions if isinstance(predictors, RegionalTable) else None


def is_observed(predictors: Predictors, variable: str, places: Places, times: np.ndarray) -> np.ndarray:
    """Whether the sensor saw it: a filled value does not count."""
    if (observed := Feature(variable, "observed")) in predictors.features:
        return predictors.sample(observed, places, times) > 0
    return np.isfinite(predictors.sample(Feature(variable), places, times))
