"""What each cell of a layer usually holds at a time of year, and a day's departure from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from airq_assets.gapfill.days import Reader
from airq_assets.gapfill.multiscale import Smoother, smoothed, zero_filled
from airq_assets.gapfill.pyramid import reduced, restored

PRIOR_DAYS = 0.3
"""The surroundings count as so many observations of a cell."""
FLOOR = 0.3
"""Departures grow with the usual value, from this share of the layer's typical size: near zero, ratios run wild."""
BROAD_NOISE = 16.0
REFINEMENTS = 2
SEASONS = 12
SEASON_CELLS = 16_000
SEASON_PRIOR_DAYS = 5
SHORTEST_SEASONAL_DAYS = 150
"""In a shorter record, a season cannot be told from a spell of weather."""


@dataclass(frozen=True)
class Usual:
    values: np.ndarray
    counts: np.ndarray
    """On how many days each cell was seen."""
    floor: float
    limits: np.ndarray
    """The lowest and the highest value ever seen."""
    seasons: np.ndarray
    """The mean anomaly around each month, on a coarse grid. Empty for a short record."""

    @classmethod
    def fit(cls, read: Reader, days: Sequence[date]) -> Self:
        """Reads one day at a time. Each day must be present, and some cell seen."""
        total = counts = np.zeros((), "float32")
        magnitude, extremes = 0.0, []
        for values in map(read, days):
            assert values is not None
            total, counts = total + zero_filled(values), counts + ~np.isnan(values)
            magnitude += float(np.abs(zero_filled(values)).sum())
            extremes += [np.nanmin(values), np.nanmax(values)]
        floor = FLOOR * magnitude / float(counts.sum()) or 1.0
        usual = cls(_cell_means(total, counts), counts, floor, np.array([min(extremes), max(extremes)]), np.empty(0))
        for _ in range(REFINEMENTS):
            usual = usual._refined(read, days)
        return usual

    @cached_property
    def size(self) -> np.ndarray:
        """The unit of each cell's anomalies."""
        return np.maximum(self.values, 0) + self.floor

    def on(self, day: date) -> np.ndarray:
        if not len(self.seasons):
            return self.values
        return self.values + self.size * restored(np.tensordot(_season_weights(day), self.seasons, 1), self.size.shape)

    def anomaly(self, values: np.ndarray, day: date) -> np.ndarray:
        return (values - self.on(day)) / self.size

    def reduced(self, most_cells: int) -> Self:
        return replace(self, values=reduced(self.values, most_cells), counts=reduced(self.counts, most_cells))

    def save(self, path: Path) -> None:
        np.savez(
            path, values=self.values, counts=self.counts, floor=self.floor, limits=self.limits, seasons=self.seasons
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as saved:
            return cls(saved["values"], saved["counts"], float(saved["floor"]), saved["limits"], saved["seasons"])

    def _refined(self, read: Reader, days: Sequence[date]) -> Self:
        """Take each day's broad anomaly out first, or a cell's mean shows which days happened to be clear there."""
        total, all_anomalies = np.zeros_like(self.values), np.zeros_like(self.values)
        is_seasonal = (max(days) - min(days)).days >= SHORTEST_SEASONAL_DAYS
        seasons = np.zeros((SEASONS, *reduced(total, SEASON_CELLS).shape), "float32")
        for day in days:
            values = read(day)
            assert values is not None
            broad = smoothed((values - self.values) / self.size, BROAD_NOISE)
            total += zero_filled(values - self.size * broad)
            all_anomalies += broad
            if is_seasonal:
                seasons += np.multiply.outer(_season_weights(day), reduced(broad, SEASON_CELLS))
        mean_anomaly = all_anomalies / len(days)
        refined = _cell_means(total, self.counts) + self.size * mean_anomaly
        if not is_seasonal:
            return replace(self, values=refined)
        season_days = np.sum([_season_weights(day) for day in days], axis=0)[:, None, None]
        seasons = (seasons - season_days * reduced(mean_anomaly, SEASON_CELLS)) / (season_days + SEASON_PRIOR_DAYS)
        return replace(self, values=refined, seasons=seasons)


def _cell_means(total: np.ndarray, counts: np.ndarray) -> np.ndarray:
    overall = float(total.sum() / counts.sum())
    surroundings = overall + Smoother(counts)(total / np.maximum(counts, 1) - overall)
    return (total + PRIOR_DAYS * surroundings) / (counts + PRIOR_DAYS)


def _season_weights(day: date) -> np.ndarray:
    """Shares of the two nearest months, so that no map jumps on the first of a month."""
    months_apart = (day.timetuple().tm_yday / 365.25 * SEASONS - np.arange(SEASONS)) % SEASONS
    return np.maximum(1 - np.minimum(months_apart, SEASONS - months_apart), 0).astype("float32")
