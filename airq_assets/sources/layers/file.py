"""Layers from the user's own files."""

import time
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import field_validator
from pyproj import CRS
from pyproj.exceptions import CRSError

from airq_assets.config import ConfigPath
from airq_assets.errors import InputError
from airq_assets.sources.layers.layer import Classes, LayerSettings, LayerSource
from airq_assets.sources.layers.listing import DIRECTIVES, Listing, directives, is_pattern
from airq_assets.sources.source import Delivery
from airq_assets.spatial.grid import Raster

if TYPE_CHECKING:
    from airq_assets.sources.layers.grids.archive import Archive

GEOTIFF_SUFFIXES = {".tif", ".tiff"}
VECTOR_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb", ".kml", ".gml"}
LISTING_SECONDS = 2
"""How long a look at the folder is trusted, when only signatures are asked for."""


class FileSettings(LayerSettings):
    path: ConfigPath
    crs: str | None = None
    nodata: float | None = None
    cadence: Literal["daily", "slow"] | None = None
    accumulation: Literal["none", "hourly", "running"] | None = None
    reduce: Literal["mean", "sum", "classes"] | None = None
    classes: Classes | None = None

    @field_validator("path")
    @classmethod
    def _has_a_readable_date(cls, path: Path) -> Path:
        found = set(directives(str(path)))
        if found - DIRECTIVES.keys() or ("{date" in str(path) and not found & {"%Y", "%y"}):
            raise ValueError(f"{{date:...}} needs the year, and may hold only {', '.join(DIRECTIVES)}")
        return path

    @field_validator("crs")
    @classmethod
    def _is_known(cls, crs: str) -> str:
        try:
            CRS(crs)
        except CRSError:
            raise ValueError(f"'{crs}' is not a coordinate system that PROJ knows") from None
        return crs


class FileLayer(LayerSource):
    """GeoTIFF, NetCDF or GRIB files, or a vector file as a density."""

    settings_model = FileSettings
    settings: FileSettings
    _listed: tuple[float, Listing] | None = None
    _archive: "Archive | None" = None

    @property
    def description(self) -> str:
        return f"Read from {self.settings.path.name}."

    @property
    def is_pattern(self) -> bool:
        return is_pattern(self.settings.path, self.config.file.parent)

    @property
    def is_geotiff(self) -> bool:
        return self.settings.path.suffix.lower() in GEOTIFF_SUFFIXES

    @property
    def is_static(self) -> bool:
        return not self.is_pattern and self.settings.path.suffix.lower() in GEOTIFF_SUFFIXES | VECTOR_SUFFIXES

    def signature(self, day: date) -> str:
        # A file named after a UTC day may hold hours of the local day before or after.
        is_one_day = self.is_geotiff and "%H" not in self._listing().directives
        return self._listing().signature(day, reach=0 if is_one_day else 1)

    def prepare(self, days: Sequence[date]) -> None:
        self._listed = self._archive = None

    def check(self, days: Sequence[date]) -> None:
        self.prepare(days)
        archive = self._files()
        if not any(archive.has(day) for day in days):
            raise InputError(
                f"{self.where}: {self.settings.path} has no whole day from {min(days)} to {max(days)}. "
                "`airq inspect` shows the times in a file"
            )
        if archive.is_timeless:
            raster = self.read(days[0]).data
            if raster is None or all(np.isnan(band).all() for band in raster.bands.values()):
                raise InputError(f"{self.where}: {self.settings.path} has only missing values in the region")

    def read(self, day: date) -> Delivery[Raster]:
        archive = self._files()
        found = archive.read(day)
        if found is None:
            return Delivery(None, note="the files do not cover the whole day")
        note = f"the files do not cover the whole day for {', '.join(found.lacking)}" if found.lacking else ""
        return Delivery(self.raster(archive.stack.frame.grid, found.values, found.units), note=note)

    def _listing(self) -> Listing:
        if self._listed is None or time.monotonic() - self._listed[0] > LISTING_SECONDS:
            listing = Listing(self.settings.path, self.config.file.parent)
            self._listed = time.monotonic(), listing
        return self._listed[1]

    def _files(self) -> "Archive":
        from airq_assets.sources.layers.grids.archive import Archive

        listing = self._listing()
        if not listing.paths:
            problem = "matches no file" if self.is_pattern else "does not exist"
            raise InputError(f"{self.where}.path: {self.settings.path} {problem}")
        if self._archive is None or self._archive.listing.paths != listing.paths:
            self._archive = Archive(self, listing)
        return self._archive
