"""Standard scores that tame skew and outliers without losing order or scale."""

from dataclasses import dataclass
from typing import Self

import numba
import numpy as np

SHARES = np.array([0.001, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98, 0.999])


@dataclass(frozen=True)
class Scaling:
    """A rising broken line, halfway between a value's rank and its plain standard score, level beyond the data."""

    knots: np.ndarray
    scores: np.ndarray
    plain_ends: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """`values` are finite and not all equal."""
        values = np.sort(values.astype(float))
        knots = np.unique(np.quantile(values, SHARES, method="nearest"))
        if len(knots) < 2:
            knots = values[[0, -1]]
        ranks = (np.searchsorted(values, knots) + np.searchsorted(values, knots, "right")) / 2

        def standard(scores: np.ndarray) -> np.ndarray:
            scored = np.interp(values, knots, scores)
            return (scores - scored.mean()) / scored.std()

        return cls(knots, standard(standard(knots) + standard(ranks)), standard(knots)[[0, -1]])

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """NaN stays NaN."""
        return broken_line(values, self.knots, self.scores)

    def plain(self, values: np.ndarray) -> np.ndarray:
        """Plain standard scores, level beyond the same ends."""
        return broken_line(values, self.knots[[0, -1]], self.plain_ends)

    def beyond(self, values: np.ndarray) -> np.ndarray:
        """0 within the data's range, and 1 from a third as far outside it as that end is from the middle."""
        low, middle, high = self.knots[0], np.interp(0, self.scores, self.knots), self.knots[-1]
        knots = np.array([low - (middle - low) / 3, low, high, high + (high - middle) / 3])
        return broken_line(values, knots, np.array([1.0, 0, 0, 1]))


def broken_line(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """`np.interp` in single precision, many times faster for few knots."""
    return _add_ramps(np.asarray(values, np.float32).ravel(), knots, heights).reshape(values.shape)


@numba.njit(cache=True, nogil=True)
def _add_ramps(values: np.ndarray, knots: np.ndarray, heights: np.ndarray) -> np.ndarray:
    result = np.full(len(values), heights[0], np.float32)
    for start in range(0, len(values), 1024):
        part, total = values[start : start + 1024], result[start : start + 1024]
        for ramp in range(len(knots) - 1):
            low, high = np.float32(knots[ramp]), np.float32(knots[ramp + 1])
            slope = np.float32((heights[ramp + 1] - heights[ramp]) / (knots[ramp + 1] - knots[ramp]))
            for index in range(len(part)):
                value = low if part[index] < low else part[index]
                total[index] += slope * ((high if value > high else value) - low)
    return result
