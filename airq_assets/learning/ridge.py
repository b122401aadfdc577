"""Ridge regressions, as strong as the differences between groups of rows call for."""

import numpy as np

PENALTIES = np.array([1e3, 10, 3, 1, 0.3, 0.1, 0.03, 0.01])
"""Per row, on standardised columns. The first all but switches the regression off."""
RELEVANCE_ROUNDS = 8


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


def sparse_ridge(columns: np.ndarray, target: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """A slope for each row of `columns`, each with its own penalty, so that a few can matter among many that do not.

    The penalties are those of automatic relevance determination (MacKay's updates). Its noise is taken from the
    scatter between groups, since rows of one group repeat each other.
    """
    scale = np.linalg.norm(columns, axis=1) + 1e-6
    x = columns / scale[:, None]
    by_group = np.array([np.bincount(groups, row * target) for row in x])
    noise = by_group.var(axis=1).mean() * by_group.shape[1] + 1e-12
    gram, moment, penalties = x @ x.T, by_group.sum(axis=1), np.ones(len(x))
    for _ in range(RELEVANCE_ROUNDS):
        inverse = np.linalg.inv(gram + np.diag(penalties))
        slopes = inverse @ moment
        determined = 1 - penalties * inverse.diagonal()
        penalties = np.clip(noise * determined / (slopes**2 + 1e-12), 1e-3, 1e6)
    return slopes / scale
