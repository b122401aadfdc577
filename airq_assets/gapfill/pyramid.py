"""Smoothing from coarse to fine, which reaches across a gap of any size at a cost set by the number of cells."""

import numpy as np
from scipy.ndimage import gaussian_filter, zoom

from airq_assets.spatial.convolution import block_sums


def spread(total: np.ndarray, weight: np.ndarray, trust: float = 0.1) -> np.ndarray:
    """The local `total / weight`, leaning on ever wider surroundings where there is little weight."""
    if max(total.shape) == 1:
        return total / np.maximum(weight, 1e-12)
    coarse = spread(block_sums(total, 2, 2)[0], block_sums(weight, 2, 2)[0], trust)
    prior = zoom(coarse, 2, order=1, mode="nearest", grid_mode=True)[: total.shape[0], : total.shape[1]]
    return (gaussian_filter(total, 1.0) + trust * prior) / (gaussian_filter(weight, 1.0) + trust)
