"""Stores of maps whose values are known, written without running a model."""

from datetime import date, timedelta

import numpy as np

from airq_assets.mapping.cog import write_map
from airq_assets.mapping.tiles import NO_DATA
from airq_assets.products.mean_errors import MeanErrors
from airq_assets.spatial.grid import Grid
from airq_assets.store.layout import Store

GRID = Grid("EPSG:4326", 10, 46, 0.1, 0.1, 6, 4)
FIRST_DAY = date(2024, 1, 1)


def bands_of(estimate):
    """Bounds are 5 below and 10 above. The first row is unsupported, and the last cell is outside the region."""
    supported = np.broadcast_to(np.arange(len(estimate))[:, None] > 0, estimate.shape)
    bands = np.stack([10 * estimate, 10 * estimate - 50, 10 * estimate + 100, supported]).round().astype(np.uint16)
    bands[:, -1, -1] = NO_DATA
    return bands


def write_day(store, number, grid=GRID, pollutant="no2", **tags):
    """A cell holds 100 times its row, 10 times its column, and 5 more than the day's number, counted from 1."""
    rows, columns = np.indices(grid.shape)
    tags = {"model": "v1", "status": "final", "region": "Testland"} | tags
    path = store.raster(pollutant, FIRST_DAY + timedelta(number - 1))
    write_map(path, bands_of(100 * rows + 10 * columns + 5 + number), grid, tags)


def twenty_days(folder):
    """The 15th is missing. A second model begins on the 11th, and the 20th is provisional."""
    store = Store(folder)
    for number in {*range(1, 21)} - {15}:
        write_day(store, number, model="v1" if number < 11 else "v2", status="provisional" if number == 20 else "final")
    MeanErrors("v2", 50, [4], [0.5]).save(store, "no2")
    return store
