"""Predictors sampled from gridded layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from threading import RLock

import numpy as np

from airq_assets.features.predictors import Feature, Predictors, View
from airq_assets.spatial.convolution import smooth
from airq_assets.spatial.grid import Grid, Raster
from airq_assets.spatial.places import Places
from airq_assets.spatial.sampling import sample

LASTING_RADII_KM = (5, 15, 50)
DAILY_RADII_KM = (15, 50)
OBSERVED_SUFFIX = "__observed"
"""Ends the name of the band that says where a filled band was observed."""

Field = tuple[np.ndarray, Grid]


@dataclass(frozen=True)
class Layer:
    """How to get at one layer's rasters."""

    lasting: Callable[[], Raster]
    """A static layer's values, or a changing layer's long-run means."""
    on_day: Callable[[date], Raster | None] | None = None
    """None for a static layer."""
    role: str | None = None
    is_filled: bool = False


class LayerPredictors(Predictors):
    """Keeps what it has read and smoothed until `forget_days` is called."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self._lasting = {layer: layer.lasting() for layer in layers}
        self._layer_of = {variable: layer for layer, raster in self._lasting.items() for variable in raster.bands}
        self.features = tuple(
            feature for layer, raster in self._lasting.items() for feature in _features(layer, raster)
        )
        self._lock = RLock()
        self._rasters: dict[tuple[Layer, date], Raster | None] = {}
        self._fields: dict[tuple[Feature, date | None], Field | None] = {}

    @property
    def bytes_per_day(self) -> int:
        changing = ((layer, raster) for layer, raster in self._lasting.items() if layer.on_day)
        return sum(band.nbytes * (2 + layer.is_filled) for layer, raster in changing for band in raster.bands.values())

    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        unlagged = replace(feature, lag_days=0) if feature.lag_days else feature
        if feature.is_static:
            return self._at(unlagged, None, places)
        days, lag = times.astype("datetime64[D]"), timedelta(feature.lag_days)
        if days.ndim == 2:
            return np.stack([self._at(unlagged, day.item() - lag, places) for day in days[:, 0]])
        values = np.empty(len(places), np.float32)
        for day in np.unique(days):
            rows = np.flatnonzero(np.broadcast_to(days, len(places)) == day)
            values[rows] = self._at(unlagged, day.item() - lag, places[rows])
        return values

    def forget_days(self) -> None:
        self._rasters = {}
        self._fields = {key: field for key, field in self._fields.items() if key[1] is None}

    def columns(self, places: Places, day: date) -> Mapping[str, np.ndarray]:
        """Every feature on one day, under its name."""
        times = np.array([[day]], "datetime64[s]")
        return {feature.name: self.sample(feature, places, times).ravel() for feature in self.features}

    def _at(self, feature: Feature, day: date | None, places: Places) -> np.ndarray:
        key = feature, day
        if key not in self._fields:
            with self._lock:
                if key not in self._fields:
                    self._fields[key] = self._field(feature, day) if feature in self.features else None
        field = self._fields[key]
        return np.full(len(places), np.nan, np.float32) if field is None else sample(*field, places)

    def _field(self, feature: Feature, day: date | None) -> Field | None:
        layer = self._layer_of[feature.variable]
        raster: Raster | None = self._lasting[layer]
        if day is not None and layer.on_day is not None:
            if (layer, day) not in self._rasters:
                self._rasters[layer, day] = layer.on_day(day)
            raster = self._rasters[layer, day]
        band = feature.variable + (OBSERVED_SUFFIX if feature.view == "observed" else "")
        if raster is None or band not in raster.bands:
            return None
        field = raster.bands[band], raster.grid
        return smooth(*field, feature.radius_km) if feature.radius_km else field


def _features(layer: Layer, lasting: Raster) -> Iterator[Feature]:
    def radii(choices: Sequence[int]) -> list[int]:
        # Smoothing within a cell would only repeat the cell's own value.
        return [0, *(km for km in choices if km > 0.7 * max(lasting.grid.cell_km))]

    lasting_view: View = "usual" if layer.on_day else "value"
    for variable in lasting.bands:
        if layer.on_day:
            yield from (Feature(variable, "value", km, role=layer.role) for km in radii(DAILY_RADII_KM))
        if layer.is_filled:
            yield Feature(variable, "observed", role=layer.role)
        for km in radii(LASTING_RADII_KM):
            yield Feature(variable, lasting_view, km, is_static=True, role=layer.role)
