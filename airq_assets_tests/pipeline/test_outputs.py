import json

import numpy as np
import pandas as pd
import rasterio
from rio_cogeo import cog_validate

from airq_assets.models.recipe import READING_COLUMNS, places_of
from airq_assets_tests.region import concentration, day


def test_maps_have_the_promised_grid_and_bands(finished_region):
    path = finished_region.store / "rasters/no2/2022-03-05.tif"
    assert cog_validate(path, quiet=True)[0]
    with rasterio.open(path) as file:
        assert file.descriptions == ("estimate", "lower", "upper", "supported")
        assert (file.shape, file.transform.c, file.transform.f, file.res) == ((50, 75), 10, 46, (0.02, 0.02))
        assert file.nodata not in (None, 0)
        assert file.tags()["data"] == "simulated"
    maps = finished_region.maps()
    assert list(maps) == [day(number) for number in range(1, 13)]
    for estimate, lower, upper, supported in maps.values():
        assert ((lower >= 0) & (lower <= estimate) & (estimate <= upper)).all()
        assert set(np.unique(supported)) <= {0, 1}


def test_maps_follow_the_true_field(finished_region):
    latitude, longitude = np.meshgrid(45.99 - 0.02 * np.arange(50), 10.01 + 0.02 * np.arange(75), indexing="ij")
    for when, bands in finished_region.maps().items():
        truth = concentration(latitude, longitude, when)
        assert np.sqrt(np.mean((bands[0] - truth) ** 2)) < 0.4 * truth.std()


def test_a_cell_equals_the_point_prediction_at_its_centre(finished_region):
    step = finished_region.pipeline().maps[0]
    model = step.model.current()
    places = step.grid.centres(*np.indices(step.grid.shape).reshape(2, -1))
    readings = step.stations.monitor_days(step.parts())[READING_COLUMNS]
    times = np.full(len(places), day(5), "datetime64[s]")
    point = model.recipe().predict(places, times, readings, step.usual.predictors(model.usual_values))
    for band, values in zip(finished_region.maps()[day(5)], (point.estimate, point.lower, point.upper), strict=False):
        assert np.abs(band.ravel() - values).max() < 0.2


def test_training_and_mapping_see_the_same_predictors(finished_region):
    step = finished_region.pipeline().maps[0]
    model = step.model.current()
    readings, table = model.training_data()
    layers = step.usual.predictors(model.usual_values)
    assert table.features == layers.features
    assert {"column", "column__observed", "column__usual__15km", "people__50km"} <= {f.name for f in table.features}
    for feature in table.features:
        where = places_of(readings), readings["time"].to_numpy()
        np.testing.assert_array_equal(table.sample(feature, *where), layers.sample(feature, *where))


def test_filled_layers_keep_what_was_observed(finished_region):
    with rasterio.open(finished_region.column(day(3))) as source:
        seen = source.read(1)
    with rasterio.open(finished_region.store / "filled/column/2022-03-03.tif") as file:
        filled, observed = file.read()
    assert np.isfinite(filled).all()
    np.testing.assert_array_equal(observed == 1, np.isfinite(seen))
    np.testing.assert_array_equal(filled[observed == 1], seen[observed == 1])


def test_the_warehouse_holds_real_tables(finished_region):
    kinds = dict(finished_region.query("select table_name, table_type from information_schema.tables"))
    assert {kinds[name] for name in ("stations", "station_days", "collocated", "cv_predictions", "cv_scores")} == {
        "BASE TABLE"
    }
    given = pd.read_csv(finished_region.folder / "stations.csv", dtype={"station_id": str}).iloc[7]
    stored = finished_region.query("select value from station_days where station_id = '007' and date = '2022-03-01'")
    assert stored == [(given["no2"],)]
    assert finished_region.query("select count(*) from stations") == [(24,)]
    assert finished_region.query("select count(*) from collocated") == [(24 * 12,)]
    assert finished_region.query("select distinct status, model from map_days") == [("final", "v1")]
    scored = finished_region.query("select method, count(*) from cv_predictions group by all")
    assert dict(scored) == dict.fromkeys(("hybrid", "kriging", "idw"), 24 * 12)


def test_the_report_says_that_the_data_is_simulated(finished_region):
    folder = finished_region.store / "reports/no2"
    assert "simulated" in (folder / "index.html").read_text(encoding="utf-8").lower()
    assert json.loads((folder / "metrics.json").read_bytes())["simulated"]


def test_records_hold_no_absolute_path(finished_region):
    records = list((finished_region.store / "records").rglob("*.json"))
    assert records
    assert not any(str(finished_region.folder) in path.read_text() for path in records)
