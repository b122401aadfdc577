"""Moving between a grid and ever coarser ones, each with cells twice as wide."""

import numba
import numpy as np

from airq_assets.spatial.convolution import block_sums


def block_size(shape: tuple[int, ...], most_cells: int) -> int:
    """The width, in cells, of a block on the finest level of the pyramid that has no more blocks than this."""
    return 1 if shape[0] * shape[1] <= most_cells else 2 * block_size(halved(shape), most_cells)


def reduced(values: np.ndarray, most_cells: int) -> np.ndarray:
    """Block means on that level. NaN where a block is empty."""
    side = block_size(values.shape, most_cells)
    if side == 1:
        return values
    total, count = block_sums(values, side, side)
    return total / np.where(count > 0, count, np.nan)


def restored(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Smoothly enlarged from a coarser level of the pyramid to this shape."""
    return values if values.shape == shape else enlarge(restored(values, halved(shape)), *shape)


def halved(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple((cells + 1) // 2 for cells in shape)


@numba.njit(cache=True, nogil=True)
def enlarge(coarse: np.ndarray, height: int, width: int) -> np.ndarray:
    """Bilinear values on the grid of cells half as wide."""
    rows, columns = coarse.shape
    fine = np.empty((height, width), np.float32)
    line = np.empty(columns + 2, np.float32)
    near, far = np.float32(0.75), np.float32(0.25)
    for row in range(height):
        own, beside = coarse[row // 2], coarse[min(max(row // 2 + 2 * (row % 2) - 1, 0), rows - 1)]
        for column in range(columns):
            line[column + 1] = near * own[column] + far * beside[column]
        line[0], line[-1] = line[1], line[-2]
        out = fine[row]
        for column in range(width // 2):
            out[2 * column] = near * line[column + 1] + far * line[column]
            out[2 * column + 1] = near * line[column + 1] + far * line[column + 2]
        if width % 2:
            out[-1] = near * line[columns] + far * line[columns - 1]
    return fine


@numba.njit(cache=True, nogil=True)
def shrink(fine: np.ndarray) -> np.ndarray:
    """The transpose of `enlarge`: each cell's value is shared out among the coarse cells around it."""
    height, width = fine.shape
    rows, columns = (height + 1) // 2, (width + 1) // 2
    coarse = np.empty((rows, columns), np.float32)
    line = np.empty(2 * columns + 2, np.float32)
    for row in range(rows):
        line[:] = 0
        for offset, share in ((-1, 0.25), (0, 0.75), (1, 0.75), (2, 0.25)):
            source = min(max(2 * row + offset, 0), 2 * rows - 1)
            if source < height:
                values, weight = fine[source], np.float32(share)
                for column in range(width):
                    line[column + 1] += weight * values[column]
        line[0], line[-1] = line[1], line[-2]
        out = coarse[row]
        for column in range(columns):
            inner, outer = line[2 * column + 1] + line[2 * column + 2], line[2 * column] + line[2 * column + 3]
            out[column] = np.float32(0.75) * inner + np.float32(0.25) * outer
    return coarse
