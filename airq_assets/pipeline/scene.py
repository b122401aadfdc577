"""The store's layers as a filling method sees them."""

from collections.abc import Collection, Sequence
from datetime import date
from functools import lru_cache

import numpy as np

from airq_assets.pipeline.layers import LayerStep
from airq_assets.spatial.grid import Raster
from airq_assets.spatial.sampling import resample


class StoredScene:
    def __init__(
        self, layer: LayerStep, others: Sequence[LayerStep], template: Raster, variable: str, days: Collection[date]
    ) -> None:
        """`days` count as delivered: one that has no file is wholly cloudy."""
        self.grid, self.units = template.grid, template.units
        self.variable = variable
        self._layer = layer
        self._days = days
        self._layer_of = {name: step for step in (layer, *others) for name in variables_of(step) if name != variable}
        self.others = {name: step.source.role for name, step in self._layer_of.items()}
        # Enough for a day and its neighbours, so that memory does not grow with the period.
        self._read = lru_cache(6 + len(others))(LayerStep.read)
        self._resampled = lru_cache(2 * len(self.others) + 1)(self._resample)

    def values(self, day: date) -> np.ndarray | None:
        raster = self._read(self._layer, day)
        if raster is None:
            return np.full(self.grid.shape, np.nan, np.float32) if day in self._days else None
        return resample(raster.bands[self.variable], raster.grid, self.grid)

    def is_static(self, variable: str) -> bool:
        return not self._layer_of[variable].is_daily

    def other(self, variable: str, day: date) -> np.ndarray | None:
        if variable not in self._layer_of:
            return None
        return self._resampled(variable, None if self.is_static(variable) else day)

    def _resample(self, variable: str, day: date | None) -> np.ndarray | None:
        raster = self._read(self._layer_of[variable], day)
        return None if raster is None else resample(raster.bands[variable], raster.grid, self.grid)


def variables_of(layer: LayerStep) -> list[str]:
    records = (layer.records.get(part) for part in layer.parts())
    return next((record.facts["variables"] for record in records if record and record.files), [])
