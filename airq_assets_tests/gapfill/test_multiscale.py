import numpy as np
import pytest

from airq_assets.gapfill import multiscale
from airq_assets.gapfill.pyramid import enlarge, halved, reduced, restored, shrink


@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (7, 2), (8, 8), (9, 13)])
def test_shrink_is_the_transpose_of_enlarge(shape):
    rng = np.random.default_rng(0)
    fine, coarse = rng.random(shape, "float32"), rng.random(halved(shape), "float32")
    assert np.vdot(enlarge(coarse, *shape), fine) == pytest.approx(np.vdot(coarse, shrink(fine)), rel=1e-5)


def test_a_slope_survives_reducing_and_restoring_without_a_shift():
    slope = np.add.outer(np.arange(32), 3 * np.arange(48)).astype("float32")
    blocks = reduced(slope, 100)
    assert blocks.shape == (8, 12)
    np.testing.assert_allclose(restored(blocks, slope.shape)[4:-4, 4:-4], slope[4:-4, 4:-4])


def test_smoothing_never_overshoots():
    step = np.where(np.arange(60) < 20, -1, 1) * np.ones((40, 1), "float32")
    step[:, 22:50] = np.nan
    assert np.abs(multiscale.smoothed(step.astype("float32"))).max() <= 1 + 1e-6


def test_the_rim_stage_agrees_with_exact_kriging():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(20, 24)).cumsum(axis=0).cumsum(axis=1).astype("float32")
    values[5:14, 6:20] = np.nan
    seen, smooth = ~np.isnan(values).ravel(), multiscale.smoothed(values).ravel()
    units = np.eye(values.size, dtype="float32").reshape(-1, *values.shape)
    covariance = np.array([multiscale._times_covariance(unit, 1).ravel() for unit in units], float)
    system = covariance[seen][:, seen] + multiscale.RIM_NOISE * np.eye(seen.sum())
    correction = covariance[:, seen] @ np.linalg.solve(system, (values.ravel() - smooth)[seen])
    found = multiscale.interpolated(values, np.ones_like(values)).ravel() - smooth
    assert np.std(found - correction) < 0.05 * np.std(correction)
