"""GeoTIFF bands as fields."""

import warnings
from functools import partial
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.errors import NotGeoreferencedWarning
from rasterio.windows import Window

from airq_assets.errors import InputError
from airq_assets.sources.layers.grids.field import Field, lay_out, unpack


def geotiff_fields(path: Path, crs: str | None, nodata: tuple[float, ...]) -> dict[str, Field]:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as file:
        corner = file.transform
        if corner.is_identity:
            raise InputError(f"{path}: has no coordinates and no coordinate system (CRS). Export it as a GeoTIFF")
        if not (file.crs or crs):
            raise InputError(f'{path}: does not state its coordinate system (CRS). Give the layer crs = "EPSG:..."')
        if not corner.is_rectilinear or not corner.a:
            raise InputError(f"{path}: its grid is rotated. Make it north-up, for example with gdalwarp")
        system = rasterio.CRS.from_user_input(crs or file.crs)
        x = corner.c + corner.a * (np.arange(file.width) + 0.5)
        y = corner.f + corner.e * (np.arange(file.height) + 0.5)
        layout = lay_out(path, system.to_string(), system.is_geographic, x, y, (abs(corner.a), abs(corner.e)))
        has_legend = any(tag.endswith("flag_values") for tag in (*file.tags(), *file.tags(1)))
        labels = file.descriptions if len(set(file.descriptions)) == file.count else [None] * file.count
        fields = {}
        bands = zip(file.indexes, labels, file.units, file.dtypes, file.colorinterp, strict=True)
        for band, label, units, dtype, colour in bands:
            if colour != ColorInterp.alpha:
                fields[label or f"band_{band}"] = Field(
                    path,
                    units or file.tags(band).get("units", ""),
                    layout,
                    None,
                    partial(_read, path, band, nodata),
                    is_integer="int" in dtype,
                    has_legend=has_legend or colour == ColorInterp.palette,
                )
        return fields


def _read(path: Path, band: int, nodata: tuple[float, ...], _: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    window = Window.from_slices(rows, columns)
    with rasterio.open(path) as file:
        declared = [fill for fill in (file.nodatavals[band - 1], *nodata) if fill is not None]
        values = unpack(file.read(band, window=window), declared, file.scales[band - 1], file.offsets[band - 1])
        if MaskFlags.per_dataset in file.mask_flag_enums[band - 1]:
            values[file.read_masks(band, window=window) == 0] = np.nan
    return values[np.newaxis]
