"""The day's part: each reading's ratio to its station's mean, less 1, kriged over all stations."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from airq_assets.models.hybrid.closeness import CLOSENESS, NEAR
from airq_assets.models.hybrid.varying_slopes import VaryingSlopes
from airq_assets.models.panel import evenly_spaced
from airq_assets.spatial.covariance import (
    LEAST_NOISE,
    SCALES,
    Mixture,
    Slopes,
    diagonals,
    most_likely,
    smooth_kernel,
    within_blocks,
)
from airq_assets.spatial.kernel_sums import TABLE_KM, KernelSum, sum_exactly
from airq_assets.spatial.kriging import KrigingSystem
from airq_assets.spatial.places import Places
from airq_assets.spatial.warp import Warp

SLOPE_KERNEL = smooth_kernel(150.0)
NEIGHBOURHOOD_KERNEL = np.exp(-TABLE_KM / 100)
MOST_SLOPES = 3
BLOCKS, BLOCK_STATIONS = 80, 32
NOISE_TIMES = 400
USUAL_NOISE_READINGS = 15
"""A station's own noise counts for half when it has this many readings."""
OWN_NOISE_SHARE = 0.31
"""Of the usual noise and of a station's own. Together they are under 1, since high readings are the steadier."""
EPISODE_KERNEL, EPISODE_KM = np.exp(-TABLE_KM / 300), 100
"""Episodes have sharper edges than the ordinary days that set the likelihood. So this rough kernel is added, with the
variance that the fitted one loses over this distance."""
LEAST_EMPHASIS = 0.4
"""That of a station in air without any of the pollutant."""


@dataclass(frozen=True)
class RatioCovariance:
    warp: Warp
    """All distances here are those after it."""
    kernel: np.ndarray
    slopes: VaryingSlopes
    """The day's ratio may slope along static features, as between valley and hill or town and country, and
    along each type of station, so that a kerb's weekdays are not spread over homes. Traits end with the types."""
    usual_noise: float
    noises: np.ndarray
    """Each station's own, so that an erratic monitor counts for less."""

    @classmethod
    def fit(cls, stations: Places, ratios: np.ndarray, traits: np.ndarray, types: np.ndarray) -> Self:
        # Ratios have a long upper tail. Their logarithms suit a Gaussian likelihood, and give the same correlations.
        logarithms = np.log1p(np.maximum(ratios, -0.9))
        logarithms -= np.nanmean(logarithms, axis=0)
        warp = Warp.fit(stations.xyz_km, logarithms)
        stations = warp(stations)
        xyz_km, variance = stations.xyz_km, max(np.nanmean(logarithms**2), 1e-4)
        rows, scatter, counts = _complete_blocks(xyz_km, logarithms / np.sqrt(variance))
        *bases, correlation = within_blocks([*SCALES, np.ones_like(SLOPE_KERNEL), SLOPE_KERNEL], xyz_km[rows])
        usual = np.append(np.full(len(SCALES), 0.04), [0.3, 0.1])
        mixture = Mixture(np.array([*bases, diagonals(np.ones(rows.shape))]), usual, 0.1)

        sloped, of_types, traits = np.arange(len(traits)), np.arange(-len(types), 0), np.vstack([traits, types])

        def fit_with(features: np.ndarray) -> list[np.ndarray]:
            sloped = np.r_[features, of_types]
            slopes = Slopes(traits[sloped].T[rows], np.full(len(sloped), 0.003), 0.1, correlation)
            return most_likely([mixture, slopes], scatter, counts)

        if len(sloped) > MOST_SLOPES:
            sloped = np.argsort(-fit_with(sloped)[1][sloped])[:MOST_SLOPES]
        weights, slope_variances = (variance * part for part in fit_with(sloped))
        noise = weights[-1] + LEAST_NOISE * variance
        kernel = weights[:-2] @ SCALES + weights[-2]
        kernel += (kernel[0] - np.interp(EPISODE_KM, TABLE_KM, kernel)) * EPISODE_KERNEL
        slopes = VaryingSlopes(SLOPE_KERNEL, np.r_[sloped, of_types], slope_variances)
        alike = cls(warp, kernel, slopes, noise, np.full(len(xyz_km), noise))
        return replace(alike, noises=alike._own_noises(stations, ratios, traits))

    def system(self, xyz_km: np.ndarray, traits: np.ndarray, noises: np.ndarray) -> KrigingSystem:
        covariance = self.slopes.covariance_with(self.kernel, xyz_km, traits)
        covariance[np.diag_indices(len(xyz_km))] += noises
        return KrigingSystem(covariance)

    def _own_noises(self, stations: Places, ratios: np.ndarray, traits: np.ndarray) -> np.ndarray:
        """Moves each station's noise by how far its leave-one-out errors exceed its neighbours'.

        Where all stations err alike, as in a dusty basin, it is the air that is erratic and not a monitor.
        """
        ratios = ratios[evenly_spaced(len(ratios), NOISE_TIMES)]
        system, seen = self.system(stations.xyz_km, traits, self.noises), ~np.isnan(ratios)
        precision = system.precision.diagonal()
        squares = system.weights(ratios[:, None], seen)[:, 0] ** 2 / precision
        total = squares.sum(axis=0) / (squares[seen].mean() + 1e-12) + USUAL_NOISE_READINGS
        own = np.log(total / (seen.sum(axis=0) + USUAL_NOISE_READINGS))
        around = KernelSum(NEIGHBOURHOOD_KERNEL, np.array([own, np.ones_like(own)]))
        excess = np.exp(own - np.divide(*sum_exactly([around], stations.xyz_km, stations)[0]))
        return OWN_NOISE_SHARE * (self.noises + np.maximum(self.noises + (excess - 1) / precision, self.noises * 0.3))


def emphasised(fields: np.ndarray, relative_means: np.ndarray) -> np.ndarray:
    """`fields`, of shape (fields, times, stations), to be kriged with more weight on the polluted stations.

    A place may follow any of its neighbours, and its mean then owes the most to the polluted ones. The emphasis is
    added as one more field, by which `without_emphasis` divides the others.
    """
    emphasis = np.sqrt(relative_means)
    return np.concatenate([fields * emphasis, np.broadcast_to(emphasis - 1, (1, *fields.shape[1:]))])


def without_emphasis(kriged: np.ndarray) -> np.ndarray:
    return kriged[:-1] / np.maximum(1 + kriged[-1], LEAST_EMPHASIS)


def station_means(stations: Places, values: np.ndarray) -> np.ndarray:
    """Means over the whole period. A station that saw only part of it is set right by its neighbours."""
    seen = ~np.isnan(values)
    own = means = np.nanmean(values, axis=0)
    partial = np.flatnonzero(~seen.all(axis=0))
    if not len(partial):
        return means

    def around(weights: np.ndarray) -> np.ndarray:
        # A station must not be its own only neighbour, so its weight is that of one at a town's edge.
        total = sum_exactly([KernelSum(np.minimum(CLOSENESS, NEAR), weights)], stations.xyz_km, stations[partial])[0]
        return total + 1e-12

    closeness = around(seen.astype(float))
    for _ in range(6):
        regional = around(np.nan_to_num(values / means)) / closeness
        means = own.copy()
        means[partial] *= regional.mean(axis=0) / regional.mean(axis=0, where=seen[:, partial])
    return means


def _complete_blocks(xyz_km: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Blocks of stations, near and far, each with the scatter and count of the times when all of them reported."""
    rng, seen = np.random.default_rng(0), ~np.isnan(values)
    reporting = seen.sum(axis=1)
    size = int(np.clip(np.ceil(0.8 * np.median(np.repeat(reporting, reporting))), 1, BLOCK_STATIONS))
    rows, scatter, counts = [], [], []
    for time in rng.choice(np.flatnonzero(reporting >= size), min(BLOCKS, 10 + len(xyz_km) // 4)):
        present = np.flatnonzero(seen[time])
        by_distance = present[np.argsort(np.linalg.norm(xyz_km[present] - xyz_km[rng.choice(present)], axis=1))]
        chances = (np.arange(len(present)) + 4.0) ** -1.5
        rows.append(rng.choice(by_distance, size, replace=False, p=chances / chances.sum()))
        complete = values[:, rows[-1]][seen[:, rows[-1]].all(axis=1)]
        scatter.append(complete.T @ complete)
        counts.append(len(complete))
    overlap = max(sum(counts) * size / seen.sum(), 1)
    return np.array(rows), np.array(scatter) / overlap, np.array(counts) / overlap
