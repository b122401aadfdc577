"""The hybrid's learners, each against a known answer."""

import numpy as np
from scipy.spatial.distance import cdist

from airq_assets.learning.applicability import Applicability
from airq_assets.learning.ridge import ridge, sparse_ridge
from airq_assets.learning.scaling import Scaling
from airq_assets.learning.trees import MOST_SHARE, Trees

ROWS = 6000
GROUPS = np.arange(ROWS) % 10


def test_trees_learn_a_step_and_apply_it_to_places_and_times():
    inputs = np.random.default_rng(0).normal(size=(2, ROWS))
    trees, _ = Trees.fit(inputs, 1.0 * (inputs[0] > 0) - 2.0 * (inputs[1] > 0.5), np.ones(ROWS), GROUPS)
    predicted = trees.predict([np.array([-1.0, 1.0])], [np.array([[0.0, 0.0], [2.0, 2.0]])])
    np.testing.assert_allclose(predicted / MOST_SHARE, [[0, 1], [-2, -1]], atol=0.5)


def test_trees_that_only_memorise_groups_are_dropped():
    rng = np.random.default_rng(0)
    trees, held_out = Trees.fit(1.0 * GROUPS[None], (-1.0) ** GROUPS + rng.normal(size=ROWS), np.ones(ROWS), GROUPS)
    assert not len(trees.leaves)
    assert not held_out.any()


def test_ridge_finds_true_slopes_and_drops_those_that_do_not_carry_over():
    rng = np.random.default_rng(0)
    columns, noise = rng.normal(size=(3, ROWS)), rng.normal(size=ROWS)
    np.testing.assert_allclose(ridge(columns, 2 * columns[0] + noise, np.ones(ROWS), GROUPS), [2, 0, 0], atol=0.06)
    one_group_only = 2 * columns[0] * (GROUPS == 0)
    np.testing.assert_allclose(ridge(columns, one_group_only, np.ones(ROWS), GROUPS), 0, atol=0.01)


def test_sparse_ridge_keeps_one_weak_slope_whole_among_many_useless_ones():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(60, ROWS))
    slopes = sparse_ridge(columns, 0.2 * columns[0] + rng.normal(size=ROWS), GROUPS)
    np.testing.assert_allclose(slopes[0], 0.2, atol=0.03)
    assert np.median(np.abs(slopes[1:])) < 0.002


def test_scaling_keeps_order_and_gaps_and_says_what_is_beyond_it():
    values = np.random.default_rng(0).lognormal(size=ROWS)
    scaling = Scaling.fit(values)
    np.testing.assert_allclose([scaling(values).mean(), scaling(values).std()], [0, 1], atol=1e-3)
    assert (np.diff(scaling(np.array([0.2, 1, 5]))) > 0).all()
    assert np.isnan(scaling(np.array([np.nan]))).all()
    np.testing.assert_allclose(scaling.beyond(np.array([-5, 1, 500])), [1, 0, 1], atol=1e-5)


def test_applicability_agrees_with_a_full_search():
    rng = np.random.default_rng(0)
    training, importance = rng.normal(size=(3, 200)), np.array([1, 0.5, 0.1])
    area = Applicability.fit(training, importance, GROUPS[:200])
    path = 4 * np.sin(np.cumsum(rng.normal(0, 0.05, (3, ROWS)), axis=1))
    expected = cdist(path.T * importance, training.T * importance).min(axis=1) <= area.reach
    assert 0.05 < expected.mean() < 0.95
    np.testing.assert_array_equal(area.covers(path), expected)
