import shutil

import geopandas
import numpy as np
import pytest
from pyproj import Geod
from shapely import LineString, Point, box

from airq_assets.errors import InputError
from airq_assets_tests.sources.layers.making import DAY, make_layer, value_at

ROADS = [LineString([(10.1, 45.1), (10.9, 45.8)]), LineString([(10.2, 45.505), (10.4, 45.505)])]
EARTH = Geod(ellps="WGS84")


def write_shapes(path, shapes, crs=4326, **columns):
    path.parent.mkdir(exist_ok=True)
    geopandas.GeoDataFrame(columns, geometry=shapes, crs=4326).to_crs(crs).to_file(path)


def total(raster):
    grid = raster.grid
    tops = grid.north - grid.cell_height * np.arange(grid.height)
    areas = [EARTH.geometry_area_perimeter(box(0, top - grid.cell_height, grid.cell_width, top))[0] for top in tops]
    return raster.bands["x"].sum(axis=1) @ np.abs(areas) / 1e6


def test_roads_keep_their_length_in_any_format(tmp_path):
    write_shapes(tmp_path / "roads.gpkg", ROADS, crs=3035, kind=["major", "minor"])
    write_shapes(tmp_path / "shape/roads.shp", ROADS, kind=["major", "minor"])
    shutil.make_archive(tmp_path / "roads", "zip", tmp_path / "shape")
    lengths = [EARTH.geometry_length(road) / 1000 for road in ROADS]
    for path in ("roads.gpkg", "shape/roads.shp", "roads.zip"):
        raster = make_layer(tmp_path, path=path).read(DAY).data
        assert (total(raster), raster.units["x"]) == (pytest.approx(sum(lengths), rel=0.005), "km/km2")
    minor = make_layer(tmp_path, path="roads.gpkg", only={"kind": "minor"})
    assert minor.is_static
    assert total(minor.read(DAY).data) == pytest.approx(lengths[1], rel=0.005)
    assert [value_at(minor.read(DAY), latitude, 10.305) > 0 for latitude in (45.505, 45.515)] == [True, False]


def test_points_are_counted_and_polygons_give_shares(tmp_path):
    write_shapes(tmp_path / "plants.geojson", [Point(10.505, 45.505)] * 3 + [Point(100, 0)])
    write_shapes(tmp_path / "parks.geojson", [box(10.5, 45.5, 10.513, 45.6)] * 2)
    assert total(make_layer(tmp_path, path="plants.geojson").read(DAY).data) == pytest.approx(3, rel=0.005)
    parks = make_layer(tmp_path, path="parks.geojson").read(DAY)
    assert [value_at(parks, 45.555, longitude) for longitude in (10.505, 10.515, 10.525)] == pytest.approx([1, 0.3, 0])


@pytest.mark.parametrize(
    ("shapes", "table", "message"),
    [
        ([Point(45, 10)], {}, "misses the region"),
        ([Point(10.5, 45.5), ROADS[0]], {}, "mixes points, lines and polygons"),
        (ROADS, {"only": {"knd": "a"}}, "Did you mean 'kind'"),
        (ROADS, {"only": {"kind": "b"}}, "no shape that matches"),
    ],
)
def test_bad_vector_files(tmp_path, shapes, table, message):
    write_shapes(tmp_path / "a.geojson", shapes, kind=["a"] * len(shapes))
    with pytest.raises(InputError, match=message):
        make_layer(tmp_path, path="a.geojson", **table).check([DAY])
