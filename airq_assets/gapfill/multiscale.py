"""Kriging of a whole grid, at a cost set by its number of cells and not by the size of its gaps.

A field is taken to be noise plus independent patterns on ever coarser grids, each smoothly enlarged. Multiplying by
that covariance is one pass down a pyramid and back up.
"""

import numpy as np

from airq_assets.gapfill.pyramid import enlarge, shrink

GROWTH = 1.5
"""Each level's variance over the next finer one's. Satellite fields lie between 1 and 2, and results barely differ."""
NOISE = 4.0
"""In units of the variance that the finest level would have."""
RIM_NOISE = 0.8
RIM_LEVELS = 5
RIM_ITERATIONS = 8


class Smoother:
    """Kriging approximated in one pass. It takes weighted means only, so it never overshoots."""

    def __init__(self, counts: np.ndarray, noise: float = NOISE, levels: int | None = None) -> None:
        """`counts` is the number of observations behind each cell's value: 0 in gaps."""
        self.weight = weight = counts.astype("float32") / np.float32(noise)
        self.prior_shares = []
        """By level: how far a cell's estimate is left to the coarser levels, for lack of observations."""
        for level in range(1, (levels or max(max(counts.shape) - 1, 1).bit_length()) + 1):
            weight = shrink(weight)
            self.prior_shares.append(1 / (1 + GROWTH**level * weight))
            weight *= self.prior_shares[-1]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """A field without gaps, which is 0 if nothing was observed. Values in gaps are ignored, but must be finite."""
        return self._estimate(self.weight * values, 1)

    def _estimate(self, finer: np.ndarray, level: int) -> np.ndarray:
        share = self.prior_shares[level - 1]
        evidence = shrink(finer) * share
        estimate = GROWTH**level * evidence
        if level < len(self.prior_shares):
            estimate += share * self._estimate(evidence, level + 1)
        return enlarge(estimate, *finer.shape)


def zero_filled(values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), 0, values)


def smoothed(values: np.ndarray, noise: float = NOISE) -> np.ndarray:
    return Smoother(~np.isnan(values), noise)(zero_filled(values))


def interpolated(values: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """A smooth field, plus what it missed at the rim of each gap, kriged inward by conjugate gradients.

    A cell's `trust`, above 0 and up to 1, divides its noise.
    """
    seen = ~np.isnan(values)
    field = Smoother(seen * trust)(zero_filled(values))
    residual = zero_filled(values - field)
    approximation, noise = Smoother(seen * trust, RIM_NOISE, RIM_LEVELS), RIM_NOISE / trust
    direction, last_size = np.zeros_like(field), np.inf
    for _ in range(RIM_ITERATIONS):
        step = approximation.weight * (residual - approximation(residual))
        size = float(np.vdot(step, residual))
        if size < 1e-12:
            break
        direction, last_size = step + size / last_size * direction, size
        change = _times_covariance(direction, 1)
        effect = seen * change + noise * direction
        length = size / float(np.vdot(direction, effect))
        field += length * change
        residual -= length * effect
    return field + approximation(residual)


def _times_covariance(finer: np.ndarray, level: int) -> np.ndarray:
    loads = shrink(finer)
    product = GROWTH**level * loads
    if level < RIM_LEVELS:
        product += _times_covariance(loads, level + 1)
    return enlarge(product, *finer.shape)
