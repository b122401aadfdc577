import subprocess
import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from airq_assets.errors import InputError
from airq_assets.gapfill import FILLERS
from airq_assets.gapfill.hiding import AtRandom
from airq_assets_tests.gapfill.scenes import ArrayScene

every_method = pytest.mark.parametrize("method", FILLERS.classes)
ROLES = {"morning": "aod-morning", "model": "ctm"}


@pytest.fixture(scope="module")
def scene():
    """A lasting pattern and a weaker daily one, both of which the other layers know."""
    noise = gaussian_filter(np.random.default_rng(0).normal(size=(25, 20, 25)), (0, 2.5, 2.5), mode="wrap")
    land, (daily, clouds, morning_clouds) = noise[0], noise[1:].reshape(3, 8, 20, 25)
    truth = 1 + land + 0.3 * daily
    layers = {"land": land, "model": daily, "morning": np.where(morning_clouds > 0.03, np.nan, 1.1 * truth)}
    return ArrayScene(np.where(clouds > 0.03, np.nan, truth), layers, ROLES)


@pytest.fixture(scope="module", params=FILLERS.classes)
def fitted(request, scene):
    return FILLERS.load(request.param)().fit(AtRandom(scene, scene.days), scene.days)


def test_hidden_cells_come_back_and_observed_ones_stay(fitted, scene):
    hidden = AtRandom(scene, scene.days)
    before = np.array([hidden.values(day) for day in scene.days])
    after = np.array([fitted.fill(hidden, day) for day in scene.days])
    assert after.dtype == np.float32
    seen = ~np.isnan(before)
    np.testing.assert_array_equal(after[seen], before[seen])
    scored = ~seen & ~np.isnan(scene.stack)
    assert np.isfinite(after[scored]).mean() > 0.9
    assert np.nanmean((after - scene.stack)[scored] ** 2) < 0.3 * scene.stack[scored].var()


def test_saved_state_is_data_and_fills_alike(fitted, scene, tmp_path):
    fitted.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} <= {".npy", ".npz", ".json", ".ubj", ".skops"}
    day = scene.days[3]
    np.testing.assert_array_equal(type(fitted).load(tmp_path).fill(scene, day), fitted.fill(scene, day))


def test_only_the_declared_days_and_layers_are_read(fitted, scene):
    is_far = np.abs(np.arange(len(scene.days)) - 3)[:, None, None] > fitted.reach_days
    layers = {name: np.where(is_far, 9, x) if x.ndim == 3 else x for name, x in scene.layers.items()}
    changed = replace(scene, stack=np.where(is_far, 9, scene.stack), layers=layers if fitted.uses_other_layers else {})
    assert fitted.reach_days <= 2
    np.testing.assert_array_equal(fitted.fill(changed, scene.days[3]), fitted.fill(scene, scene.days[3]))


def test_a_day_without_neighbours_or_daily_layers_is_filled(fitted, scene):
    alone = replace(
        scene, stack=scene.stack[:1], layers={k: x[:0] if x.ndim == 3 else x for k, x in scene.layers.items()}
    )
    assert np.isnan(fitted.fill(alone, alone.days[0])).sum() < 0.5 * np.isnan(alone.stack).sum()


@every_method
def test_a_layer_never_seen_stays_empty(method, tmp_path):
    empty = np.full((3, 6, 7), np.nan)
    scene = ArrayScene(empty, dict.fromkeys(ROLES, empty), ROLES)
    FILLERS.load(method)().fit(scene, [scene.days[0] - timedelta(1), *scene.days]).save(tmp_path)
    assert np.isnan(FILLERS.load(method).load(tmp_path).fill(scene, scene.days[1])).all()


@every_method
@pytest.mark.parametrize("level", [0, -3.5])
def test_a_constant_layer_with_an_empty_day_stays_constant(method, level):
    stack = np.full((4, 6, 7), float(level))
    stack[1], stack[2, :2] = np.nan, np.nan
    scene = ArrayScene(stack, {"morning": stack, "model": np.ones_like(stack)}, ROLES)
    filler = FILLERS.load(method)().fit(scene, scene.days)
    np.testing.assert_allclose(filler.fill(scene, scene.days[2]), level, atol=1e-4)
    empty_day = filler.fill(scene, scene.days[1])
    assert (np.isnan(empty_day) | np.isclose(empty_day, level, atol=1e-4)).all()


@pytest.mark.parametrize(("method", "role"), [("two-step", "aod-morning"), ("calibration", "ctm")])
def test_a_method_names_the_layer_that_it_lacks(method, role):
    with pytest.raises(InputError, match=f'layers.aod.fill: .*role = "{role}"'):
        FILLERS.load(method).check({role: None, "dem": "elevation"}, "layers.aod.fill")
    FILLERS.load(method).check({"any_name": role}, "layers.aod.fill")


def test_an_unknown_method_suggests_a_known_one():
    with pytest.raises(InputError, match=r"unknown filling method 'krigging'\. Did you mean 'kriging'"):
        FILLERS.load("krigging")


def test_checking_a_config_imports_no_learner():
    code = (
        "import sys; from airq_assets.gapfill import FILLERS; list(map(FILLERS.load, FILLERS.classes));"
        "print(sorted({'sklearn', 'xgboost', 'skops'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
