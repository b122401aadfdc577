"""Readings as a matrix of times by stations."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.models.recipe import places_of
from airq_assets.spatial.places import Places


@dataclass(frozen=True)
class Panel:
    stations: Places
    times: np.ndarray
    values: np.ndarray
    """NaN where a station has no reading. Both axes are sorted, so nothing depends on the order of rows."""

    @classmethod
    def of(cls, readings: pd.DataFrame, times: np.ndarray | None = None) -> Self:
        """At the given sorted, distinct times, or else at every time that has a reading."""
        stamps = readings["time"].to_numpy("datetime64[s]")
        known = np.isfinite(readings["value"].to_numpy(float))
        times = np.unique(stamps[known]) if times is None else times.astype("datetime64[s]")
        row = pd.Index(times).get_indexer(stamps)
        wanted = known & (row >= 0)
        readings = readings[wanted]
        column, _ = pd.factorize(readings["station_id"], sort=True)
        first = np.unique(column, return_index=True)[1]
        values = np.full((len(times), len(first)), np.nan)
        values[row[wanted], column] = readings["value"].to_numpy(float)
        return cls(places_of(readings.iloc[first]), times, values)

    @classmethod
    def for_training(cls, readings: pd.DataFrame) -> Self:
        panel = cls.of(readings)
        if not len(panel.stations):
            raise InputError("There is no reading to fit a model on. Check the training period and the stations.")
        return panel

    @property
    def seen(self) -> np.ndarray:
        return ~np.isnan(self.values)


def evenly_spaced(count: int, most: int) -> np.ndarray:
    """At most `most` positions in `range(count)`, from end to end, that do not fall in step with a week or a day."""
    if count <= most:
        return np.arange(count)
    edges = np.linspace(0, count, most + 1).astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])
