"""What every recipe promises."""

import json

import numpy as np
import pandas as pd
import pytest

from airq_assets.errors import InputError
from airq_assets.features.table import TablePredictors
from airq_assets.models import BASELINES, RECIPES
from airq_assets.spatial.places import Places
from airq_assets_tests.models.network import Layers, bands, cells, coverage, days, monitors, predict_rows, width

TRAINING, ELSEWHERE = monitors(80), monitors(60, seed=1)
FOLLOWING_READINGS = ["hybrid", *BASELINES, "neural-convolution"]
follows_readings = pytest.mark.parametrize("recipe", FOLLOWING_READINGS, indirect=True)
owes_nothing_to_yesterday = pytest.mark.parametrize(
    "recipe", [name for name in RECIPES.classes if name != "neural-convolution"], indirect=True
)


@pytest.fixture(scope="module", params=list(RECIPES.classes))
def recipe(request):
    return RECIPES.load(request.param)


@pytest.fixture(scope="module")
def model(recipe):
    return recipe().fit(TRAINING, Layers())


def assert_sound(prediction):
    assert np.isfinite(bands(prediction)).all()
    assert (prediction.lower >= 0).all()
    assert (prediction.lower <= prediction.estimate).all()
    assert (prediction.estimate <= prediction.upper).all()


def test_intervals_hold_at_other_stations(model):
    prediction = predict_rows(model, ELSEWHERE, TRAINING)
    assert_sound(prediction)
    assert 0.84 < coverage(prediction, ELSEWHERE) < 0.97


def test_held_out_readings_have_no_way_in(recipe):
    def held_out_bands(table):
        predictors = TablePredictors.from_columns(table, ["height"])
        training, held_out = table[table["is_training"]], table[~table["is_training"]]
        return bands(predict_rows(recipe().fit(training, predictors), held_out, training, predictors))

    table = pd.concat([monitors(20, 5).assign(is_training=True), monitors(5, 5, seed=1).assign(is_training=False)])
    table = table.assign(height=table["latitude"] ** 2).reset_index(drop=True)
    scrambled = table.assign(value=table["value"].where(table["is_training"], 500))
    np.testing.assert_array_equal(held_out_bands(table), held_out_bands(scrambled))


def test_row_order_does_not_matter(recipe, model):
    shuffled = TRAINING.sample(frac=1, random_state=0)
    again = predict_rows(recipe().fit(shuffled, Layers()), ELSEWHERE[::-1], shuffled)
    np.testing.assert_allclose(bands(again)[:, ::-1], bands(predict_rows(model, ELSEWHERE, TRAINING)), atol=1e-3)


@owes_nothing_to_yesterday
def test_a_day_owes_nothing_to_other_days_or_places(model):
    readings = TRAINING.sample(frac=0.7, random_state=0)
    chosen = (ELSEWHERE["time"] == days(1, 7)[0]) & (ELSEWHERE["latitude"] > 46)
    alone = predict_rows(model, ELSEWHERE[chosen], readings[readings["time"] == days(1, 7)[0]])
    np.testing.assert_allclose(bands(alone), bands(predict_rows(model, ELSEWHERE, readings))[:, chosen], atol=1e-3)


def test_a_saved_model_predicts_the_same(recipe, model, tmp_path):
    model.save(tmp_path)
    loaded = recipe.load(tmp_path)
    expected = bands(predict_rows(model, ELSEWHERE, TRAINING))
    np.testing.assert_array_equal(bands(predict_rows(loaded, ELSEWHERE, TRAINING)), expected)
    assert json.loads(json.dumps(loaded.summary())) == model.summary()


def test_the_surface_is_the_point_prediction(model):
    places, times = cells(), days(3, start=18)
    surface = bands(model.surface(times, TRAINING, Layers())(places))
    for position, time in enumerate(times):
        points = bands(model.predict(places, np.full(len(places), time), TRAINING, Layers()))
        assert np.quantile(np.abs(surface[:, position] - points), 0.999, axis=1).max() < 0.02


@follows_readings
def test_an_episode_beyond_all_training_is_mapped(model):
    peak = 3 * TRAINING["value"].max()
    episode = monitors(80, 1, start=30)
    episode["value"] *= peak / episode["value"].mean()
    assert (
        model.surface(days(1, 30), episode, Layers())(cells(south=44, west=8, step=0.09)).estimate.mean() > 0.85 * peak
    )


@follows_readings
def test_a_day_without_readings_is_wider_and_unsupported(model):
    told, untold = (predict_rows(model, ELSEWHERE, readings) for readings in (TRAINING, TRAINING[:0]))
    assert_sound(untold)
    assert width(untold).mean() > 1.2 * width(told).mean()
    assert coverage(untold, ELSEWHERE) > 0.8
    assert told.supported.mean() > 0.7
    assert not untold.supported.any()


def test_a_distant_place_is_unsupported(model):
    assert not model.predict(Places(np.array([55.0]), np.array([25.0])), days(1), TRAINING, Layers()).supported[0]


@follows_readings
def test_stations_that_were_not_in_the_fit_are_used(model):
    newcomers, later = monitors(60, 10, seed=2, start=40), monitors(30, 10, seed=1, start=40)
    told, untold = (predict_rows(model, later, readings).estimate for readings in (newcomers, newcomers[:0]))
    assert np.std(told - later["value"]) < 0.85 * np.std(untold - later["value"])


AWKWARD = {
    "one reading": lambda: monitors(1, 1),
    "one station": lambda: monitors(1),
    "two stations": lambda: monitors(2),
    "three stations": lambda: monitors(3),
    "one day": lambda: monitors(20, 1),
    "all in one place": lambda: monitors(5).assign(latitude=45.0, longitude=9.0),
    "never two at once": lambda: monitors(6, 6).iloc[::7],
    "negative readings": lambda: monitors(8).eval("value = value - 25"),
    "all zero": lambda: monitors(8).assign(value=0.0),
    "constant": lambda: monitors(8).assign(value=7.0),
}


@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.parametrize(
    "recipe",
    [pytest.param(name, marks=() if name in ("hybrid", *BASELINES) else pytest.mark.slow) for name in RECIPES.classes],
    indirect=True,
)
def test_awkward_networks_give_sound_maps(recipe, case):
    readings = AWKWARD[case]()
    prediction = recipe().fit(readings, Layers()).surface(days(2), readings, Layers())(cells(10, step=0.2))
    assert_sound(prediction)
    assert max(readings["value"].min(), 0) / 2 <= prediction.estimate.mean() <= readings["value"].max() * 1.1 + 0.01


def test_nothing_to_fit_is_said_plainly(recipe):
    with pytest.raises(InputError, match="no reading"):
        recipe().fit(TRAINING.assign(value=np.nan), Layers())
