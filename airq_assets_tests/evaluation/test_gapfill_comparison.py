import numpy as np
import pytest

from airq_assets.errors import InputError
from airq_assets.evaluation.gapfill_comparison import compare_fillers
from airq_assets.gapfill import DEFAULT_FILLER, FILLERS
from airq_assets.gapfill.hiding import UnderClouds
from airq_assets_tests.gapfill.scenes import ArrayScene, china_no2, simulated_aod, southeast_aod


def compared(scene, methods):
    return compare_fillers(scene, scene.days, methods).set_index(["scheme", "method"]).sort_index()


def test_figures_by_hand_show_that_hidden_cells_are_hidden_from_fitting():
    # The first day loses its 5 to the other's gap, and the second its 8. No other day saw those cells.
    # The last cell is never seen, so it does not count toward coverage.
    scene = ArrayScene([[[2, 5, np.nan, np.nan]], [[4, np.nan, 8, np.nan]]])
    table = compared(scene, ["cell-mean", "nearest"]).loc["clouds"]
    assert table.loc["cell-mean", ["hidden", "n"]].tolist() == [2, 0]
    expected = {
        "coverage_before": 1 / 3, "coverage_after": 1, "mean_before": 3, "mean_after": 3,
        "n": 2, "rmse": 12.5**0.5, "rmse_all": 12.5**0.5, "mape": 55, "r2": 1 - 12.5 / 2.25,
    }  # fmt: skip
    assert table.loc["nearest", list(expected)].to_dict() == pytest.approx(expected)


def test_borrowed_clouds_blind_other_sensors_too():
    stack = [[[1, 2]], [[np.nan, 3]]]
    scene = ArrayScene(stack, {"morning": [[[4, 5]], [[6, np.nan]]]})
    clouded = UnderClouds(scene, scene.days[:1], scene.days)
    np.testing.assert_array_equal([clouded.values(day) for day in scene.days], [[[np.nan, 2]], [[np.nan, 3]]])
    np.testing.assert_array_equal(clouded.other("morning", scene.days[0]), [[4, np.nan]])


def test_random_hiding_flatters_and_the_default_wins_under_clouds():
    table = compared(simulated_aod(), [DEFAULT_FILLER, "nearest", "idw"])
    clouds = table.loc["clouds"]
    assert table.loc[("random", "idw"), "rmse"] < 0.8 * clouds.loc["idw", "rmse"]
    assert clouds["rmse_all"].idxmin() == DEFAULT_FILLER
    assert clouds.loc[DEFAULT_FILLER, "coverage_after"] == 1
    nearest = clouds.loc["nearest"]
    assert nearest["n"] < nearest["hidden"]
    assert nearest["default_rmse"] < clouds.loc[DEFAULT_FILLER, "rmse"]


def test_a_method_that_lacks_its_layer_and_a_layer_without_gaps_get_no_score():
    table = compared(ArrayScene(np.random.default_rng(0).random((3, 8, 8))), ["two-step", "idw"])
    assert "aod-morning" in table.loc[("random", "two-step"), "note"]
    assert table["rmse"].dropna().index.tolist() == [("random", "idw")]


def test_one_day_is_too_few():
    with pytest.raises(InputError, match="needs two days"):
        compared(ArrayScene(np.ones((1, 3, 3))), ["idw"])


@pytest.mark.slow
def test_default_on_real_no2_columns(shared_data):
    clouds = compared(china_no2(shared_data), [DEFAULT_FILLER, "idw", "cell-mean", "xgboost"]).loc["clouds"]
    share = clouds.loc[DEFAULT_FILLER, "rmse"] / clouds["rmse_all"]
    assert share["idw"] <= 0.5
    assert share["cell-mean"] <= 0.75
    assert share["xgboost"] <= 0.9


@pytest.mark.slow
def test_default_on_real_aod(shared_data):
    # The other learners are further behind, and slow.
    methods = sorted(set(FILLERS.classes) - {"two-step", "random-forest", "svm", "brnn"})
    clouds = compared(southeast_aod(shared_data), methods).loc["clouds"]
    assert (clouds["default_rmse"] <= clouds["rmse"]).all()
    assert clouds["rmse_all"].idxmin() == DEFAULT_FILLER
