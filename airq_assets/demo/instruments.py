"""What satellites, a reanalysis and a chemical transport model would report of the world, errors included."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import xarray as xr
from scipy.ndimage import gaussian_filter

from airq_assets.demo.fields import GRID, UTC_OFFSET_HOURS, generator, random_field
from airq_assets.demo.world import World

COARSE_CELLS = 25
WEATHER_HOURS = np.arange(2, 24, 3)
"""In UTC: the first is local midnight."""
COLUMN_UNITS = "1e15 molecules cm-2"
Bands = dict[str, tuple[np.ndarray, str]]
"""Each variable's values by time, row and column, and its units."""


def no2_sensor(world: World, cells: int, noise: float) -> xr.Dataset:
    """A sensor whose pixels are so many cells wide. Its noise leaves some columns negative, as real ones are."""
    columns = []
    for day in world.days:
        rng = generator(world.seed, "no2 sensor", cells, day)
        column = _block_means(world.air(day).no2_column * np.exp(0.1 * random_field(rng, 40)), cells)
        column = column * rng.normal(1, 0.1, column.shape) + rng.normal(0, noise, column.shape)
        columns.append(np.where(_block_means(_clouds(world, day, "afternoon"), cells) < 0.5, column, np.nan))
    return _dataset({"no2": (np.array(columns), COLUMN_UNITS)}, pd.to_datetime(world.days), cells)


def aod_overpass(world: World, overpass: str, gain: float, cells: int = 2) -> xr.Dataset:
    # Bright ground biases a retrieval in the same places every day.
    surface = 0.012 * random_field(generator(world.seed, "surface"), 12)
    depths = []
    for day in world.days:
        rng = generator(world.seed, "aod", overpass, day)
        depth = _block_means(gain * world.air(day).aod * np.exp(0.1 * random_field(rng, 35)) + surface, cells)
        depth += rng.normal(0, 0.012 + 0.04 * depth.clip(min=0))
        depths.append(np.where(_block_means(_clouds(world, day, overpass), cells) == 0, depth, np.nan))
    return _dataset({"aod": (np.array(depths), "1")}, pd.to_datetime(world.days), cells)


def reanalysis(world: World) -> xr.Dataset:
    """Weather every three hours, stamped in UTC."""
    local_hours = WEATHER_HOURS + UTC_OFFSET_HOURS
    afternoon = np.cos(2 * np.pi * (local_hours - 14) / 24)[:, None, None]
    days = []
    for day in world.days:
        weather, rng = world.weather(day), generator(world.seed, "reanalysis", day)
        height, temperature, humidity = (
            _block_means(field, COARSE_CELLS)
            for field in (weather.mixing_height_m, weather.temperature_c, weather.humidity)
        )
        errors = gaussian_filter(rng.normal(0, 6, (4, len(local_hours), *height.shape)), (0, 1, 1.5, 1.5))
        speed = np.hypot(*weather.winds[local_hours // 6].T)[:, None, None]
        days.append(
            [
                height * (1 + 0.7 * afternoon) * np.exp(0.15 * errors[0]),
                speed * np.exp(0.15 * errors[1]),
                273.15 + temperature + (2 + 4 * weather.stillness) * afternoon + 0.7 * errors[2],
                (100 * humidity - 9 * afternoon + 4 * errors[3]).clip(0, 100),
            ]
        )
    units = {"boundary_layer_height": "m", "wind_speed": "m s-1", "temperature": "K", "relative_humidity": "%"}
    bands = {name: (values, units[name]) for name, values in zip(units, np.concatenate(days, axis=1), strict=True)}
    times = [pd.Timestamp(day) + timedelta(hours=int(hour)) for day in world.days for hour in WEATHER_HOURS]
    return _dataset(bands, pd.DatetimeIndex(times), COARSE_CELLS)


def transport_model(world: World) -> xr.Dataset:
    """Coarse, too low, and wrong in ways that last as well as ways that change by the day."""
    bands: Bands = {}
    for pollutant in ("no2", "pm25"):
        inventory_error = 0.25 * random_field(generator(world.seed, "inventory", pollutant), 70, 2.0)
        days = []
        for day in world.days:
            rng = generator(world.seed, "transport model", pollutant, day)
            error = inventory_error + 0.2 * random_field(rng, 90, 2.0) + rng.normal(-0.25, 0.2)
            days.append(
                _block_means(gaussian_filter(world.air(day).ground[pollutant], 8) * np.exp(error), COARSE_CELLS)
            )
        bands[pollutant] = np.array(days), "ug m-3"
    return _dataset(bands, pd.to_datetime(world.days), COARSE_CELLS)


def _clouds(world: World, day: date, overpass: str) -> np.ndarray:
    change = random_field(generator(world.seed, "clouds", overpass, day), 30, 0.8)
    return world.weather(day).cloudiness + 0.5 * change > 0


def _block_means(values: np.ndarray, cells: int) -> np.ndarray:
    return values.reshape(GRID.height // cells, cells, GRID.width // cells, cells).mean(axis=(1, 3))


def _dataset(bands: Bands, times: pd.DatetimeIndex, cells: int) -> xr.Dataset:
    grid = GRID.coarsened(cells, cells)
    centres = grid.centres(np.arange(grid.height), np.arange(grid.width))
    return xr.Dataset(
        {
            name: (("time", "latitude", "longitude"), values.astype("float32"), {"units": units})
            for name, (values, units) in bands.items()
        },
        {
            "time": times,
            "latitude": ("latitude", centres.latitude.round(6), {"units": "degrees_north"}),
            "longitude": ("longitude", centres.longitude.round(6), {"units": "degrees_east"}),
        },
    )
