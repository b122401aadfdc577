"""The store's own layer files: one float32 band a variable."""

from pathlib import Path

import numpy as np
import rasterio

from airq_assets.spatial.grid import Grid, Raster


def write_raster(path: Path, raster: Raster, tags: dict[str, str] | None = None) -> None:
    grid = raster.grid
    with rasterio.open(
        path, "w", driver="GTiff", width=grid.width, height=grid.height, count=len(raster.bands), dtype="float32",
        crs=grid.crs, transform=grid.transform, nodata=np.nan, tiled=True, interleave="band",
        compress="zstd", zstd_level=1, bigtiff="if_safer",
    ) as file:  # fmt: skip
        for index, (name, values) in enumerate(raster.bands.items(), 1):
            file.write(values.astype("float32", copy=False), index)
            file.set_band_description(index, name)
            file.set_band_unit(index, raster.units.get(name, ""))
        file.update_tags(**(tags or {}))


def read_raster(path: Path) -> Raster:
    with rasterio.open(path) as file:
        corner = file.transform
        grid = Grid(file.crs.to_string(), corner.c, corner.f, corner.a, -corner.e, file.width, file.height)
        units = {name: unit or "" for name, unit in zip(file.descriptions, file.units, strict=True)}
        return Raster(grid, dict(zip(file.descriptions, file.read(), strict=True)), units)
