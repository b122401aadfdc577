"""Small boosted trees: grown by XGBoost, kept only as far as they help held-out groups, and applied without it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numba
import numpy as np

DEPTH = 3
SPLITS = 2**DEPTH - 1
ROUNDS = 25
PARTS = 3
"""Each ensemble is grown without one part of the groups, and judged on it. The result is their mean."""
SETTINGS = {"max_depth": DEPTH, "eta": 0.12, "colsample_bynode": 0.5, "max_bin": 32, "base_score": 0, "nthread": 1}
FEWEST_ROWS, MOST_ROWS = 2000, 40_000
LEAST_SHARE, MOST_SHARE = 0.1, 0.7
"""Of the trees' correction. Groups are never quite independent, so validation flatters it."""
CHUNK = 512


@dataclass(frozen=True)
class Trees:
    """Complete trees, a row each, with nodes in breadth-first order. Inputs are never missing."""

    inputs: np.ndarray
    thresholds: np.ndarray
    leaves: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty((0, SPLITS), int), np.empty((0, SPLITS), np.float32), np.empty((0, SPLITS + 1), np.float32))

    @classmethod
    def fit(
        cls, inputs: np.ndarray, target: np.ndarray, weights: np.ndarray, groups: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """The trees, and each row's value by those that never saw its group. `inputs` has a row for each input."""
        names, held_out = np.unique(groups), np.zeros(len(target))
        if len(names) < PARTS or len(target) < FEWEST_ROWS:
            return cls.none(), held_out
        import xgboost

        weights, grown = weights / weights.sum() * len(weights), []
        is_drawn = np.random.default_rng(0).permutation(len(target)) < MOST_ROWS
        settings = SETTINGS | {"min_child_weight": is_drawn.sum() / 100, "reg_lambda": is_drawn.sum() / 50}
        for part in np.array_split(names, PARTS):
            is_out = np.isin(groups, part)
            rows = is_drawn & ~is_out & (weights > 0)
            data = xgboost.DMatrix(inputs.T[rows], target[rows], weight=weights[rows], nthread=1)
            booster = xgboost.train(settings, data, ROUNDS)
            held_out[is_out] = booster.inplace_predict(inputs.T[is_out])
            grown += json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
        share = _proven_share(target, held_out, weights, groups)
        if not share:
            return cls.none(), 0 * held_out
        columns, thresholds, leaves = (np.array(part) for part in zip(*map(_complete, grown), strict=True))
        return cls(columns, thresholds, leaves * np.float32(share / PARTS)), share * held_out

    def predict(self, of_place: Sequence[np.ndarray], of_time: Sequence[np.ndarray]) -> np.ndarray | float:
        """Inputs of shape (places,), followed by inputs of shape (times, places)."""
        if not len(self.leaves):
            return 0.0
        lasting, changing = np.array(of_place, np.float32), np.array(of_time, np.float32)
        return _add_up(self.inputs, self.thresholds, self.leaves, lasting, changing)


def _proven_share(target: np.ndarray, held_out: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> float:
    """The slope of the target on the held-out values, less two standard errors between groups."""
    size = weights @ held_out**2 + 1e-12
    slope = weights @ (held_out * target) / size
    error = np.linalg.norm(np.bincount(groups, weights * held_out * (target - slope * held_out))) / size
    return float(min(slope - 2 * error, MOST_SHARE)) if slope - 2 * error > LEAST_SHARE else 0.0


def _complete(tree: dict[str, Any]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From XGBoost's JSON, where a leaf has no children and holds its value in place of a threshold."""
    nodes = [0]
    for position in range(SPLITS):
        node = nodes[position]
        children = tree["left_children"][node], tree["right_children"][node]
        nodes += [node, node] if children[0] < 0 else children
    values = np.array(tree["split_conditions"], np.float32)[nodes]
    return np.array(tree["split_indices"])[nodes[:SPLITS]], values[:SPLITS], values[SPLITS:]


@numba.njit(cache=True, nogil=True)
def _add_up(
    inputs: np.ndarray, thresholds: np.ndarray, leaves: np.ndarray, lasting: np.ndarray, changing: np.ndarray
) -> np.ndarray:
    """Decides every split for a run of places, with no branch, so that the processor takes many places at once."""
    _, times, places = changing.shape
    result = np.empty((times, places), np.float32)
    values, total = np.zeros((len(lasting) + len(changing), CHUNK), np.float32), np.empty(CHUNK, np.float32)
    for start in range(0, places, CHUNK):
        count = min(CHUNK, places - start)
        for row in range(len(lasting)):
            _copy(lasting[row, start : start + count], values[row])
        for time in range(times):
            for row in range(len(changing)):
                _copy(changing[row, time, start : start + count], values[len(lasting) + row])
            total[:] = 0
            for tree in range(len(leaves)):
                i0, i1, i2, i3, i4, i5, i6 = inputs[tree]
                x0, x1, x2, x3 = values[i0], values[i1], values[i2], values[i3]
                x4, x5, x6 = values[i4], values[i5], values[i6]
                t0, t1, t2, t3, t4, t5, t6 = thresholds[tree]
                l0, l1, l2, l3, l4, l5, l6, l7 = leaves[tree]
                for place in range(count):
                    first, second = (l0 if x3[place] < t3 else l1), (l2 if x4[place] < t4 else l3)
                    third, fourth = (l4 if x5[place] < t5 else l5), (l6 if x6[place] < t6 else l7)
                    left, right = (first if x1[place] < t1 else second), (third if x2[place] < t2 else fourth)
                    total[place] += left if x0[place] < t0 else right
            _copy(total[:count], result[time, start : start + count])
    return result


@numba.njit(cache=True, nogil=True)
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(source)):
        target[index] = source[index]
