"""The default filler."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from airq_assets.gapfill.filler import Filler, Scene
from airq_assets.gapfill.pyramid import spread


class Anomaly(Filler):
    """Each cell's usual value, times the day's ratio to it in the surroundings."""

    usual: np.ndarray

    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        total, count = np.zeros((2, *scene.grid.shape), np.float32)
        for day in days:
            if (values := scene.values(day)) is not None:
                total += np.nan_to_num(values)
                count += ~np.isnan(values)
        self.usual = (total + spread(total, count)) / (count + 1)
        return self

    def fill(self, scene: Scene, day: date) -> np.ndarray:
        values = scene.values(day)
        assert values is not None
        seen = ~np.isnan(values)
        if not seen.any() and not self.usual.any():
            return values
        size = np.abs(self.usual) + 0.2 * np.abs(self.usual).mean() if self.usual.any() else np.ones_like(values)
        size /= size.mean()
        ratio = spread(np.nan_to_num(values - self.usual), size * seen)
        return np.where(seen, values, self.usual + size * ratio)

    def save(self, folder: Path) -> None:
        np.save(folder / "usual.npy", self.usual)

    @classmethod
    def load(cls, folder: Path) -> Self:
        filler = cls()
        filler.usual = np.load(folder / "usual.npy")
        return filler
