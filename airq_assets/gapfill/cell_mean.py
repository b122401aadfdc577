"""The baseline that any method should beat."""

from collections.abc import Sequence
from datetime import date
from typing import Self

import numpy as np

from airq_assets.gapfill.array_filler import ArrayFiller
from airq_assets.gapfill.filler import Scene, delivered


class CellMean(ArrayFiller):
    """Each cell's mean over the days on which it was seen."""

    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        total, counts = np.zeros((2, *scene.grid.shape), "float32")
        for day in days:
            if (values := scene.values(day)) is not None:
                total += np.nan_to_num(values)
                counts += ~np.isnan(values)
        self.state = {"mean": total / np.where(counts > 0, counts, np.nan)}
        return self

    def fill(self, scene: Scene, day: date) -> np.ndarray:
        values = delivered(scene, day)
        return np.where(np.isnan(values), self.state["mean"], values)
