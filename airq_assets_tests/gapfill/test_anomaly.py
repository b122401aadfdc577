import tracemalloc
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from airq_assets.gapfill import anomaly, unseen, working
from airq_assets.gapfill.anomaly import Anomaly
from airq_assets_tests.gapfill.scenes import ArrayScene

SHAPE = (45, 62)


def fields(seed, cells, days=None):
    noise = np.random.default_rng(seed).normal(size=SHAPE if days is None else (days, *SHAPE))
    smooth = gaussian_filter(noise, cells, axes=(-2, -1), mode="wrap")
    return smooth / smooth.std()


def clouded(truth, seed=99):
    return np.where(fields(seed, 5, len(truth)) > 0, np.nan, truth)


def filled(scene):
    filler = Anomaly().fit(scene, scene.days)
    return np.array([filler.fill(scene, day) for day in scene.days])


def gap_error(scene, truth):
    return np.sqrt(np.mean((filled(scene) - truth)[np.isnan(scene.stack)] ** 2))


@pytest.fixture(scope="module")
def truth():
    """Lasting hot spots, times each day's broad anomaly."""
    return np.exp(0.7 * fields(0, 1.5) + 0.3 * fields(1, 9, 20))


def test_hot_spots_come_back_under_clouds(truth):
    scene = ArrayScene(clouded(truth))
    cell_mean_error = np.sqrt(np.mean((np.nanmean(scene.stack, axis=0) - truth)[np.isnan(scene.stack)] ** 2))
    assert gap_error(scene, truth) < 0.55 * cell_mean_error


def test_no_edge_at_the_rim_of_a_gap(truth):
    scene = ArrayScene(clouded(truth))
    rim = np.diff(np.isnan(scene.stack), axis=2)
    steps, true_steps = (np.abs(np.diff(values, axis=2))[rim].mean() for values in (filled(scene), truth))
    assert steps < 1.05 * true_steps


@pytest.mark.parametrize("unit", [1e-9, 1e16])
def test_units_do_not_matter(truth, unit):
    stack = clouded(truth)
    np.testing.assert_allclose(filled(ArrayScene(stack * unit)) / unit, filled(ArrayScene(stack)), rtol=0.01, atol=0.01)


def test_values_around_zero_do_not_blow_up():
    truth = fields(0, 2) + 0.5 * fields(1, 9, 20)
    assert gap_error(ArrayScene(clouded(truth)), truth) < 0.25


def test_a_share_stays_between_0_and_1():
    result = filled(ArrayScene(clouded(np.clip(0.5 + fields(0, 3, 12), 0, 1))))
    assert (result.min(), result.max()) == (0, 1)


def test_nearby_days_help_when_anomalies_last():
    truth = 10 + 3 * gaussian_filter(fields(1, 4, 30), 2, axes=0)
    shuffled = np.random.default_rng(0).permutation(30)
    stack = clouded(truth)
    assert gap_error(ArrayScene(stack), truth) < 0.85 * gap_error(ArrayScene(stack[shuffled]), truth[shuffled])


def test_a_related_layer_is_used_and_an_unrelated_one_is_not():
    signal = fields(1, 4, 20)
    truth = 10 + signal
    scene = ArrayScene(clouded(truth), {"related": 280 - 5 * signal, "unrelated": fields(2, 4, 20)})
    assert list(Anomaly().fit(scene, scene.days).others) == ["related"]
    assert gap_error(scene, truth) < 0.5 * gap_error(replace(scene, layers={}), truth)


def test_an_empty_day_gets_the_usual_pattern(truth):
    stack = clouded(truth)
    stack[7] = np.nan
    assert np.corrcoef(filled(ArrayScene(stack))[7].ravel(), truth.mean(axis=0).ravel())[0, 1] > 0.95


@pytest.mark.parametrize("level_follows", [False, True])
def test_an_empty_day_takes_its_level_from_a_layer_only_if_levels_agree(level_follows):
    pattern, levels = fields(1, 4, 20), 3 * np.sin(2.0 * np.arange(20))[:, None, None]
    truth = 10 + pattern + level_follows * levels
    stack = clouded(truth)
    stack[7] = np.nan
    result = filled(ArrayScene(stack, {"temperature": 280 + pattern + levels}))
    assert result[7].mean() == pytest.approx(truth[7].mean(), abs=0.9)


def test_cells_never_seen_take_their_pattern_from_static_layers(truth):
    stack = clouded(truth)
    stack[:, :15] = np.nan
    errors = [
        np.abs(filled(ArrayScene(stack, layers)) - truth)[:, :15].mean()
        for layers in ({}, {"people": np.exp(fields(0, 1.5)), "flat": np.ones(SHAPE), "empty": np.full(SHAPE, np.nan)})
    ]
    assert errors[1] < 0.7 * errors[0]


def test_an_erratic_last_row_does_not_colour_what_lies_beyond():
    stack = 10 + 0.1 * fields(0, 1, 20)
    stack[:, :15] = np.nan
    stack[:, 15] += 5 * (-1) ** np.arange(20)[:, None]
    assert np.abs(filled(ArrayScene(stack))[:, :15] - 10).mean() < 2


def test_a_long_record_has_seasons_without_steps():
    winter = np.cos(2 * np.pi * np.arange(730) / 365)[:, None, None]
    scene = ArrayScene(clouded(10 + 4 * winter + 0.2 * fields(0, 3, 730))[:, :12, :12], first_day=date(2021, 1, 1))
    filler = Anomaly().fit(scene, scene.days)
    cloudy_year = ArrayScene(np.full((365, 12, 12), np.nan), first_day=date(2023, 1, 1))
    levels = np.array([filler.fill(cloudy_year, day).mean() for day in cloudy_year.days])
    assert np.abs(levels - (10 + 4 * winter[:365].ravel())).max() < 0.8
    assert np.abs(np.diff(levels)).max() < 0.1


def test_a_layer_first_seen_after_fitting_is_interpolated(truth):
    scene = ArrayScene(clouded(truth))
    assert np.isfinite(Anomaly().fit(scene, []).fill(scene, scene.days[0])).all()


@pytest.mark.parametrize("shape", [(1, 1, 2), (3, 1, 9), (3, 2, 1)])
def test_tiny_grids_are_filled(shape):
    stack = np.random.default_rng(0).uniform(1, 2, shape)
    stack[0, 0, 0] = np.nan
    assert 1 < filled(ArrayScene(stack))[0, 0, 0] < 2


def test_a_grid_worked_on_in_blocks_is_filled_nearly_as_well(truth, monkeypatch):
    scene = ArrayScene(clouded(truth), {"daily": fields(1, 9, 20), "static": fields(0, 1.5)})
    exact = gap_error(scene, truth)
    for module in (anomaly, unseen, working):
        monkeypatch.setattr(module, "WORKING_CELLS", 300)
    assert gap_error(scene, truth) < 1.5 * exact


def test_memory_does_not_grow_with_the_period(truth, monkeypatch):
    monkeypatch.setattr(working, "CACHE_BYTES", 2e5)
    peaks = []
    for repeats in (8, 24):
        scene = ArrayScene(np.tile(clouded(truth), (repeats, 1, 1)))
        scene.values = lambda day, read=scene.values: None if read(day) is None else read(day).copy()
        tracemalloc.start()
        Anomaly().fit(scene, scene.days)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
