"""A scene on a grid small enough to learn from, with its recent days kept in memory."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache

import numpy as np

from airq_assets.gapfill.filler import Scene
from airq_assets.gapfill.pyramid import block_size, reduced

WORKING_CELLS = 250_000
CACHE_BYTES = 200e6


class WorkingScene:
    """The scene itself or, if it has too many cells, its block means."""

    def __init__(self, scene: Scene) -> None:
        side = block_size(scene.grid.shape, WORKING_CELLS)
        self.grid = scene.grid.coarsened(side, side)
        self.variable, self.others, self.is_static = scene.variable, scene.others, scene.is_static
        self._scene = scene
        self._cached = lru_cache(int(CACHE_BYTES / (4 * self.grid.width * self.grid.height)))(_read_reduced)

    def values(self, day: date) -> np.ndarray | None:
        return self._cached(self._scene.values, day)

    def other(self, variable: str, day: date) -> np.ndarray | None:
        return self._cached(self._scene.other, variable, day)


def _read_reduced(read: Callable[..., np.ndarray | None], *arguments: object) -> np.ndarray | None:
    values = read(*arguments)
    return None if values is None else reduced(values, WORKING_CELLS)
