import json

import numpy as np
import pytest

from airq_assets.config import Model
from airq_assets.errors import InputError
from airq_assets.pipeline.model_regions import with_regions
from airq_assets_tests.models.network import monitors
from airq_assets_tests.region import LATITUDE, LONGITUDE, Region, day, write_grid

SECOND_SENSOR = '[layers.noise]\nsource = "file"\npath = "noise/{date:%Y%m%d}.tif"\n\n'


def write_halves(path, names=("west", "east"), west=10):
    def half(name, left):
        ring = [[left, 45], [left + 0.75, 45], [left + 0.75, 46], [left, 46], [left, 45]]
        return {"type": "Feature", "properties": {"zone": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    features = [half(name, west + 0.75 * number) for number, name in enumerate(names)]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


@pytest.mark.slow
def test_a_regional_model_reads_its_regions_and_follows_yesterdays_layer(region):
    write_halves(region.folder / "zones.geojson")
    model = '[model]\nrecipe = "lagged-regional"\nregions = { path = "zones.geojson", name = "zone" }\n\n'
    region.edit_config("[evaluation]", model + "[evaluation]")
    assert not region.run()[1].problems()
    pipeline = region.pipeline()
    assert set(pipeline.models[0].facts()["summary"]["selected_by_region"]) == {"west", "east"}
    assert f"filled/column@{day(4)}" in pipeline.maps[0].inputs(day(5))
    page = (region.store / "reports/no2/index.html").read_text(encoding="utf-8")
    assert "Kriged RMSE of held-out monitors" in page
    assert "boundary-layer" in page


@pytest.mark.slow
def test_two_sensors_are_compared_on_request_and_the_scores_are_left_alone(region):
    for number in range(5, 13):
        noise = np.random.default_rng(number).random(LATITUDE.shape)
        write_grid(region.folder / "noise" / f"{day(number):%Y%m%d}.tif", np.where(LONGITUDE < 11, noise, np.nan))
    region.edit_config("[layers.people]", SECOND_SENSOR + '[model]\nlayers = ["column", "noise"]\n\n[layers.people]')
    assert not region.run()[1].problems()
    region.edit_config("folds = 3", 'folds = 3\nsensors = ["column", "noise"]')
    made, summary = region.run()
    assert not summary.problems()
    assert not {"models/no2", "scores/no2", "rasters/no2"} & set(made)

    comparison = region.pipeline().step("sensor_comparison/no2").read()
    np.testing.assert_allclose(comparison.coverage["noise"], [0] * 4 + [2 / 3] * 8, atol=0.02)
    assert comparison.scores["n"].nunique() == 1
    assert comparison.scores.loc["column", "rmse"] < comparison.scores.loc["noise", "rmse"]
    assert np.isfinite([*comparison.estimates.bands.values()]).all()
    assert "Coverage over time" in (region.store / "reports/no2/index.html").read_text(encoding="utf-8")


def test_an_unknown_sensor_is_refused(tmp_path):
    region = Region.create(tmp_path, days=1)
    region.edit_config("folds = 3", 'folds = 3\nsensors = ["colum", "people"]')
    with pytest.raises(InputError, match=r"evaluation\.sensors: 'colum' .* Did you mean 'column'"):
        region.pipeline()


@pytest.mark.parametrize(
    ("name", "west", "message"), [("zones", 10, "Did you mean 'zone'"), ("zone", 50, "no station lies in any shape")]
)
def test_regions_that_cannot_be_meant_are_refused(tmp_path, name, west, message):
    write_halves(tmp_path / "zones.geojson", west=west)
    with pytest.raises(InputError, match=message):
        with_regions(monitors(), Model.parse({"regions": {"path": "zones.geojson", "name": name}}, "model", tmp_path))
