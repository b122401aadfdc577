"""Choosing predictors as published studies do: by variance inflation, then by significance in a linear model."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

JITTER = 1e-10
"""Keeps the correlations of exactly collinear predictors invertible."""


def select_predictors(
    predictors: pd.DataFrame, target: np.ndarray, max_vif: float, max_p: float | None = None
) -> list[str]:
    """The columns that stay, in their order. Constant and empty ones never do, and a missing value counts as the mean.

    Of a collinear pair, the one that correlates better with the target stays.
    """
    varying = predictors.loc[:, predictors.max() > predictors.min()].astype(float)
    if varying.empty or np.ptp(target) == 0:
        return []
    correlations = np.corrcoef(varying.fillna(varying.mean()), target, rowvar=False)
    kept = list(range(varying.shape[1]))
    while (inflation := np.diag(_inverse(correlations, kept))).max() >= max_vif and len(kept) > 1:
        worst = kept[inflation.argmax()]
        partner = max((column for column in kept if column != worst), key=lambda other: abs(correlations[worst, other]))
        kept.remove(min(worst, partner, key=lambda column: abs(correlations[column, -1])))
    while max_p is not None and kept and (p := _p_values(correlations, kept, len(target))).max() >= max_p:
        del kept[p.argmax()]
    return list(varying.columns[kept])


def _inverse(correlations: np.ndarray, kept: list[int]) -> np.ndarray:
    return np.linalg.inv(correlations[np.ix_(kept, kept)] + JITTER * np.eye(len(kept)))


def _p_values(correlations: np.ndarray, kept: list[int], rows: int) -> np.ndarray:
    freedom = rows - len(kept) - 1
    if freedom < 1:
        return np.ones(len(kept))
    inverse, with_target = _inverse(correlations, kept), correlations[kept, -1]
    slopes = inverse @ with_target
    unexplained = max(1 - slopes @ with_target, JITTER)
    return 2 * student.sf(np.abs(slopes) / np.sqrt(np.diag(inverse) * unexplained / freedom), freedom)
