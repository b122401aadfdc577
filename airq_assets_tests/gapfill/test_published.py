from datetime import date

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from airq_assets.gapfill import FILLERS
from airq_assets.spatial.grid import WGS84, Grid
from airq_assets_tests.gapfill.scenes import ArrayScene


def fill(method, scene, index=0):
    return FILLERS.load(method)().fit(scene, scene.days).fill(scene, scene.days[index])


@pytest.mark.parametrize(("method", "km"), [("nearest", 30), ("idw", 50), ("kriging", 50), ("space-time-kriging", 50)])
@pytest.mark.parametrize(("latitude", "cell_km"), [(0, 11.12), (60, 5.56)])
def test_a_radius_is_in_km_at_any_latitude(method, km, latitude, cell_km):
    stack = np.full((1, 1, 15), np.nan)
    stack[0, 0, 0] = 7
    result = fill(method, ArrayScene(stack, grid=Grid(WGS84, 10, latitude + 0.05, 0.1, 0.1, 15, 1)))
    np.testing.assert_allclose(result[0], np.where(np.arange(15) * cell_km <= km, 7, np.nan), rtol=1e-5)


def test_nearest_and_inverse_distance_by_hand():
    scene = ArrayScene([[[10, np.nan, np.nan, 20]]])
    np.testing.assert_allclose(fill("nearest", scene), [[10, 10, 20, 20]])
    np.testing.assert_allclose(fill("idw", scene), [[10, 12, 18, 20]], rtol=1e-5)


def test_kriging_beats_inverse_distance_on_a_smooth_field():
    rng = np.random.default_rng(0)
    truth = gaussian_filter(rng.normal(size=(1, 40, 40)), (0, 3, 3))
    scene = ArrayScene(np.where(rng.random(truth.shape) < 0.7, np.nan, truth))
    assert np.std(fill("kriging", scene) - truth) < 0.6 * np.std(fill("idw", scene) - truth)


def test_space_time_kriging_finds_a_lasting_pattern_on_the_next_day():
    rng = np.random.default_rng(0)
    truth = gaussian_filter(rng.normal(size=(30, 30)), 1) + rng.normal(0, 0.01, (3, 30, 30))
    stack = truth.copy()
    stack[1, 10:20, 10:20] = np.nan
    errors = [np.std(fill(method, ArrayScene(stack), 1) - truth[1]) for method in ("space-time-kriging", "kriging")]
    assert errors[0] < 0.5 * errors[1]


def test_two_step_follows_each_days_own_line_and_the_better_overpass():
    rng = np.random.default_rng(0)
    morning = rng.uniform(0.1, 1, (8, 20, 20))
    truth = rng.normal(0, 0.1, (8, 1, 1)) + rng.uniform(0.5, 1.5, (8, 1, 1)) * morning
    stack = truth + rng.normal(0, 0.005, truth.shape)
    stack[:, :10] = np.nan
    morning[0, 8, 8] = np.nan
    layers = {"other": rng.random(truth.shape), "terra": morning}
    errors = np.abs(fill("two-step", ArrayScene(stack, layers, dict.fromkeys(layers, "aod-morning"))) - truth[0])
    assert np.isfinite(errors).all()
    assert errors[:8].max() < 0.005


def test_calibration_uses_the_transport_model_and_land_use_alone():
    rng = np.random.default_rng(0)
    layers = {"cmaq": rng.random((4, 15, 15)), "forest": rng.random((15, 15))}
    truth = 2 + 3 * layers["cmaq"] - layers["forest"]
    scene = ArrayScene(np.where(rng.random(truth.shape) < 0.5, np.nan, truth), layers | {"x": truth}, {"cmaq": "ctm"})
    filler = FILLERS.load("calibration")().fit(scene, scene.days)
    assert list(filler.state["predictors"]) == ["cmaq", "forest"]
    np.testing.assert_allclose(filler.fill(scene, scene.days[0]), truth[0], rtol=1e-4)


def test_a_learned_method_selects_predictors_and_leaves_a_hole_where_no_layer_reaches():
    rng = np.random.default_rng(0)
    height = rng.random((6, 20, 20))
    truth = 5 * height + rng.normal(0, 0.1, height.shape)
    height[:, 0] = np.nan
    layers = {"height": height, "near_copy": height + rng.normal(0, 0.05, height.shape)}
    stack = np.where(np.arange(20)[:, None] < 5, np.nan, truth)
    scene = ArrayScene(stack, layers, first_day=date(2024, 5, 29))
    filler = FILLERS.load("lasso")().fit(scene, scene.days[:3])
    assert "near_copy" not in filler.state["predictors"]
    in_a_new_month = filler.fill(scene, scene.days[5])
    assert np.isnan(in_a_new_month[0]).all()
    assert np.std((in_a_new_month - truth[5])[1:5]) < 0.15
