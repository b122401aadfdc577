"""Where and when a NetCDF or GRIB variable is: its grid and its time steps."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from pyproj import CRS
from pyproj.exceptions import CRSError

from airq_assets.errors import InputError
from airq_assets.sources.layers.grids.field import Layout, lay_out
from airq_assets.spatial.grid import WGS84

X_NAMES = {"lon", "longitude", "degrees_east", "x", "xdim", "projection_x_coordinate", "easting"}
Y_NAMES = {"lat", "latitude", "degrees_north", "y", "ydim", "projection_y_coordinate", "northing"}
TIME_NAMES = ("valid_time", "time", "t", "date", "day")
LONE_CELL_DEGREES = 0.25
"""Taken for a file of one cell that does not give its size."""


def _labels(coordinate: xr.DataArray) -> set[str]:
    attributes = (coordinate.attrs.get(key, "") for key in ("standard_name", "units", "axis"))
    return {str(label).lower() for label in (coordinate.name, *attributes)}


def map_axes(array: xr.DataArray) -> tuple[str, str] | None:
    """The dimensions of the rows and the columns, if the variable is a grid."""
    found = [
        next((str(axis) for axis in array.dims if axis in array.coords and _labels(array[axis]) & names), None)
        for names in (Y_NAMES, X_NAMES)
    ]
    return (found[0], found[1]) if found[0] and found[1] else None


def layout_of(path: Path, dataset: xr.Dataset, array: xr.DataArray, axes: tuple[str, str], crs: str | None) -> Layout:
    system = CRS(crs) if crs else _stated_crs(path, dataset, array, axes[1])
    y, x = (_centres(array[axis], system) for axis in axes)
    described = dataset.attrs | array.attrs
    width, height = (
        float(described.get(f"GRIB_{index}DirectionIncrementInDegrees", described.get(key, LONE_CELL_DEGREES)))
        if len(centres) == 1
        else 0
        for index, key, centres in (("i", "LongitudeResolution", x), ("j", "LatitudeResolution", y))
    )
    code = system.to_epsg()
    return lay_out(path, f"EPSG:{code}" if code else system.to_wkt(), system.is_geographic, x, y, (width, height))


def _centres(coordinate: xr.DataArray, system: CRS) -> np.ndarray:
    # Through text, the float32 nearest to 359.45 becomes 359.45 again.
    centres = (coordinate.values.astype(str) if coordinate.dtype == np.float32 else coordinate.values).astype(float)
    if coordinate.attrs.get("units") == "km":
        return centres * 1000 / system.axis_info[0].unit_conversion_factor
    return centres


def _stated_crs(path: Path, dataset: xr.Dataset, array: xr.DataArray, x_axis: str) -> CRS:
    if _labels(array[x_axis]) & {"lon", "longitude", "degrees_east"}:
        return CRS(WGS84)
    mappings = [name for name in (array.attrs.get("grid_mapping"), "spatial_ref", "crs") if name in dataset.variables]
    try:
        return CRS.from_cf(dataset[mappings[0]].attrs) if mappings else CRS((dataset.attrs | array.attrs)["crs"])
    except (CRSError, KeyError):
        message = f'{path}: does not state its coordinate system (CRS). Give the layer crs = "EPSG:..."'
        raise InputError(message) from None


def time_steps(path: Path, array: xr.DataArray) -> xr.DataArray | None:
    """The stamps. They have no dimension if there is one, and two in a forecast of several runs."""
    named = [name for name in TIME_NAMES if name in array.coords]
    dated = [name for name in array.dims if " since " in str(array[name].attrs.get("units"))]
    if not named + dated:
        if any(name in array.dims for name in TIME_NAMES if array.sizes.get(name, 0) > 1):
            raise InputError(f"{path}: the time axis of '{array.name}' holds no dates")
        return None
    stamps = array.coords[[*named, *dated][0]].variable.to_base_variable()
    # CAMS Europe counts plain hours, from a day that only the long name gives.
    if start := re.search(r"time from (\d{4})(\d\d)(\d\d)", stamps.attrs.get("long_name", "")):
        stamps.attrs = {"units": f"{stamps.attrs['units'].split()[0]} since {'-'.join(start.groups())}"}
    try:
        decoded = xr.decode_cf(xr.Dataset({"stamps": stamps}))["stamps"].values
        times = decoded if decoded.dtype.kind == "M" else _from_text(decoded)
    except (ValueError, OverflowError):
        raise InputError(f"{path}: the time axis of '{array.name}' holds no dates that can be read") from None
    # Fractions of a day, as float32, miss the hour by seconds.
    minutes = (times + np.timedelta64(30, "s")).astype("datetime64[m]")
    return xr.DataArray(minutes.astype("datetime64[s]"), dims=stamps.dims)


def _from_text(stamps: np.ndarray) -> np.ndarray:
    """ISO text, numbers such as 20230101, and the dates of model calendars."""
    times = pd.to_datetime(stamps.ravel().astype(str), format="ISO8601", utc=True)
    return times.tz_localize(None).to_numpy().reshape(stamps.shape)
