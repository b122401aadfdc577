"""Values of a grid at places. Stations and cells are sampled alike."""

import numba
import numpy as np

from airq_assets.spatial.grid import Grid
from airq_assets.spatial.places import Places

ROWS_AT_ONCE = 64
NEGLIGIBLE_WEIGHT = 1e-6
"""Rounding must not let the centre of a missing cell borrow its neighbour's value."""


def sample(values: np.ndarray, grid: Grid, places: Places) -> np.ndarray:
    """Bilinear, ignoring missing neighbours. NaN off the grid, or where every neighbour is missing."""
    return _bilinear(values, *grid.position(places))


def resample(values: np.ndarray, grid: Grid, target: Grid) -> np.ndarray:
    """`sample` at the centre of every cell of another grid."""
    if grid.has_the_cells_of(target):
        return values
    result = np.empty(target.shape, np.float32)
    for top in range(0, target.height, ROWS_AT_ONCE):
        strip = result[top : top + ROWS_AT_ONCE]
        rows, columns = np.indices(strip.shape).reshape(2, -1)
        strip[:] = sample(values, grid, target.centres(rows + top, columns)).reshape(strip.shape)
    return result


@numba.njit(cache=True, nogil=True)
def _bilinear(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    height, width = values.shape
    result = np.full(len(rows), np.nan, np.float32)
    for index in range(len(rows)):
        row, column = rows[index], columns[index]
        if not (-0.5 <= row <= height - 0.5 and -0.5 <= column <= width - 0.5):
            continue
        row, column = min(max(row, 0.0), height - 1.0), min(max(column, 0.0), width - 1.0)
        top, left = int(row), int(column)
        bottom, right = min(top + 1, height - 1), min(left + 1, width - 1)
        down, across = row - top, column - left
        total = weights = 0.0
        for value, weight in (
            (values[top, left], (1 - down) * (1 - across)),
            (values[top, right], (1 - down) * across),
            (values[bottom, left], down * (1 - across)),
            (values[bottom, right], down * across),
        ):
            if not np.isnan(value):
                total += value * weight
                weights += weight
        if weights > NEGLIGIBLE_WEIGHT:
            result[index] = total / weights
    return result
