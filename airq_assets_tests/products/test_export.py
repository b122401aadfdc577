import json
from datetime import date

import numpy as np
import pytest
import xarray as xr
from compliance_checker.runner import CheckSuite, ComplianceChecker

from airq_assets import api
from airq_assets.errors import InputError
from airq_assets.products import export as exporting
from airq_assets.products.archive import DailyMaps
from airq_assets.products.export import export
from airq_assets.spatial.grid import Grid
from airq_assets.store.layout import Store
from airq_assets_tests.products.stores import twenty_days, write_day


def test_the_cube_reads_only_the_days_that_are_used(tmp_path):
    store = twenty_days(tmp_path)
    store.raster("no2", date(2024, 1, 2)).write_text("broken")
    cube = api.open_maps(tmp_path)
    assert dict(cube["no2"].sizes) == {"time": 20, "latitude": 4, "longitude": 6}
    here = cube.sel(latitude=45.84, longitude=10.26, method="nearest").sel(time=slice("2024-01-14", "2024-01-16"))
    np.testing.assert_array_equal(here["no2"], [139, np.nan, 141])
    assert [here[f"no2_{name}"][0].item() for name in ("lower", "upper", "supported")] == [134, 149, 1]
    np.testing.assert_array_equal(cube["no2"][0, [3, 0], ::-5], [[np.nan, 306], [56, 6]])


@pytest.mark.parametrize("name", ["cut.nc", "cut.zarr"])
def test_a_cut_comes_back_as_it_was(store, tmp_path, monkeypatch, name):
    monkeypatch.setattr(exporting, "CELLS_AT_ONCE", 24)
    for last in (date(2024, 1, 11), date(2024, 1, 16)):
        export(DailyMaps.of(store), tmp_path / name, date(2024, 1, 10), last, (10.3, 45.5, 10.9, 45.85))
    expected = api.open_maps(store.root).isel(time=slice(9, 16), latitude=slice(1, 4), longitude=slice(3, 6))
    with xr.open_dataset(tmp_path / name, decode_coords="all") as saved:
        xr.testing.assert_equal(saved, expected)
        assert saved["no2"].attrs["models"] == "v1 v2"


@pytest.mark.parametrize(
    "grid", [Grid("EPSG:4326", 10, 46, 0.1, 0.1, 6, 4), Grid("EPSG:5070", 1e6, 1e6, 4e3, 4e3, 6, 4)]
)
def test_netcdf_passes_the_cf_and_acdd_checks(tmp_path, grid):
    for number in (1, 2):
        for pollutant in ("no2", "pm25"):
            write_day(Store(tmp_path), number, grid, pollutant, data="simulated")
    assert "(simulated)" in export(DailyMaps.of(Store(tmp_path)), tmp_path / "all.nc", None, None, None).attrs["title"]
    CheckSuite.load_all_available_checkers()
    for checker, priorities in {"cf:1.11": ("high", "medium"), "acdd:1.3": ("high",)}.items():
        results = tmp_path / "results.json"
        _, crashed = ComplianceChecker.run_checker(
            str(tmp_path / "all.nc"), [checker], 0, "strict", output_filename=str(results), output_format="json"
        )
        checks = json.loads(results.read_text())[checker]
        assert not crashed and checks["possible_points"] > 20
        assert [text for level in priorities for check in checks[f"{level}_priorities"] for text in check["msgs"]] == []


@pytest.mark.parametrize(
    ("name", "first", "bbox", "message"),
    [
        ("cut.tif", None, None, "must end in .nc"),
        ("cut.nc", date(2025, 1, 1), None, "The store has 2024-01-01 to 2024-01-20"),
        ("cut.nc", None, (0, 0, 1, 1), "misses the maps"),
        ("mine.zarr", None, None, "other than an earlier export"),
    ],
)
def test_a_cut_that_cannot_be_made_is_refused(store, tmp_path, name, first, bbox, message):
    (tmp_path / "mine.zarr" / "thesis").mkdir(parents=True)
    with pytest.raises(InputError, match=message):
        export(DailyMaps.of(store), tmp_path / name, first, None, bbox)
