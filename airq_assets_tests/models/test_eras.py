"""A simulated record that crosses from a coarse sensor to a sharp one."""

import numpy as np
import pytest

from airq_assets.config import Evaluation
from airq_assets.evaluation.variants import score_eras
from airq_assets.features.predictors import Feature, Predictors
from airq_assets.models import BASELINES, RECIPES
from airq_assets.models.eras import ByEra, find_eras
from airq_assets.models.hybrid.recipe import Hybrid
from airq_assets_tests.models.network import SMOKE, TOWNS, Layers, bands, cells, days, monitors, predict_rows, truth

LAUNCH = days(1, 37)[0]
COARSE, SHARP, SHARP_USUAL = Feature("coarse"), Feature("sharp"), Feature("sharp", "usual", is_static=True)
READINGS, CELLS = monitors(60, 74), cells(20, south=44.3, west=8.3, step=0.13)
TOWN_SCORE = Layers().sample(TOWNS, CELLS, days(1))


class Sensors(Predictors):
    """Only the later sensor can tell a town from the country."""

    features = (COARSE, SHARP, SHARP_USUAL)

    def sample(self, feature, places, times):
        towns = Layers().sample(TOWNS, places, times)
        if feature.is_static:
            return np.exp(0.35 * towns)
        times = times - np.timedelta64(feature.lag_days, "D")
        sharp = truth(places, times) / 25
        if feature.variable == "coarse":
            return (sharp / np.exp(0.35 * towns + 0.2 * Layers().sample(SMOKE, places, times))).astype(np.float32)
        return np.where(times >= LAUNCH, sharp, np.nan).astype(np.float32)


def test_an_era_begins_with_a_sensor():
    eras = find_eras(READINGS, Sensors())
    assert [(era.first_day, era.lacks) for era in eras] == [("2024-01-01", ["sharp"]), ("2024-02-07", [])]


def test_a_sensor_that_is_a_few_days_late_makes_no_era():
    assert len(find_eras(READINGS[READINGS["time"] >= days(1, 30)[0]], Sensors())) == 1


def test_a_record_of_one_era_is_fitted_as_ever():
    readings = monitors(12, 40)
    wrapped, plain = (recipe().fit(readings, Layers()) for recipe in (RECIPES.load("hybrid"), Hybrid))
    np.testing.assert_array_equal(*(bands(predict_rows(model, readings, readings)) for model in (wrapped, plain)))


@pytest.mark.parametrize(
    "name",
    [pytest.param(n, marks=() if n == "hybrid" else pytest.mark.slow) for n in RECIPES.classes if n not in BASELINES],
)
def test_the_record_has_no_step_in_level_or_contrast(name, tmp_path):
    RECIPES.load(name)().fit(READINGS, Sensors()).save(tmp_path)
    model, times = RECIPES.load(name).load(tmp_path), days(74)
    assert isinstance(model, ByEra)
    mapped, true = model.surface(times, READINGS, Sensors())(CELLS).estimate, truth(CELLS, times[:, None])

    def level_and_contrast(era):
        ratio = mapped[era].mean(axis=0) / true[era].mean(axis=0)
        return np.array([ratio.mean(), ratio[TOWN_SCORE > 0.4].mean() / ratio[TOWN_SCORE < -0.4].mean()])

    # Towns are about 60% above the country, all of which an early model would lose without the later sensor's mean.
    step = level_and_contrast(times >= LAUNCH) / level_and_contrast(times < LAUNCH) - 1
    assert abs(step[0]) < 0.02
    assert abs(step[1]) < 0.05
    for day in (36, 37):
        points = model.predict(CELLS, np.full(len(CELLS), times[day]), READINGS, Sensors())
        np.testing.assert_allclose(points.estimate, mapped[day], atol=0.02)


def test_both_eras_are_scored_on_the_days_that_they_share():
    readings = READINGS[READINGS["station_id"] < "0-024"]
    table = score_eras(RECIPES.load("plain-xgboost"), readings, Sensors(), Evaluation(folds=2))
    early, late, observed = table.itertuples()
    assert early.Index == "from 2024-01-01, without sharp"
    assert early.n == late.n == observed.n == 24 * 37
    assert late.rmse < 0.95 * early.rmse
