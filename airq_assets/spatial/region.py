"""The configured region as a grid, a mask and the surroundings that inputs are cropped to."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from airq_assets.config import Region
from airq_assets.errors import InputError
from airq_assets.spatial.grid import WGS84, Bounds, Grid, transformer
from airq_assets.spatial.places import KM_PER_DEGREE

if TYPE_CHECKING:
    from shapely import Geometry

MARGIN_KM = 100.0
"""Monitors and layers this near the region are kept: they inform its edge."""
MOST_CELLS = 1_000_000_000


def region_bounds(region: Region) -> Bounds:
    """In degrees."""
    if region.bbox is not None:
        return region.bbox
    assert region.boundary is not None
    return tuple(read_boundary(region.boundary, WGS84).bounds)


def surroundings(region: Region) -> Bounds:
    """The region and its margin, in degrees."""
    west, south, east, north = region_bounds(region)
    if region.boundary is None and region.crs != WGS84:
        # A projected map is a rectangle around the bbox, and its corners need inputs too.
        west, south, east, north = transformer(_crs(region), WGS84).transform_bounds(*_projected_bounds(region))
        west, east = (west, east) if west < east else (-180, 180)
    up = MARGIN_KM / KM_PER_DEGREE
    across = up / max(float(np.cos(np.radians(max(abs(south), abs(north))))), 0.2)
    return max(west - across, -180), max(south - up, -90), min(east + across, 180), min(north + up, 90)


def _crs(region: Region) -> str:
    try:
        return CRS(region.crs).to_string()
    except CRSError:
        raise InputError(f"region.crs: '{region.crs}' is not a coordinate system that PROJ knows") from None


def _projected_bounds(region: Region) -> Bounds:
    crs, bounds = _crs(region), region_bounds(region)
    projected = bounds if crs == WGS84 else transformer(WGS84, crs).transform_bounds(*bounds)
    if not np.isfinite(projected).all():
        raise InputError(f"region.crs: the region lies beyond what {crs} can show")
    return projected


def map_grid(region: Region) -> Grid:
    crs, (west, south, east, north) = _crs(region), _projected_bounds(region)
    # A boundary's extent is arbitrary, so round up to cover all of it.
    whole = round if region.bbox is not None else np.ceil
    width, height = (int(whole(extent / region.resolution)) for extent in (east - west, north - south))
    if not 0 < width * height <= MOST_CELLS:
        raise InputError(
            f"region.resolution: {region.resolution} gives {width:,} by {height:,} cells, and airq maps 1 to "
            f"{MOST_CELLS:,}. It is in the units of region.crs: {CRS(crs).axis_info[0].unit_name}"
        )
    return Grid(crs, west, north, region.resolution, region.resolution, width, height)


def inside_region(region: Region, grid: Grid) -> np.ndarray:
    """Whether the centre of each cell lies within the boundary."""
    if region.boundary is None:
        return np.ones(grid.shape, bool)
    from rasterio.features import geometry_mask

    return geometry_mask([read_boundary(region.boundary, grid.crs)], grid.shape, grid.transform, invert=True)


@cache
def read_boundary(path: Path, crs: str) -> "Geometry":
    """The union of a vector file's polygons."""
    import geopandas
    from pyogrio.errors import DataLayerError, DataSourceError

    if not path.exists():
        raise InputError(f"region.boundary: {path} does not exist")
    try:
        shapes = geopandas.read_file(path).geometry
    except (DataSourceError, DataLayerError, AttributeError):
        raise InputError(f"region.boundary: {path} is not a vector file that GDAL can read") from None
    if shapes.crs is None:
        raise InputError(f"region.boundary: {path} does not state its coordinate system")
    polygons = shapes[shapes.geom_type.isin(["Polygon", "MultiPolygon", "GeometryCollection"])]
    if polygons.empty:
        raise InputError(f"region.boundary: {path} holds no polygon")
    if shapes.crs.is_geographic and np.abs(polygons.total_bounds[1::2]).max() > 90:
        raise InputError(f"region.boundary: {path} has latitudes beyond 90°. Are longitude and latitude swapped?")
    if polygons.crs != crs:
        # A long straight edge is a curve in another projection.
        polygons = polygons.segmentize(np.ptp(polygons.total_bounds[::2]) / 500)
    return polygons.to_crs(crs).make_valid().union_all()
