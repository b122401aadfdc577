"""The daily map as a Cloud-Optimized GeoTIFF."""

from pathlib import Path

import numpy as np
import rasterio

from airq_assets.mapping.tiles import BANDS, NO_DATA, STEP
from airq_assets.spatial.geotiff import new_geotiff
from airq_assets.spatial.grid import Grid
from airq_assets.store.atomic import atomic

UNIT = "µg/m³"


def write_map(path: Path, bands: np.ndarray, grid: Grid, tags: dict[str, str]) -> None:
    with (
        rasterio.Env(COG_TMP_COMPRESSION="NONE"),
        atomic(path) as partial,
        new_geotiff(
            partial, grid, driver="COG", count=len(BANDS), dtype="uint16", nodata=NO_DATA,
            compress="deflate", level=1, predictor="standard", overview_resampling="nearest",
        ) as file,
    ):  # fmt: skip
        file.write(bands)
        file.descriptions = BANDS
        file.scales = STEP, STEP, STEP, 1
        file.offsets = 0, 0, 0, 0
        file.units = UNIT, UNIT, UNIT, ""
        file.update_tags(**tags)


def unpack(band: np.ndarray) -> np.ndarray:
    """Concentrations, with NaN outside the region."""
    return np.where(band == NO_DATA, np.nan, band * STEP).astype(np.float32)


def read_estimate(path: Path, shape: tuple[int, int] | None = None) -> np.ndarray:
    """The whole band, or a sample of its cells in a smaller shape."""
    with rasterio.open(path) as file:
        return unpack(file.read(1, out_shape=shape))
