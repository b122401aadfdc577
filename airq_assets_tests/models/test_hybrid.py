import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from airq_assets.features.table import TablePredictors
from airq_assets.models import RECIPES
from airq_assets.models.kriging import Kriging
from airq_assets.models.recipe import places_of
from airq_assets.spatial.places import Places
from airq_assets_tests.models.network import (
    SMOKE,
    TOWNS,
    Layers,
    bands,
    cells,
    coverage,
    days,
    monitors,
    predict_rows,
    rmse,
    truth,
    width,
)

Hybrid = RECIPES.load("hybrid")
TRAINING, ELSEWHERE = monitors(80), monitors(60, seed=1)


@pytest.fixture(scope="module")
def model():
    return Hybrid().fit(TRAINING, Layers())


@pytest.fixture(scope="module")
def kriging_rmse():
    return rmse(predict_rows(Kriging().fit(TRAINING, Layers()), ELSEWHERE, TRAINING), ELSEWHERE)


def test_predictors_bring_the_error_near_the_monitors_own(model, kriging_rmse):
    error = rmse(predict_rows(model, ELSEWHERE, TRAINING), ELSEWHERE)
    monitors_own = np.std(ELSEWHERE["value"] - truth(places_of(ELSEWHERE), ELSEWHERE["time"].to_numpy()))
    assert error < 0.6 * kriging_rmse
    assert error < 1.25 * monitors_own


@pytest.mark.parametrize("left", [(TOWNS,), (SMOKE,), ()])
def test_without_an_input_it_always_had_it_stays_sound_and_widens(model, kriging_rmse, left):
    whole, lacking = (predict_rows(model, ELSEWHERE, TRAINING, layers) for layers in (Layers(), Layers(left)))
    assert rmse(lacking, ELSEWHERE) < 1.1 * kriging_rmse
    assert width(lacking).mean() > 1.2 * width(whole).mean()
    assert coverage(lacking, ELSEWHERE) > 0.85


def test_intervals_widen_with_level_and_as_monitors_thin_out(model):
    usual = width(predict_rows(model, ELSEWHERE, TRAINING)).mean()
    assert width(predict_rows(model, ELSEWHERE, TRAINING.eval("value = 2 * value"))).mean() > 1.4 * usual
    assert width(predict_rows(model, ELSEWHERE, TRAINING[TRAINING["station_id"] < "0-002"])).mean() > 1.1 * usual


def test_unfamiliar_land_is_unsupported():
    in_town = TRAINING[Layers().sample(TOWNS, places_of(TRAINING), days(1)) > 0.1]
    places = cells()
    supported = Hybrid().fit(in_town, Layers()).surface(days(1), in_town, Layers())(places).supported[0]
    towns = Layers().sample(TOWNS, places, days(1))
    assert not supported[towns < -0.3].any()
    assert supported[(towns > 0.2) & (towns < 0.6)].mean() > 0.7


def test_kerbside_monitors_are_not_spread_over_homes():
    is_traffic = TRAINING["station_id"].str[-1].isin(["0", "1", "2", "3"])
    readings = TRAINING.assign(
        type=np.where(is_traffic, "traffic", "background"), value=TRAINING["value"] * np.where(is_traffic, 1.6, 1)
    )
    model, kerb = Hybrid().fit(readings, Layers()), readings[is_traffic]
    next_door = Places(kerb["latitude"].to_numpy() + 0.002, kerb["longitude"].to_numpy())
    mapped = model.predict(next_door, kerb["time"].to_numpy(), readings, Layers()).estimate
    assert mapped.mean() == pytest.approx(truth(next_door, kerb["time"].to_numpy()).mean(), rel=0.05)
    assert predict_rows(model, kerb, readings).estimate.mean() == pytest.approx(kerb["value"].mean(), rel=0.05)
    assert model.summary()["level"] == "background"


def test_a_kerbs_working_week_is_not_spread_over_homes():
    readings, homes = monitors(60, 42), monitors(100, 42, seed=1)
    is_traffic = readings["station_id"].str[-1].astype(int) < 5
    traffic = is_traffic * np.where(readings["time"].dt.day_of_week < 5, 40, 10)
    readings = readings.assign(type=np.where(is_traffic, "traffic", "background"), value=readings["value"] + traffic)
    model = Hybrid().fit(readings, Layers())
    error = predict_rows(model, homes, readings).estimate - homes["value"]
    assert error.groupby(homes["time"].dt.day_of_week < 5).mean().abs().max() < 2
    assert model.summary()["increments"]["traffic"] == pytest.approx(traffic[is_traffic].mean(), rel=0.05)
    kerb = readings[is_traffic & (readings["time"].dt.day_of_week >= 5)]
    assert predict_rows(model, kerb, readings).estimate.mean() == pytest.approx(kerb["value"].mean(), rel=0.1)


def test_an_erratic_monitor_counts_for_less():
    faulty = (TRAINING["station_id"] == "0-000").to_numpy()
    noise = np.random.default_rng(0).lognormal(-0.3, 0.8, len(TRAINING))
    readings = TRAINING.assign(value=TRAINING["value"] * np.where(faulty, noise, 1))
    estimate = predict_rows(Hybrid().fit(readings, Layers()), TRAINING[faulty], readings).estimate
    assert np.std(estimate - TRAINING["value"][faulty]) < 0.25 * np.std(
        readings["value"][faulty] - TRAINING["value"][faulty]
    )


def test_a_few_stations_learn_from_their_days_how_the_level_follows_a_predictor(monkeypatch):
    table, rng = pd.concat([monitors(3, 60), monitors(60, 60, seed=1)], ignore_index=True), np.random.default_rng(0)
    station = pd.factorize(table["station_id"])[0]
    column = np.r_[0.9, 1, 1.1, rng.uniform(0.7, 1.3, 60)][station] * rng.lognormal(0, 0.2, len(table))
    table = table.assign(column=column, value=30 * column * rng.normal(1, 0.05, len(table)))
    predictors, readings, elsewhere = TablePredictors.from_columns(table, ["column"]), table[:180], table[180:]
    prediction = predict_rows(Hybrid().fit(readings, predictors), elsewhere, readings, predictors)
    monkeypatch.setattr("airq_assets.models.hybrid.expected_slopes.SMALL_NETWORK", 0)
    without = predict_rows(Hybrid().fit(readings, predictors), elsewhere, readings, predictors)
    assert rmse(prediction, elsewhere) < 0.95 * rmse(without, elsewhere)


def test_a_predictor_that_changes_only_by_rounding_gets_no_slope_from_the_days():
    table = pd.concat([monitors(12), ELSEWHERE], ignore_index=True)
    lasting = np.random.default_rng(0).normal(size=72)[pd.factorize(table["station_id"])[0]]
    predictors = TablePredictors.from_columns(table.assign(height=lasting + 1e-6 * table["value"]), ["height"])
    errors = [
        rmse(predict_rows(recipe().fit(monitors(12), predictors), ELSEWHERE, monitors(12), predictors), ELSEWHERE)
        for recipe in (Hybrid, Kriging)
    ]
    assert errors[0] < 1.2 * errors[1]


def test_useless_predictors_outnumbering_the_stations_do_no_harm():
    table = pd.concat([monitors(12), ELSEWHERE], ignore_index=True)
    rng, station = np.random.default_rng(0), pd.factorize(table["station_id"])[0]
    junk = {f"junk{number}": rng.normal(size=station.max() + 1)[station] for number in range(30)}
    junk |= {"constant": 1.0, "empty": np.nan, "noise": rng.normal(size=len(table))}
    predictors, training = TablePredictors.from_columns(table.assign(**junk), junk), monitors(12)
    errors = [
        rmse(predict_rows(recipe().fit(training, predictors), ELSEWHERE, training, predictors), ELSEWHERE)
        for recipe in (Hybrid, Kriging)
    ]
    assert errors[0] < 1.03 * errors[1]


def test_a_place_unlike_its_monitors_may_swing_less_than_they_do(monkeypatch):
    def with_calm_towns(rows):
        towns = Layers().sample(TOWNS, places_of(rows), days(1))
        usual = rows.groupby("station_id")["value"].transform("mean")
        return rows.assign(value=usual + (rows["value"] - usual) * (1 - 0.7 * towns))

    # Without the kriged slopes and the trees, only the contrast can tell.
    monkeypatch.setattr("airq_assets.models.hybrid.ratio.MOST_SLOPES", 0)
    monkeypatch.setattr("airq_assets.learning.trees.FEWEST_ROWS", np.inf)
    readings, elsewhere = with_calm_towns(monitors(200)), with_calm_towns(ELSEWHERE)
    model = Hybrid().fit(readings, Layers())
    prediction = predict_rows(model, elsewhere, readings)
    explanation = model.explain(places_of(elsewhere[:9]), elsewhere["time"].to_numpy()[:9], readings, Layers())
    np.testing.assert_allclose(explanation.base + explanation.contributions.sum(axis=1), prediction.estimate[:9], 1e-4)
    monkeypatch.setattr("airq_assets.models.hybrid.contrast.SMALL_NETWORK", np.inf)
    without = predict_rows(Hybrid().fit(readings, Layers()), elsewhere, readings)
    assert rmse(prediction, elsewhere) < 0.7 * rmse(without, elsewhere)


def test_trees_learn_a_daily_effect_that_is_not_a_slope(monkeypatch):
    def bent(rows):
        smoke = Layers().sample(SMOKE, places_of(rows), rows["time"].to_numpy())
        return rows.assign(value=rows["value"] * (1 + np.abs(smoke)))

    readings, elsewhere = bent(TRAINING), bent(ELSEWHERE)
    with_trees = predict_rows(Hybrid().fit(readings, Layers()), elsewhere, readings)
    monkeypatch.setattr("airq_assets.learning.trees.FEWEST_ROWS", np.inf)
    without = predict_rows(Hybrid().fit(readings, Layers()), elsewhere, readings)
    assert rmse(with_trees, elsewhere) < 0.85 * rmse(without, elsewhere)


def test_a_ridge_that_only_the_readings_show_keeps_one_sides_smog_from_the_other(monkeypatch):
    def with_ridge(rows):
        day = pd.factorize(rows["time"])[0]
        smog = np.random.default_rng(0).lognormal(0, 0.5, (2, day.max() + 1))
        return rows.assign(value=rows["value"] * smog[(rows["longitude"] > 10).to_numpy(int), day])

    readings, elsewhere = with_ridge(monitors(80, 60)), with_ridge(monitors(200, 60, seed=1))
    prediction = predict_rows(Hybrid().fit(readings, Layers()), elsewhere, readings)
    monkeypatch.setattr("airq_assets.spatial.warp.FEWEST_TOWNS", np.inf)
    without = predict_rows(Hybrid().fit(readings, Layers()), elsewhere, readings)
    assert rmse(prediction, elsewhere) < 0.95 * rmse(without, elsewhere)


def test_between_a_polluted_and_a_clean_monitor_the_polluted_ones_episode_counts_for_more():
    pair = monitors(2, 30).assign(latitude=45.0, longitude=np.repeat([9.0, 11], 30), value=np.repeat([80.0, 10], 30))
    pair["value"] *= np.tile(np.random.default_rng(0).lognormal(0, 0.2, 30), 2)
    model, day = Hybrid().fit(pair, Layers(())), pair[pair["time"] == days(1)[0]]

    def halfway(ratios):
        readings = day.assign(value=model.state.station_means * ratios - model.state.mean.offset)
        return model.predict(Places(np.array([45.0]), np.array([10.0])), days(1), readings, Layers(())).estimate[0]

    assert halfway([2, 1]) - halfway([1, 1]) > 1.5 * (halfway([1, 2]) - halfway([1, 1])) > 0


def towns_on_terraces(seed):
    """Each town lies at its own height, which tells nothing. What counts is how far a monitor stands above it."""
    town, rng = np.repeat(np.arange(40), 5), np.random.default_rng(seed)
    floor = np.random.default_rng(0).uniform(0, 2000, 40)[town]
    rise = rng.exponential(40, len(town)) * (rng.random(len(town)) < 0.4)
    stations = pd.DataFrame(
        {
            "station_id": [f"{seed}-{number:03}" for number in range(len(town))],
            "latitude": 30 + 2 * (town // 8) + rng.normal(0, 0.04, len(town)),
            "longitude": 100 + 2 * (town % 8) + rng.normal(0, 0.04, len(town)),
            "type": "unknown",
            "height": floor + rise,
            "value": 30 - 12 * np.tanh(rise / 30) + rng.normal(0, 1, len(town)),
        }
    )
    rows = stations.merge(pd.DataFrame({"time": days(5)}), how="cross")
    return rows.assign(value=rows["value"] + rng.normal(0, 1, len(rows)))


def test_a_rise_above_the_town_counts_whatever_the_towns_height(monkeypatch):
    readings, elsewhere = towns_on_terraces(1), towns_on_terraces(2)
    predictors = TablePredictors.from_columns(pd.concat([readings, elsewhere], ignore_index=True), ["height"])
    prediction = predict_rows(Hybrid().fit(readings, predictors), elsewhere, readings, predictors)
    monkeypatch.setattr("airq_assets.models.hybrid.relative.SMALL_NETWORK", np.inf)
    without = predict_rows(Hybrid().fit(readings, predictors), elsewhere, readings, predictors)
    assert rmse(prediction, elsewhere) < 0.9 * rmse(without, elsewhere)


def test_a_large_network_is_saved_whole_and_its_surface_is_the_point_prediction(tmp_path):
    readings, places = monitors(200, 6), cells()
    model = Hybrid().fit(readings, Layers())
    model.save(tmp_path)
    surface = Hybrid.load(tmp_path).surface(days(1), readings, Layers())(places)
    points = model.predict(places, np.full(len(places), days(1)[0]), readings, Layers())
    np.testing.assert_allclose(bands(surface)[:3, 0], bands(points)[:3], atol=0.02)


def test_contributions_add_up_and_follow_their_variables(model):
    rows = ELSEWHERE.sample(60, random_state=0)
    explanation = model.explain(places_of(rows), rows["time"].to_numpy(), TRAINING, Layers())
    total = explanation.base + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(total, predict_rows(model, rows, TRAINING).estimate, atol=1e-4)
    assert list(explanation.contributions) == ["nearby monitors", "smoke", "towns"]
    assert explanation.contributions.corrwith(explanation.values).min() > 0.85


def test_without_predictors_the_monitors_explain_everything():
    rows, model = ELSEWHERE[:5], Hybrid().fit(monitors(10), Layers(()))
    explanation = model.explain(places_of(rows), rows["time"].to_numpy(), monitors(10), Layers(()))
    total = explanation.base + explanation.contributions["nearby monitors"]
    np.testing.assert_allclose(total, predict_rows(model, rows, monitors(10), Layers(())).estimate, atol=1e-4)


@pytest.mark.parametrize(
    ("types", "level", "increments"),
    [
        (["unknown"] * 8, "all monitors", []),
        (["traffic"] * 8, "traffic", []),
        (["background"] * 5 + ["unknown", "traffic", "traffic"], "background", ["traffic", "unknown"]),
        (["background", "traffic"] + ["unknown"] * 6, "monitors not known to be traffic or industrial", ["traffic"]),
    ],
)
def test_the_summary_says_which_level_is_mapped(types, level, increments):
    summary = Hybrid().fit(monitors(8, 3).assign(type=np.repeat(types, 3)), Layers()).summary()
    assert (summary["level"], list(summary["increments"])) == (level, increments)


def test_loading_and_mapping_import_nothing_slow(model, tmp_path):
    model.save(tmp_path)
    script = f"""
import sys
from pathlib import Path
from airq_assets.models import RECIPES
from airq_assets_tests.models.network import *
RECIPES.load("hybrid").load(Path({str(tmp_path)!r})).surface(days(1), monitors(), Layers())(cells())
print([name for name in ("xgboost", "sklearn", "shap", "scipy.optimize") if name in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


def test_a_map_with_trees_and_many_stations_is_the_point_prediction():
    readings = monitors(300, 10)
    places, times = places_of(readings), readings["time"].to_numpy()
    in_smoky_town = (Layers().sample(TOWNS, places, times) > 0) & (Layers().sample(SMOKE, places, times) > 0)
    readings["value"] *= np.where(in_smoky_town, 1.4, 1)
    model, tile = Hybrid().fit(readings, Layers()), cells(128, step=0.01)
    assert model.summary()["trees"] > 0
    mapped = model.surface(days(1), readings, Layers())(tile).estimate[0]
    exact = model.predict(tile, np.repeat(days(1), len(tile)), readings, Layers()).estimate
    assert np.quantile(np.abs(mapped - exact), 0.999) < 0.2
