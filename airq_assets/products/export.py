"""Saves a cut of the daily maps as NetCDF or Zarr, a few days at a time."""

from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from airq_assets.errors import InputError
from airq_assets.products.archive import DailyMaps
from airq_assets.products.cube import coverage_attributes, open_cube
from airq_assets.spatial.grid import WGS84, Grid, transformer
from airq_assets.store.atomic import atomic, remove

CELLS_AT_ONCE = 4_000_000
CHUNK_CELLS = 512
MISSING_FLAG = -1


def export(
    archives: Sequence[DailyMaps], path: Path, first: date | None, last: date | None, bbox: Sequence[float] | None
) -> xr.Dataset:
    """Gives the cut that was saved."""
    writers = {".nc": _write_netcdf, ".zarr": _write_zarr}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: the name must end in .nc, for NetCDF, or in .zarr")
    if path.is_dir() and any(path.iterdir()) and not (path / ".zgroup").exists():
        raise InputError(f"{path} is a folder that holds something other than an earlier export")
    for maps in archives:
        if not maps.between(first, last).paths:
            span = f"{min(maps.paths)} to {max(maps.paths)}"
            raise InputError(f"--from and --to hold no map of {maps.pollutant}. The store has {span}")
    archives = [maps.between(first, last) for maps in archives]
    cube, (rows, columns) = open_cube(archives), _window(archives[0].grid, bbox)
    y, x = cube[archives[0].pollutant].dims[1:]
    cube, days = cube.isel({y: rows, x: columns}), cube["time"].dt.date.values
    cube.attrs |= coverage_attributes(archives[0].grid.window(rows, columns), days[0], days[-1])
    for maps in archives:
        cube[maps.pollutant].attrs |= _provenance(maps)
    with atomic(path) as partial:
        writers[path.suffix.lower()](cube, partial)
        if path.is_dir():
            remove(path)
    return cube


def _window(grid: Grid, bbox: Sequence[float] | None) -> tuple[slice, slice]:
    """The cells that a box in degrees touches."""
    if bbox is None:
        return slice(None), slice(None)
    west, south, east, north = bbox
    if not (west < east and south < north):
        raise InputError("--bbox is W,S,E,N, and needs west < east and south < north")
    west, south, east, north = transformer(WGS84, grid.crs).transform_bounds(west, south, east, north)
    top, bottom = np.clip((grid.north - np.array([north, south])) / grid.cell_height, 0, grid.height).round(6)
    left, right = np.clip((np.array([west, east]) - grid.west) / grid.cell_width, 0, grid.width).round(6)
    if not (top < bottom and left < right):
        raise InputError(f"--bbox misses the maps, which cover {','.join(f'{edge:g}' for edge in grid.bounds_degrees)}")
    return slice(int(top), int(np.ceil(bottom))), slice(int(left), int(np.ceil(right)))


def _provenance(maps: DailyMaps) -> dict[str, Any]:
    tags = []
    for day in maps.paths:
        with maps.open(day) as file:
            tags.append(file.tags())
    return {
        "models": " ".join(dict.fromkeys(tag["model"] for tag in tags)),
        "provisional_days": " ".join(
            str(day) for day, tag in zip(maps.paths, tags, strict=True) if tag["status"] != "final"
        )
        or "none",
    }


def _encoded(cube: xr.Dataset, chunks_key: str, **compression: Any) -> xr.Dataset:
    cube = cube.copy()
    for name, variable in cube.variables.items():
        variable.encoding["_FillValue"] = None
        if name in cube.data_vars:
            chunks = (1, *(min(size, CHUNK_CELLS) for size in variable.shape[1:]))
            is_flag = "flag_values" in variable.attrs
            packing = {"dtype": "int8", "_FillValue": MISSING_FLAG} if is_flag else {"_FillValue": np.nan}
            variable.encoding |= packing | compression | {chunks_key: chunks}
        elif variable.dtype.kind == "M":
            variable.encoding |= {"units": "days since 1970-01-01", "calendar": "standard", "dtype": "int32"}
    cube["time"].attrs["units_metadata"] = "leap_seconds: none"
    return cube


def _batches(cube: xr.Dataset) -> Iterator[slice]:
    days = cube.sizes["time"]
    size = max(CELLS_AT_ONCE * days // next(iter(cube.data_vars.values())).size, 1)
    return (slice(start, min(start + size, days)) for start in range(0, days, size))


def _write_netcdf(cube: xr.Dataset, path: Path) -> None:
    from netCDF4 import Dataset

    # xarray cannot append to NetCDF, so it writes the description and the first day, and the rest follows.
    _encoded(cube, "chunksizes", zlib=True, complevel=1).isel(time=[0]).to_netcdf(path, unlimited_dims=["time"])
    with Dataset(path, "a") as file:
        for axis in ("time", "time_bounds"):
            file[axis][:] = cube[axis].values.astype("datetime64[D]").astype(np.int32)
        for name, variable in cube.data_vars.items():
            target = file[str(name)]
            for days in _batches(cube):
                target[days] = np.nan_to_num(variable[days].values, nan=target.getncattr("_FillValue"))
            target.set_var_chunk_cache(size=0)


def _write_zarr(cube: xr.Dataset, path: Path) -> None:
    cube = _encoded(cube, "chunks")
    cube["time"].encoding["chunks"], cube["time_bounds"].encoding["chunks"] = (
        cube["time"].shape,
        cube["time_bounds"].shape,
    )
    for days in _batches(cube):
        # Version 2, which GDAL, R and the netCDF library can open too.
        cube.isel(time=days).to_zarr(path, zarr_format=2, append_dim="time" if days.start else None)
