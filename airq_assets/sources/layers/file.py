"""Layers from the user's own files."""

import time
import zipfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field, field_validator
from pyproj import CRS
from pyproj.exceptions import CRSError

from airq_assets.config import ConfigPath
from airq_assets.errors import InputError
from airq_assets.sources.layers.lattice import METRES_PER_DEGREE, lattice
from airq_assets.sources.layers.layer import Classes, LayerSettings, LayerSource, listed
from airq_assets.sources.layers.listing import DIRECTIVES, Listing, directives, is_pattern
from airq_assets.sources.source import Delivery, file_signature
from airq_assets.spatial.grid import Raster
from airq_assets.spatial.region import surroundings

if TYPE_CHECKING:
    from airq_assets.sources.layers.grids.archive import Archive

GEOTIFF_SUFFIXES = {".tif", ".tiff"}
VECTOR_SUFFIXES = {".shp", ".gpkg", ".geojson", ".json", ".fgb", ".kml"}
STATIC_ROLES = {"elevation", "population", "land_cover"}
LISTING_SECONDS = 2
"""How long a look at the folder is trusted, when only signatures are asked for."""


class FileSettings(LayerSettings):
    path: ConfigPath
    crs: str | None = None
    nodata: float | None = None
    cadence: Literal["static", "slow", "daily"] | None = None
    accumulation: Literal["none", "hourly", "running"] | None = None
    reduce: Literal["mean", "sum", "classes"] | None = None
    classes: Classes | None = None
    only: dict[str, Annotated[tuple[str | int, ...], BeforeValidator(listed)]] = Field(default_factory=dict)
    """For a vector file: the values that its features' attributes must have."""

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
    _density: Raster | None = None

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

    @property
    def has_hours(self) -> bool:
        return True

    @property
    def ignores_a_lone_stamp(self) -> bool:
        return self.settings.cadence == "static" or (self.role in STATIC_ROLES and not self.is_pattern)

    def signature(self, day: date) -> str:
        path = self.settings.path
        if path.suffix.lower() == ".shp":
            return file_signature(path.with_suffix(suffix) for suffix in (path.suffix, ".dbf", ".prj"))
        # These two keys decide how stamps and class codes are read.
        meaning = f"{bool(self.fill)};{self.role if self.role in STATIC_ROLES else ''};"
        # A file named after a UTC day may hold hours of the local day before or after.
        is_one_day = self.is_geotiff and "%H" not in self._listing().directives
        return meaning + self._listing().signature(day, reach=0 if is_one_day else 1)

    def prepare(self, days: Sequence[date]) -> None:
        self._listed = self._density = None
        # Opening every file of a glob is slow, so that is done again only if one has changed.
        if self._listing().directives:
            self._archive = None

    def check(self, days: Sequence[date]) -> None:
        self.prepare(days)
        if self._is_vector():
            self._shapes()
            return
        archive = self._files()
        if not any(archive.has(day) for day in days):
            raise InputError(
                f"{self.where}: {self.settings.path} has no whole day from {min(days)} to {max(days)}. "
                '`airq inspect` shows the times in a file. If it holds for all days, set cadence = "static"'
            )
        if archive.is_timeless:
            raster = self.read(days[0]).data
            if raster is None or all(np.isnan(band).all() for band in raster.bands.values()):
                raise InputError(f"{self.where}: {self.settings.path} has only missing values in the region")

    def read(self, day: date) -> Delivery[Raster]:
        if self._is_vector():
            return Delivery(self._read_density())
        archive = self._files()
        found = archive.read(day)
        if found is None:
            return Delivery(None, note="the files do not cover the whole day")
        note = f"the files do not cover the whole day for {', '.join(found.lacking)}" if found.lacking else ""
        return Delivery(self.raster(archive.stack.frame.grid, found.values, found.units, found.hours), note=note)

    def _is_vector(self) -> bool:
        path = self._paths()[0]
        if path.suffix.lower() == ".zip" and zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                return any(name.lower().endswith((".shp", ".gpkg")) for name in archive.namelist())
        return path.suffix.lower() in VECTOR_SUFFIXES

    def _shapes(self) -> np.ndarray:
        from airq_assets.sources.layers.densities import shapes_near

        if self._listing().directives:
            raise InputError(f"{self.where}.path: vector files make a static layer, so it cannot hold {{date}}")
        return shapes_near(self._paths(), self.settings, surroundings(self.config.region), self.where)

    def _read_density(self) -> Raster:
        from airq_assets.sources.layers.densities import density

        if self._density is None:
            cell = self.settings.scale / METRES_PER_DEGREE
            grid = lattice(surroundings(self.config.region), cell, cell, self.where)
            values, units = density(self._shapes(), grid)
            self._density = self.raster(grid, {"density": values}, {"density": units})
        return self._density

    def _paths(self) -> list[Path]:
        if not (paths := self._listing().paths):
            problem = "matches no file" if self.is_pattern else "does not exist"
            raise InputError(f"{self.where}.path: {self.settings.path} {problem}")
        if paths[0].is_dir():
            raise InputError(f"{self.where}.path: {paths[0]} is a folder. Name its files, as in folder/*.nc")
        return paths

    def _listing(self) -> Listing:
        if self._listed is None or time.monotonic() - self._listed[0] > LISTING_SECONDS:
            listing = Listing(self.settings.path, self.config.file.parent)
            self._listed = time.monotonic(), listing
        return self._listed[1]

    def _files(self) -> "Archive":
        from airq_assets.sources.layers.grids.archive import Archive

        if self.settings.only:
            raise InputError(f"{self.where}.only: is for vector files, and {self.settings.path} is not one")
        listing = self._listing()
        if self._archive is None or self._archive.version != listing.version:
            self._archive = Archive(self, listing)
        return self._archive
