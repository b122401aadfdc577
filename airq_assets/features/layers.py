"""Predictors sampled from gridded layers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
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
Period = tuple[date, int | None]
"""A day and, for a variable that changes within it, an hour."""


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
        self._fields: dict[tuple[Feature, Period | None], Field | None] = {}

    @property
    def bytes_per_day(self) -> int:
        changing = ((layer, raster) for layer, raster in self._lasting.items() if layer.on_day)
        return sum(band.nbytes * (2 + layer.is_filled) for layer, raster in changing for band in raster.bands.values())

    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        unlagged = replace(feature, lag_days=0) if feature.lag_days else feature
        if feature.is_static:
            return self._at(unlagged, None, places)
        starts = times.astype("datetime64[h]") - np.timedelta64(feature.lag_days, "D")
        if starts.ndim == 2:
            periods = [self._period(feature, start) for start in starts[:, 0].tolist()]
            sampled = {period: self._at(unlagged, period, places) for period in set(periods)}
            return np.stack([sampled[period] for period in periods])
        values = np.empty(len(places), np.float32)
        for start in np.unique(starts):
            rows = np.flatnonzero(np.broadcast_to(starts, len(places)) == start)
            values[rows] = self._at(unlagged, self._period(feature, start.item()), places[rows])
        return values

    def forget_days(self) -> None:
        self._rasters = {}
        self._fields = {key: field for key, field in self._fields.items() if key[1] is None}

    def columns(self, places: Places, day: date) -> Mapping[str, np.ndarray]:
        """Every feature on one day, under its name."""
        times = np.array([[day]], "datetime64[s]")
        return {feature.name: self.sample(feature, places, times).ravel() for feature in self.features}

    def _period(self, feature: Feature, start: datetime) -> Period:
        layer = self._layer_of.get(feature.variable)
        raster = layer and self._raster(layer, start.date())
        return start.date(), start.hour if raster and feature.variable in raster.hours else None

    def _raster(self, layer: Layer, day: date | None) -> Raster | None:
        if day is None or layer.on_day is None:
            return self._lasting[layer]
        if (layer, day) not in self._rasters:
            with self._lock:
                if (layer, day) not in self._rasters:
                    self._rasters[layer, day] = layer.on_day(day)
        return self._rasters[layer, day]

    def _at(self, feature: Feature, period: Period | None, places: Places) -> np.ndarray:
        key = feature, period
        if key not in self._fields:
            with self._lock:
                if key not in self._fields:
                    self._fields[key] = self._field(feature, *period or ()) if feature in self.features else None
        field = self._fields[key]
        return np.full(len(places), np.nan, np.float32) if field is None else sample(*field, places)

    def _field(self, feature: Feature, day: date | None = None, hour: int | None = None) -> Field | None:
        raster = self._raster(self._layer_of[feature.variable], day)
        band = feature.variable + (OBSERVED_SUFFIX if feature.view == "observed" else "")
        if raster is None or band not in raster.bands:
            return None
        field = raster.bands[band] if hour is None else raster.hours[band][hour], raster.grid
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
