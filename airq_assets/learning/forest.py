"""A random forest, grown by scikit-learn and kept as arrays."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

MOST_ROWS_A_TREE = 50_000


@dataclass(frozen=True)
class Forest:
    """The nodes of all trees, end to end. A leaf has a negative input, and its value in place of a threshold."""

    roots: np.ndarray
    inputs: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    importance: np.ndarray
    """Each input's share of the fall in impurity."""

    @classmethod
    def fit(cls, inputs: np.ndarray, target: np.ndarray, trees: int, seed: int) -> Self:
        from sklearn.ensemble import RandomForestRegressor

        rows = min(len(target), MOST_ROWS_A_TREE)
        forest = RandomForestRegressor(trees, max_features=0.6, min_samples_leaf=3, max_samples=rows, random_state=seed)
        grown = [estimator.tree_ for estimator in forest.fit(inputs, target).estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in grown[:-1])])
        children = [np.c_[t.children_left, t.children_right] + root for t, root in zip(grown, roots, strict=True)]
        return cls(
            roots,
            np.concatenate([tree.feature for tree in grown]).astype(np.int16),
            np.concatenate([np.where(tree.feature < 0, tree.value.ravel(), tree.threshold) for tree in grown]),
            np.concatenate(children).astype(np.int32),
            np.mean([tree.compute_feature_importances() for tree in grown], axis=0),
        )

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        rows = np.ascontiguousarray(inputs, np.float32)
        return _mean_of_leaves(self.roots, self.inputs, self.thresholds, self.children, rows)


@numba.njit(cache=True, nogil=True)
def _mean_of_leaves(
    roots: np.ndarray, inputs: np.ndarray, thresholds: np.ndarray, children: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    total = np.zeros(len(rows))
    for root in roots:
        for row in range(len(rows)):
            node = root
            while inputs[node] >= 0:
                node = children[node, int(rows[row, inputs[node]] > thresholds[node])]
            total[row] += thresholds[node]
    return total / len(roots)
