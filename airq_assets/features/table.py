"""Predictors from a table with a row per station and time: a user's own, or the store's collocated rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.spatial.places import Places


class TablePredictors(Predictors):
    def __init__(self, table: pd.DataFrame, features: Sequence[Feature]) -> None:
        """`table` has `station_id`, `time` and a column for each feature, under the feature's name."""
        self.features = tuple(features)
        self._table = table
        station, self._stations = pd.factorize(table["station_id"])
        time, self._times = pd.factorize(table["time"].astype("datetime64[s]"))
        # Position -1, which pandas gives for an unknown label, leads to a last entry that is missing.
        self._row_of = np.full((len(self._stations) + 1, len(self._times) + 1), -1, np.int32)
        self._row_of[station, time] = np.arange(len(table))
        self._values = {}
        for feature in features:
            column = table[feature.name].astype("float32")
            values = column.groupby(station).first() if feature.is_static else column
            self._values[feature] = np.append(values.to_numpy(), np.float32("nan"))

    @classmethod
    def from_columns(cls, table: pd.DataFrame, columns: Iterable[str]) -> Self:
        """Plain columns. One that changes at a station also gets that station's mean, as its usual value."""
        features = []
        for name in columns:
            is_static = bool(table.groupby("station_id")[name].nunique().max() <= 1)
            features.append(Feature(name, is_static=is_static))
            if not is_static:
                features.append(Feature(name, "usual", is_static=True))
        return cls(_with_usual_values(table, features, table), features)

    def known_before(self, time: np.datetime64) -> Self:
        """The same, with usual values that owe nothing to this time or later."""
        earlier = self._table[self._table["time"] < time]
        return type(self)(_with_usual_values(self._table, self.features, earlier), self.features)

    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        if places.station_id is None:
            raise ValueError("A table knows its predictors only at its own stations")
        if self not in places.memo:
            places.memo[self] = self._stations.get_indexer(places.station_id)
        station = places.memo[self]
        values = self._values.get(replace(feature, lag_days=0))
        if feature.is_static:
            rows = station
        else:
            wanted = times.astype("datetime64[s]") - np.timedelta64(feature.lag_days, "D")
            rows = self._row_of[station, self._times.get_indexer(wanted.ravel()).reshape(wanted.shape)]
        return np.full(rows.shape, np.nan, np.float32) if values is None else values[rows]


def _with_usual_values(table: pd.DataFrame, features: Iterable[Feature], source: pd.DataFrame) -> pd.DataFrame:
    by_station = source.groupby("station_id")
    usual = {
        feature.name: table["station_id"].map(by_station[daily].mean())
        for feature in features
        if feature.view == "usual" and (daily := replace(feature, view="value").name) in table
    }
    return table.assign(**usual)
