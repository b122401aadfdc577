"""Small configs, layers and gridded files for the tests of layer sources."""

import json
from datetime import date

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from affine import Affine

from airq_assets.config import load_config
from airq_assets.sources.layers import LAYER_SOURCES
from airq_assets.spatial.places import Places

DAY = date(2023, 9, 3)


def make_layer(folder, name="x", bbox=(10, 45, 11, 46), timezone="UTC", start=DAY, end=DAY, step="day", **table):
    (folder / "airq.toml").write_text(
        f'name = "test"\npollutants = ["no2"]\nstations = [{{source = "file"}}]\n'
        f'region = {{bbox = {json.dumps(bbox)}, resolution = 0.1, timezone = "{timezone}"}}\n'
        f'period = {{start = {start}, end = {end}, step = "{step}"}}\n'
    )
    config, table = load_config(folder / "airq.toml"), {"source": "file", **table}
    return LAYER_SOURCES.load(table["source"])(name, f"layers.{name}", table, config, folder / "downloads")


def value_at(delivery, latitude, longitude, band="x"):
    """Of the nearest cell."""
    rows, columns = delivery.data.grid.position(Places(np.array([latitude]), np.array([longitude])))
    assert min(rows[0], columns[0]) >= -0.5
    return float(delivery.data.bands[band][round(rows[0]), round(columns[0])])


def write_tif(path, values, west=10, north=46, cell=0.1, crs="EPSG:4326", names=(), **profile):
    """A number fills ten by ten cells."""
    values = np.full((10, 10), values, "float32") if np.isscalar(values) else values
    bands = values.reshape(-1, *values.shape[-2:])
    profile = {"transform": Affine(cell, 0, west, 0, -cell, north), "crs": crs, "dtype": bands.dtype, **profile}
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(path, "w", "GTiff", bands.shape[2], bands.shape[1], len(bands), **profile) as file:
        file.write(bands)
        for index, name in enumerate(names, 1):
            file.set_band_description(index, name)


def hours(first, count, step="h"):
    return pd.date_range(first, periods=count, freq=step)


def write_series(path, times, cell=0.25, attrs=None, **variables):
    """Each variable has one value a time step, the same in every cell."""
    latitude, longitude = np.arange(46, 44.99, -cell), np.arange(10, 11.01, cell)
    plane = np.ones((len(latitude), len(longitude)), "float32")
    arrays = {
        name: (("time", "lat", "lon"), np.multiply.outer(np.broadcast_to(values, len(times)), plane), attrs)
        for name, values in variables.items()
    }
    xr.Dataset(arrays, {"time": pd.to_datetime(times), "lat": latitude, "lon": longitude}).to_netcdf(path)
