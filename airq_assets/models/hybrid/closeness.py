"""How near monitors are, as one smooth field that is cheap to map."""

import numpy as np

from airq_assets.spatial.kernel_sums import TABLE_KM, KernelSum, Summation
from airq_assets.spatial.places import Places

CLOSENESS = (TABLE_KM**2 + 2.0**2) ** -1.5
"""Its sum over monitors is about the nearest one's distance to the power of -3."""
NEAR, REMOTE = 30.0**-3, 1000.0**-3
"""The closeness of a lone monitor at 30 and 1,000 km."""


def remoteness(closeness: np.ndarray) -> np.ndarray:
    """The logarithm of a soft distance in km, which levels off at 1,000 km."""
    return np.log(closeness.astype(np.float32) + np.float32(REMOTE)) / np.float32(-3)


def nearby_mean(values: np.ndarray, xyz_km: np.ndarray, places: Places, summation: Summation) -> np.ndarray:
    """Each row of standard scores, with NaN for the unknown, averaged by closeness. It fades to 0 far from any."""
    weights = np.vstack([np.nan_to_num(values), ~np.isnan(values)])
    total, closeness = np.split(summation([KernelSum(CLOSENESS, weights)], xyz_km, places)[0], 2)
    return total / (closeness + REMOTE)
