"""The inverse-distance baseline."""

import numpy as np

from airq_assets.models.interpolation import Interpolation

NEAREST_KM = 1.0
"""Monitors nearer than this count alike."""


class InverseDistance(Interpolation):
    """The 12 nearest readings, weighted by inverse squared distance."""

    neighbours = 12

    def _combine(
        self, parameters: np.ndarray, xyz_km: np.ndarray, values: np.ndarray, nearest: np.ndarray, km: np.ndarray
    ) -> np.ndarray:
        return np.average(values[nearest], axis=1, weights=np.maximum(km, NEAREST_KM) ** -2)
