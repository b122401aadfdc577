"""Scenes over arrays: simulated ones, and the real regions' files."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import rasterio
import xarray as xr

from airq_assets.demo import instruments
from airq_assets.demo.fields import GRID
from airq_assets.demo.world import World
from airq_assets.spatial.grid import WGS84, Grid
from airq_assets.spatial.sampling import resample


@dataclass
class ArrayScene:
    stack: np.ndarray
    """By day, row and column."""
    layers: dict = field(default_factory=dict)
    """Like `stack`, or without the day if static."""
    roles: dict = field(default_factory=dict)
    grid: Grid = None
    first_day: date = date(2024, 5, 1)
    variable: str = "column"

    def __post_init__(self):
        self.stack = read_only(self.stack)
        self.layers = {name: read_only(values) for name, values in self.layers.items()}
        self.grid = self.grid or Grid(WGS84, 10, 1, 0.05, 0.05, self.stack.shape[2], self.stack.shape[1])
        self.days = [self.first_day + timedelta(offset) for offset in range(len(self.stack))]
        self.others = {name: self.roles.get(name) for name in self.layers}

    def values(self, day):
        return self._on(self.stack, day)

    def is_static(self, variable):
        return self.layers[variable].ndim == 2

    def other(self, variable, day):
        return self.layers[variable] if self.is_static(variable) else self._on(self.layers[variable], day)

    def _on(self, stack, day):
        index = (day - self.first_day).days
        return stack[index] if 0 <= index < len(stack) else None


def read_only(values):
    values = np.array(values, "float32")
    values.flags.writeable = False
    return values


def simulated_aod(days=12, cells=5):
    """The demo's afternoon overpass, with its morning one, its transport model and its land."""
    world, grid = World(days=days), GRID.coarsened(cells, cells)
    coarse = GRID.coarsened(instruments.COARSE_CELLS, instruments.COARSE_CELLS)
    layers = {
        "morning": instruments.aod_overpass(world, "morning", 1.08, cells)["aod"],
        "model": [resample(day, coarse, grid) for day in instruments.transport_model(world)["pm25"].to_numpy()],
        "elevation": resample(world.land.elevation_m, GRID, grid),
        "people": resample(world.land.people, GRID, grid),
    }
    roles = {"morning": "aod-morning", "model": "ctm", "elevation": "elevation"}
    return ArrayScene(instruments.aod_overpass(world, "afternoon", 0.95, cells)["aod"], layers, roles, grid)


def china_no2(data):
    folder = data / "china-no2"
    stack = [xr.load_dataset(path)["no2"][0].astype("float32") for path in sorted(folder.glob("no2_column/*.nc"))[1:]]
    layers, grid = static_layers(folder)
    return ArrayScene(stack, layers, {}, grid, date(2023, 10, 2))


def southeast_aod(data):
    folder = data / "southeast-us-pm25"
    layers, grid = static_layers(folder)
    layers |= {name: values for name, values in xr.load_dataset(folder / "models.nc").items() if values.ndim}
    return ArrayScene(xr.load_dataset(folder / "modis.nc")["aod"], layers, {"cmaq_pm25": "ctm"}, grid, date(2004, 6, 1))


def static_layers(folder):
    layers = {}
    for path in sorted(folder.glob("*.tif")):
        with rasterio.open(path) as file:
            layers[path.stem] = file.read(1)
            grid = Grid(file.crs.to_string(), file.bounds.left, file.bounds.top, *file.res, file.width, file.height)
    return layers, grid
