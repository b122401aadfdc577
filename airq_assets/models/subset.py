"""Predictors with some features withheld."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.spatial.places import Places


class Subset(Predictors):
    def __init__(self, whole: Predictors, is_kept: Callable[[Feature], bool]) -> None:
        self._whole = whole
        self.features = tuple(filter(is_kept, whole.features))

    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        if replace(feature, lag_days=0) in self.features:
            return self._whole.sample(feature, places, times)
        shape = np.broadcast_shapes(len(places), () if feature.is_static else times.shape)
        return np.full(shape, np.nan, np.float32)
