"""Evaluates a model over a grid, a tile at a time on every core."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from airq_assets.errors import AirqError
from airq_assets.models.recipe import Surface
from airq_assets.spatial.grid import Grid

BANDS = ("estimate", "lower", "upper", "supported")
STEP = 0.1
"""µg/m³. Whole steps in 16 bits write four times faster than floats, and are finer than any monitor."""
NO_DATA = np.iinfo(np.uint16).max
LARGEST = (NO_DATA - 1) * STEP
TILE_CELLS = 128
"""A side. It is the same for any number of days, so that no value depends on where a range was cut."""


@dataclass(frozen=True)
class PackedMap:
    bands: np.ndarray
    """uint16, with shape (band, row, column)."""
    problem: AirqError | None
    """Set if the model gave a value that cannot be a concentration."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_days(surface: Surface, days: int, grid: Grid, inside: np.ndarray, pool: Executor) -> list[PackedMap]:
    packed = np.full((days, len(BANDS), *grid.shape), NO_DATA, np.uint16)
    is_possible = np.ones(days, bool)

    def fill(tile: tuple[slice, slice]) -> None:
        mask = inside[tile]
        rows, columns = np.nonzero(mask)
        prediction = surface(grid.centres(rows + tile[0].start, columns + tile[1].start))
        is_possible[~((prediction.estimate >= 0) & (prediction.estimate <= LARGEST)).all(axis=1)] = False
        is_possible[np.isnan(prediction.lower).any(axis=1) | np.isnan(prediction.upper).any(axis=1)] = False
        write = _writer(packed[:, :, tile[0], tile[1]], mask)
        for band, values in enumerate((prediction.estimate, prediction.lower, prediction.upper)):
            write(band, np.fmin(np.fmax(values * (1 / STEP) + 0.5, 0), NO_DATA - 1))
        write(3, prediction.supported)

    list(pool.map(fill, _tiles(inside)))
    problem = AirqError(f"the model gave values that are missing or outside 0 to {LARGEST:.0f} µg/m³")
    return [
        PackedMap(bands, None if possible else problem) for bands, possible in zip(packed, is_possible, strict=True)
    ]


def _writer(window: np.ndarray, mask: np.ndarray) -> Callable[[int, np.ndarray], None]:
    is_whole = mask.all()

    def write(band: int, values: np.ndarray) -> None:
        if is_whole:
            window[:, band] = values.reshape(-1, *mask.shape)
        else:
            window[:, band, mask] = values

    return write


def _tiles(inside: np.ndarray) -> Iterator[tuple[slice, slice]]:
    for top in range(0, inside.shape[0], TILE_CELLS):
        for left in range(0, inside.shape[1], TILE_CELLS):
            tile = slice(top, top + TILE_CELLS), slice(left, left + TILE_CELLS)
            if inside[tile].any():
                yield tile
