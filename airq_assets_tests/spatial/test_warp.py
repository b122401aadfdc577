import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from airq_assets.spatial.kernel_sums import sum_quickly
from airq_assets.spatial.places import Places
from airq_assets.spatial.warp import Warp, _Shifted

RIDGE = 10.0


def scattered(count, seed=0, east=0):
    rng = np.random.default_rng(seed)
    return Places(rng.uniform(42, 48, count), (rng.uniform(6, 14, count) + east + 180) % 360 - 180)


def weather(places, times=200, ridge_km=0):
    """Synthetic. Crossing the ridge counts as `ridge_km` more."""
    side = places.longitude > RIDGE
    km = cdist(places.xyz_km, places.xyz_km) + ridge_km * (side[:, None] != side)
    covariance = np.exp(-km / 400) + 0.05 * np.eye(len(places))
    return 0.3 * np.random.default_rng(0).multivariate_normal(np.zeros(len(places)), covariance, times)


def km_across(warp, longitude):
    """The mean length after the warp of steps of one degree eastward."""
    latitude = np.arange(43.0, 48)
    west, east = (warp(Places(latitude, np.full(5, longitude + half))).xyz_km for half in (-0.5, 0.5))
    return np.linalg.norm(east - west, axis=1).mean()


def test_a_ridge_moves_its_sides_apart_despite_gaps():
    places = scattered(100)
    values = weather(places, ridge_km=400)
    values[np.random.default_rng(0).random(values.shape) < 0.1] = np.nan
    warp = Warp.fit(places.xyz_km, values)
    assert km_across(warp, RIDGE) > 1.3 * max(km_across(warp, RIDGE - 2), km_across(warp, RIDGE + 2))


def test_two_sides_that_each_move_as_one_are_not_folded_up():
    places = scattered(100)
    sides = np.random.default_rng(0).normal(size=(300, 2))[:, (places.longitude > RIDGE).astype(int)]
    moved = Warp.fit(places.xyz_km, sides + 0.2 * weather(places, 300))(places)
    assert 0.2 < (pdist(moved.xyz_km) / pdist(places.xyz_km)).min() < 0.4


@pytest.mark.parametrize("east", [0, 170])
def test_even_weather_keeps_the_maps_shape_even_across_the_date_line(east):
    places = scattered(100, east=east)
    moved = Warp.fit(places.xyz_km, weather(places))(places)
    assert np.log(pdist(moved.xyz_km) / pdist(places.xyz_km)).std() < 0.1


@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: values[:5],
        lambda values: 0 * values,
        lambda values: np.where(np.arange(len(values))[:, None] % 3 == np.arange(30) % 3, values, np.nan),
        lambda values: np.where(np.arange(30) < 8, values, np.nan),
    ],
    ids=["five days", "constant", "every third day", "eight stations"],
)
def test_too_little_evidence_leaves_the_map_as_it_is(spoil):
    places = scattered(30)
    assert Warp.fit(places.xyz_km, spoil(weather(places, ridge_km=400)))(places) is places


def test_cells_move_as_points_do():
    places, cells = scattered(100), scattered(20_000, seed=1)
    warp = Warp.fit(places.xyz_km, weather(places, ridge_km=400))
    assert np.linalg.norm(warp(cells, sum_quickly).xyz_km - warp(cells).xyz_km, axis=1).max() < 0.1


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    term, by_entry = _Shifted(scattered(6).xyz_km, rng.normal(0, 30, (6, 2))), rng.normal(size=(1, 6, 6))
    parameters, by_entry = rng.uniform(0.5, 1, len(term.usual)), by_entry + by_entry.mT
    steps = 1e-4 * np.eye(len(parameters))
    expected = [np.vdot(term.matrices(parameters + s) - term.matrices(parameters - s), by_entry) / 2e-4 for s in steps]
    term.matrices(parameters)
    np.testing.assert_allclose(term.gradient(parameters, by_entry), expected, rtol=0.01, atol=1e-3)
