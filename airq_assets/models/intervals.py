"""90% intervals from held-out errors."""

from dataclasses import dataclass
from typing import Self

import numpy as np

TAILS = (0.05, 0.95)
PRIOR_ROWS = 30
"""The slopes count as having been seen in this many rows, so that a small network keeps sensible ones."""


@dataclass(frozen=True)
class Spread:
    """The size of an error is log-linear in a few drivers, and never falls as one of them grows."""

    slopes: np.ndarray
    tails: np.ndarray
    """The 5th and 95th percentiles of errors over their size."""

    @classmethod
    def fit(
        cls, errors: np.ndarray, drivers: np.ndarray, usual_slopes: np.ndarray, typical: np.ndarray | None = None
    ) -> Self:
        """`errors` are observed minus estimated. `drivers` has a row per driver. `typical` rows set the tails."""
        from scipy.optimize import minimize

        drivers = drivers.astype(float)
        centred = drivers - drivers.mean(axis=1, keepdims=True)
        sizes = np.abs(errors) + 1e-9

        def laplace_deviance(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            scaled = sizes * np.exp(-slopes @ centred)
            pull = PRIOR_ROWS / len(errors) * (slopes - usual_slopes)
            return np.log(scaled.mean()) + pull @ (slopes - usual_slopes) / 2, pull - centred @ scaled / scaled.sum()

        slopes = minimize(laplace_deviance, usual_slopes, jac=True, bounds=[(0, 2)] * len(drivers)).x
        low, high = np.quantile(errors * np.exp(-slopes @ drivers), TAILS, weights=typical, method="inverted_cdf")
        return cls(slopes, np.array([min(low, 0), max(high, 0)]))

    def bounds(
        self, estimate: np.ndarray, drivers: np.ndarray, widening: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        size = np.exp(np.tensordot(self.slopes.astype(drivers.dtype), drivers, 1)) * widening
        below, above = self.tails.tolist()
        return np.maximum(estimate + below * size, 0), estimate + above * size
