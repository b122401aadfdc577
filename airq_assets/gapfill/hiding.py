"""Scenes with some observed cells hidden, to find out how well a method brings them back."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from airq_assets.gapfill.filler import Scene

RANDOM_SHARE = 0.1
"""One fold of the published ten."""


class Hidden:
    """The same scene, with cells hidden on the `tried` days."""

    def __init__(self, scene: Scene, tried: Sequence[date]) -> None:
        self.scene, self.tried = scene, tried
        self.grid, self.variable, self.others = scene.grid, scene.variable, scene.others
        self.is_static = scene.is_static


class UnderClouds(Hidden):
    """Each tried day also has the gaps of a distant day. So do the other layers: one cloud blinds every sensor."""

    def __init__(self, scene: Scene, tried: Sequence[date], days: Sequence[date]) -> None:
        super().__init__(scene, tried)
        self.donors = {day: days[(days.index(day) + len(days) // 2) % len(days)] for day in tried}

    def values(self, day: date) -> np.ndarray | None:
        values = self.scene.values(day)
        return _with_gaps_of(self.scene.values(self.donors[day]), values) if day in self.donors else values

    def other(self, variable: str, day: date) -> np.ndarray | None:
        values = self.scene.other(variable, day)
        if day not in self.donors or self.is_static(variable):
            return values
        return _with_gaps_of(self.scene.other(variable, self.donors[day]), values)


class AtRandom(Hidden):
    """Single cells are hidden, so nearly all keep their neighbours."""

    def values(self, day: date) -> np.ndarray | None:
        values = self.scene.values(day)
        if values is None or day not in self.tried:
            return values
        return np.where(np.random.default_rng(day.toordinal()).random(values.shape) < RANDOM_SHARE, np.nan, values)

    def other(self, variable: str, day: date) -> np.ndarray | None:
        return self.scene.other(variable, day)


def _with_gaps_of(donor: np.ndarray | None, values: np.ndarray | None) -> np.ndarray | None:
    return values if donor is None or values is None else np.where(np.isnan(donor), np.nan, values)
