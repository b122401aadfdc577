"""A layer's surroundings: Gaussian means that ignore missing cells."""

import numba
import numpy as np
from scipy.ndimage import gaussian_filter

from airq_assets.spatial.grid import Grid

CELLS_PER_RADIUS = 2.5
"""A smooth field needs no more detail than this, so wide radii cost no more than narrow ones."""


def smooth(values: np.ndarray, grid: Grid, radius_km: float) -> tuple[np.ndarray, Grid]:
    """The Gaussian mean with this standard deviation, and the coarser grid that it is on."""
    sigma = np.divide(radius_km, grid.cell_km)
    rows, columns = (max(int(cells / CELLS_PER_RADIUS), 1) for cells in sigma)
    total, weight = (
        gaussian_filter(blocks, sigma / (rows, columns), mode="constant", truncate=3.0)
        for blocks in block_sums(values, rows, columns)
    )
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight > 0), grid.coarsened(rows, columns)


@numba.njit(cache=True, nogil=True)
def block_sums(values: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """The sum and the count of the values that are present in each block of cells."""
    height, width = values.shape
    total = np.zeros((-(-height // rows), -(-width // columns)), np.float32)
    count = np.zeros_like(total)
    block_of = np.arange(width) // columns
    for row in range(height):
        totals, counts = total[row // rows], count[row // rows]
        for column in range(width):
            if not np.isnan(values[row, column]):
                totals[block_of[column]] += values[row, column]
                counts[block_of[column]] += 1
    return total, count
