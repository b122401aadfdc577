"""The readings around a place, as Gaussian convolutions at several scales."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.learning.folds import SAME_LOCATION_KM
from airq_assets.models.hybrid.closeness import CLOSENESS, remoteness
from airq_assets.models.panel import Panel
from airq_assets.models.published.rows import Rows
from airq_assets.spatial.kernel_sums import TABLE_KM, KernelSum

SCALES_KM = (400, 150, 60, 20, 6)
WIDER_WEIGHT = 0.5
"""Each scale counts the next wider one as this many monitors, so that it fades into it where there are none."""
IS_ELSEWHERE = TABLE_KM > 1.2 * SAME_LOCATION_KM
"""The margin covers the interpolation between a kernel's tabled distances."""


@dataclass(frozen=True)
class Monitors:
    """What some stations read at some times. A station never counts at its own location."""

    xyz_km: np.ndarray
    times: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, panel: Panel) -> Self:
        return cls(panel.stations.xyz_km, panel.times, panel.values.astype(np.float32))

    def usual(self) -> Self:
        """The means of the stations that have one, as a single time."""
        is_kept = ~np.isnan(self.values).all(axis=0)
        return type(self)(self.xyz_km[is_kept], self.times[:1], np.nanmean(self.values[:, is_kept], axis=0)[None])

    def at(self, times: np.ndarray) -> np.ndarray:
        position = pd.Index(self.times).get_indexer(times)
        values = np.full((len(times), len(self.xyz_km)), np.nan)
        values[position >= 0] = self.values[position[position >= 0]]
        return values

    def report(self, times: np.ndarray) -> np.ndarray:
        """Whether any does, with shape (times, 1)."""
        return ~np.isnan(self.at(times)).all(axis=1, keepdims=True)

    def remoteness(self, rows: Rows, times: np.ndarray) -> np.ndarray:
        """From the stations that report, with shape (times, places)."""
        sums = [KernelSum(CLOSENESS, np.isfinite(self.at(times)).astype(float))]
        return remoteness(np.maximum(rows.summation(sums, self.xyz_km, rows.places)[0], 0))

    def convolutions(self, rows: Rows, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and total weights, each of shape (scales, times, places). Means are 0 at a time without readings."""
        values = self.at(times)
        known, seen = np.nan_to_num(np.maximum(values, 0)), np.isfinite(values)
        counts = True if rows.places.station_id is None else IS_ELSEWHERE
        kernels = [np.ones_like(TABLE_KM), *(np.exp(-0.5 * (TABLE_KM / km) ** 2) for km in SCALES_KM)]
        sums = [KernelSum(kernel * counts, np.vstack([known, seen])) for kernel in kernels]
        fields = np.maximum(rows.summation(sums, self.xyz_km, rows.places), 0)
        totals, weights = np.split(fields, 2, axis=1)
        means = [totals[0] / np.maximum(weights[0], 1)]
        for total, weight in zip(totals[1:], weights[1:], strict=True):
            means.append((total + WIDER_WEIGHT * means[-1]) / (weight + WIDER_WEIGHT))
        return np.array(means), weights
