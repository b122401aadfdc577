"""Ridge regression, as strong as validation on held-out groups finds best."""

import numpy as np

PENALTIES = np.array([1e3, 10, 3, 1, 0.3, 0.1, 0.03, 0.01])
"""Per row, on standardised columns. The first all but switches the regression off."""


def ridge(columns: np.ndarray, target: np.ndarray, weights: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A slope for each row of `columns`, without an intercept. All are 0 unless there are groups to compare."""
    names = np.unique(groups)
    if len(names) < 2:
        return np.zeros(len(columns))
    root = np.sqrt(weights / weights.sum())
    scale = np.linalg.norm(columns * root, axis=1) + 1e-6
    x, y = columns * root / scale[:, None], target * root
    grams = np.array([x[:, groups == name] @ x[:, groups == name].T for name in names])
    moments = np.array([x[:, groups == name] @ y[groups == name] for name in names])
    gram, moment, identity = grams.sum(axis=0), moments.sum(axis=0), np.eye(len(columns))

    def held_out_loss(penalty: float) -> float:
        slopes = np.linalg.solve(gram - grams + penalty * identity, (moment - moments)[..., None])
        return float((slopes * (grams @ slopes - 2 * moments[..., None])).sum())

    return np.linalg.solve(gram + min(PENALTIES, key=held_out_loss) * identity, moment) / scale
