"""A day's hours over a grid, and the day as their mean."""

from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from airq_assets.config import DAY_HOURS
from airq_assets.mapping.tiles import BANDS, TILE_CELLS, PackedMap, map_days
from airq_assets.models.day_means import DayBounds
from airq_assets.models.recipe import Prediction, Surface
from airq_assets.spatial.grid import Grid
from airq_assets.spatial.places import Places

StripWriter = Callable[[slice, np.ndarray], None]
"""Takes some rows of the grid, and their packed values with shape (hour, band, row, column)."""


def map_hours(
    surface: Surface,
    bounds: DayBounds,
    silent: float,
    grid: Grid,
    inside: np.ndarray,
    pool: Executor,
    write: StripWriter,
) -> PackedMap:
    """Gives the day. The hours go to `write` a row of tiles at a time, so that they are never all in memory.

    `silent` is the share of the hours in which no monitor reported.
    """

    def with_day(places: Places) -> Prediction:
        hours = vars(surface(places)).values()
        day = bounds.of_means(Prediction(*(band.mean(axis=0) for band in hours)), DAY_HOURS, silent)
        return Prediction(*map(np.vstack, zip(hours, vars(day).values(), strict=True)))

    bands, problem = np.empty((len(BANDS), *grid.shape), np.uint16), None
    for top in range(0, grid.height, TILE_CELLS):
        rows = slice(top, min(top + TILE_CELLS, grid.height))
        *hours, day = maps = map_days(with_day, DAY_HOURS + 1, grid.window(rows, slice(None)), inside[rows], pool)
        write(rows, np.stack([hour.bands for hour in hours]))
        bands[:, rows] = day.bands
        problem = next((packed.problem for packed in maps if packed.problem), problem)
    return PackedMap(bands, problem)
