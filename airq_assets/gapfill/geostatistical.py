"""Methods that weigh the observed cells within a radius, and leave a hole where there is none."""

from collections.abc import Callable
from datetime import date
from typing import ClassVar

import numpy as np
from scipy.spatial import KDTree

from airq_assets.gapfill.array_filler import ArrayFiller
from airq_assets.gapfill.filler import Scene, delivered
from airq_assets.spatial.grid import Grid

RADIUS_KM = 50.0
BATCH_CELLS = 5_000


def cell_positions(grid: Grid, cells: np.ndarray) -> np.ndarray:
    """Earth-centred km of cells given by their flat index."""
    return grid.centres(*np.divmod(cells, grid.width)).xyz_km


def fill_in_batches(values: np.ndarray, estimate: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`values`, with `estimate` of each batch of missing cells, given by their flat index."""
    filled, gaps = values.copy(), np.flatnonzero(np.isnan(values))
    for start in range(0, len(gaps), BATCH_CELLS):
        cells = gaps[start : start + BATCH_CELLS]
        filled.put(cells, estimate(cells))
    return filled


class Observations:
    """A day's observed cells. A search that finds too few pads with a last, dummy one at infinite distance."""

    def __init__(self, values: np.ndarray, grid: Grid) -> None:
        seen = np.flatnonzero(~np.isnan(values))
        self.tree = KDTree(cell_positions(grid, seen), balanced_tree=False)
        self.values = np.append(values.take(seen), 0)
        self.positions = np.vstack([self.tree.data, np.zeros(3)])

    def near(self, positions: np.ndarray, count: int, radius_km: float = RADIUS_KM) -> tuple[np.ndarray, np.ndarray]:
        """Distances and indices, a row for each position."""
        return self.tree.query(positions, range(1, count + 1), distance_upper_bound=radius_km)


class InverseDistance(ArrayFiller):
    """The nearest cells within 50 km, weighted by the inverse square of their distance."""

    radius_km: ClassVar[float] = RADIUS_KM
    neighbours: ClassVar[int] = 16

    def fill(self, scene: Scene, day: date) -> np.ndarray:
        return self.interpolate(delivered(scene, day), scene.grid)

    def interpolate(self, values: np.ndarray, grid: Grid) -> np.ndarray:
        observed = Observations(values, grid)

        def estimate(cells: np.ndarray) -> np.ndarray:
            distances, indices = observed.near(cell_positions(grid, cells), self.neighbours, self.radius_km)
            weights = distances**-2.0
            total = weights.sum(axis=1)
            return (weights * observed.values[indices]).sum(axis=1) / np.where(total > 0, total, np.nan)

        return fill_in_batches(values, estimate)


class Nearest(InverseDistance):
    """The nearest cell within 30 km."""

    radius_km = 30.0
    neighbours = 1
