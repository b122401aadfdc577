"""A smooth deformation of the map, after which distance tells how alike two places' days are.

Towns on one plain move together, and those with a ridge between them move apart (Sampson and Guttorp 1992,
doi 10.1080/01621459.1992.10475181).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from airq_assets.spatial.covariance import SCALES, Mixture, Term, diagonals, most_likely
from airq_assets.spatial.kernel_sums import TABLE_KM, KernelSum, Summation, kernel_matrices, sum_exactly, table_position
from airq_assets.spatial.kriging import KrigingSystem
from airq_assets.spatial.places import KM_PER_DEGREE, Places

SHIFTS_KM, REACHES_KM = np.array([50.0, 25, 8]), np.array([500.0, 170, 55])
SHIFT_KERNEL = SHIFTS_KM**2 @ np.exp(-((TABLE_KM / REACHES_KM[:, None]) ** 2) / 2)
"""The covariance of the shifts before any reading is seen: at each reach, distances may change by about a seventh."""
TOWN_KM, FEWEST_TOWNS, MOST_TOWNS = 25.0, 10, 500
FEWEST_TIMES, SLOW_TIMES = 10, 31
LEAST_SEEN = 0.7
"""The share of the times at which a town must report. The gaps of others would be filled with mere interpolation."""
GAP_KERNEL, GAP_NOISE = 1 + np.exp(-TABLE_KM / 300), 0.05
INDEPENDENT_SHARE, MOST_INDEPENDENT = 0.2, 100
"""Of the times. Weather lasts for days, and no length of record should outweigh the smoothness of the shifts."""
KERNELS = np.vstack([SCALES, np.ones_like(TABLE_KM)])
MOST_SQUEEZE = 0.7
"""The share of their distance that two towns may lose. At 1, the map would fold over."""
SHIFT_DOUBT = 0.7
"""The deviation of the logarithms that stand for shifts, which keeps them within the bounds of `most_likely`."""


@dataclass(frozen=True)
class Warp:
    towns_km: np.ndarray
    weights: np.ndarray
    """With `SHIFT_KERNEL`, the shift in km to the north and to the east."""

    @classmethod
    def fit(cls, xyz_km: np.ndarray, values: np.ndarray) -> Self:
        """From stations' departures from their means, a row for each time. Too few leave the map as it is."""
        members = _towns(xyz_km)
        members = members[:, (~np.isnan(values) @ members > 0).mean(axis=0) >= LEAST_SEEN]
        if members.shape[1] < FEWEST_TOWNS or len(values) < FEWEST_TIMES or np.nanstd(values) < 1e-6:
            return cls(xyz_km[:0], np.empty((2, 0)))
        towns_km, counts = members.T @ xyz_km / members.sum(axis=0)[:, None], ~np.isnan(values) @ members
        weather = _weather(towns_km, np.nan_to_num(values) @ members / np.maximum(counts, 1), counts > 0)

        variances, patterns = np.linalg.eigh(kernel_matrices([SHIFT_KERNEL], towns_km, towns_km)[0])
        matters = variances > 0.01 * SHIFT_KERNEL[0]
        variances, patterns = variances[matters], patterns[:, matters] * np.sqrt(variances[matters]) / SHIFT_DOUBT
        noises = diagonals(np.array([np.ones(len(towns_km)), 1 / counts.mean(axis=0)]))[:, None]
        shifted = _Shifted(towns_km, patterns)
        terms: list[Term] = [shifted, Mixture(noises, np.array([0.01, 0.05]), 0.1)]
        count = min(INDEPENDENT_SHARE * len(weather), MOST_INDEPENDENT)
        parameters, _ = most_likely(terms, count / len(weather) * (weather.T @ weather)[None], np.array([count]))
        share = MOST_SQUEEZE / max(_squeeze(towns_km, shifted.shifts_km(parameters)), MOST_SQUEEZE)
        return cls(towns_km, share * _amounts(parameters) / variances @ patterns.T)

    def __call__(self, places: Places, summation: Summation = sum_exactly) -> Places:
        if not len(self.towns_km):
            return places
        ((north, east),) = summation([KernelSum(SHIFT_KERNEL, self.weights / KM_PER_DEGREE)], self.towns_km, places)
        return Places(places.latitude + north, places.longitude + east / np.cos(np.radians(places.latitude)))


def _towns(xyz_km: np.ndarray) -> np.ndarray:
    """An indicator column for each group of stations. Each new group gathers round the one furthest from any."""
    town, km = np.zeros(len(xyz_km), int), np.full(len(xyz_km), np.inf)
    for number in range(MOST_TOWNS):
        to_next = np.linalg.norm(xyz_km - xyz_km[km.argmax()], axis=1)
        town[to_next < km], km = number, np.minimum(km, to_next)
        if km.max() <= TOWN_KM:
            break
    return np.eye(town.max() + 1)[town]


def _weather(xyz_km: np.ndarray, values: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Standardised, with gaps filled. Slow changes are taken out, since a record shows too few of them."""
    from scipy.ndimage import uniform_filter1d

    values = KrigingSystem.of(GAP_KERNEL, xyz_km, GAP_NOISE).complete(values[:, None], seen)[:, 0]
    values -= uniform_filter1d(values, SLOW_TIMES, axis=0)
    return values / (values.std() + 1e-9)


def _squeeze(xyz_km: np.ndarray, shifts_km: np.ndarray) -> float:
    """The largest share of their distance that two places lose, along the line between them."""
    apart = xyz_km[:, None] - xyz_km
    return (np.vecdot(apart, shifts_km - shifts_km[:, None]) / (np.vecdot(apart, apart) + 1e-9)).max()


def _amounts(parameters: np.ndarray) -> np.ndarray:
    """Of each pattern, to the north and to the east."""
    return np.log(parameters[len(KERNELS) :]).reshape(2, -1)


class _Shifted:
    """A mixture of `KERNELS` between shifted towns, as one block. Its weights are followed by `_amounts`."""

    def __init__(self, xyz_km: np.ndarray, patterns: np.ndarray) -> None:
        up, east = xyz_km / np.linalg.norm(xyz_km, axis=1, keepdims=True), np.cross([0, 0, 1], xyz_km)
        east /= np.linalg.norm(east, axis=1, keepdims=True)
        self._xyz_km, self._patterns, self._axes = xyz_km, patterns, np.array([np.cross(up, east), east])
        unshifted = np.ones(2 * patterns.shape[1])
        self.usual = np.r_[np.full(len(SCALES), 0.04), 0.3, unshifted]
        self.firmness: np.ndarray | float = np.r_[np.full(len(KERNELS), 0.1), unshifted / SHIFT_DOUBT**2]

    def shifts_km(self, parameters: np.ndarray) -> np.ndarray:
        return np.einsum("at,atx->tx", _amounts(parameters) @ self._patterns.T, self._axes)

    def matrices(self, parameters: np.ndarray) -> np.ndarray:
        self._moved = self._xyz_km + self.shifts_km(parameters)
        self._kernel = parameters[: len(KERNELS)] @ KERNELS
        return kernel_matrices([self._kernel], self._moved, self._moved)

    def gradient(self, parameters: np.ndarray, by_entry: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        (by_pair,), km = by_entry, cdist(self._moved, self._moved)
        step, beyond = table_position(km)
        by_step = np.bincount(step.ravel(), (by_pair * (1 - beyond)).ravel(), len(TABLE_KM))
        by_step += np.bincount(step.ravel() + 1, (by_pair * beyond).ravel(), len(TABLE_KM))
        pull = by_pair * np.gradient(self._kernel, TABLE_KM)[step] / (km + 1e-6)
        by_position = 2 * (pull.sum(axis=1, keepdims=True) * self._moved - pull @ self._moved)
        by_amount = np.einsum("tx,atx->at", by_position, self._axes) @ self._patterns
        return np.r_[KERNELS @ by_step, by_amount.ravel() / parameters[len(KERNELS) :]]
