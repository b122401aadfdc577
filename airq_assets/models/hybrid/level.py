"""A place's usual level: a Gaussian process on the roots of the stations' means."""

from dataclasses import dataclass, replace

import numpy as np

from airq_assets.learning.scaling import broken_line
from airq_assets.models.hybrid.closeness import remoteness
from airq_assets.models.hybrid.level_prior import FREE, REGION_KERNEL, SMALL_NETWORK, Prior, Sites
from airq_assets.models.hybrid.varying_slopes import VaryingSlopes
from airq_assets.spatial.covariance import LEAST_NOISE, SCALES, gaussian_kernel, gaussian_sum
from airq_assets.spatial.kernel_sums import TABLE_KM
from airq_assets.spatial.kriging import KrigingSystem
from airq_assets.spatial.places import Places

POWER = 0.75
"""A root is a mean to this power. Effects then grow with the level, yet a clean station does not drag down a region."""
MOST_CENTRES = 96
"""Stations through which the likeness of predictors is measured, so that a cell's cost is not the network's size."""
PLAIN_KERNEL, PLAIN_NOISE = np.exp(-TABLE_KM / 100), 0.02
"""Of plain kriging, which has no parameter to misjudge."""
PLAIN_SHARE, PLAIN_SHARE_DOUBT = 0.35, 0.2
"""Its share of a small network's level, as expected before any station is hidden, and the deviation from that."""
NOISE_SHARE = 0.5
"""The likelihood's noise is inflated by a few odd stations. Half of it estimates the others better."""
VARIANCE_KM = np.array([3.0, 10, 30, 100])


@dataclass(frozen=True)
class Level:
    kernel: np.ndarray
    weights: np.ndarray
    """With `kernel`, the kriged part."""
    regional: VaryingSlopes
    regional_weights: np.ndarray
    plain_weights: np.ndarray
    """With `PLAIN_KERNEL`, the rest of it. A row for a small network, and none for a large one."""
    noises: np.ndarray
    mean_root: float
    """Of the stations, without their increments."""
    intercept: float
    slopes: np.ndarray
    increments: np.ndarray
    inverse_scales: np.ndarray
    centres: np.ndarray
    centre_weights: np.ndarray
    losses: np.ndarray
    """What the power of an uncertain root would lose of the mean, at `VARIANCE_KM` from monitors."""

    def trend(self, traits: np.ndarray) -> np.ndarray:
        """The predictors' part of the root."""
        scaled = traits[: len(self.inverse_scales)] * self.inverse_scales[:, None].astype(traits.dtype)
        curve = gaussian_sum(scaled, self.centres, self.centre_weights)
        return float(self.intercept) + self.slopes.astype(traits.dtype) @ traits + curve

    def from_root(self, root: np.ndarray, closeness: np.ndarray) -> np.ndarray:
        return np.maximum(root, 0) ** (1 / POWER) + broken_line(remoteness(closeness), np.log(VARIANCE_KM), self.losses)

    def usual_increments(self) -> np.ndarray:
        """What each type of station adds to the mean level."""
        return np.maximum(self.mean_root + self.increments, 0) ** (1 / POWER) - self.mean_root ** (1 / POWER)

    def with_own_score(self, scores: np.ndarray, root: np.ndarray) -> np.ndarray:
        """Static scores, followed by the level's own. `root` is without the increment of a station's type."""
        return np.vstack([scores, root / self.mean_root - 1])


def fit_level(sites: Sites, local: np.ndarray, folds: np.ndarray, expected: np.ndarray) -> tuple[Level, np.ndarray]:
    """The level, and the roots that it gives each station while each row of `folds` hides its stations.

    `local` are the rows of `sites.local` among a place's traits. The slopes are learned as departures from `expected`.
    """
    effect = sites.traits @ expected
    level, held_out = _fit(replace(sites, roots=sites.roots - effect), local, folds)
    return replace(level, slopes=level.slopes + expected), held_out + effect


def _fit(sites: Sites, local: np.ndarray, folds: np.ndarray) -> tuple[Level, np.ndarray]:
    process = _Process(Prior.fit(sites), sites, local)
    if len(sites.roots) >= SMALL_NETWORK:
        return process.level(), process.without(folds)
    held_out = [
        (_Process(Prior.fit(sites[~hidden]), sites, local) if not hidden.all() else process).without(hidden[None])
        for hidden in folds
    ]
    return _with_plain_kriging(process.level(), np.vstack(held_out), sites, folds)


def type_indicators(places: Places, names: tuple[str, ...]) -> np.ndarray:
    if places.station_type is None:
        return np.zeros((len(places), len(names)))
    return (places.station_type[:, None] == np.array(names, object)).astype(float)


def _with_plain_kriging(
    level: Level, held_out: np.ndarray, sites: Sites, folds: np.ndarray
) -> tuple[Level, np.ndarray]:
    """Blends in kriging without predictors, by a share that the errors at hidden stations move from the usual one."""
    increments = sites.types @ level.increments
    mean = (sites.roots - increments).mean()
    centred = sites.roots - increments - mean
    system = KrigingSystem.of(PLAIN_KERNEL + FREE, sites.xyz_km, PLAIN_NOISE)
    plain = mean + increments + system.complete(np.broadcast_to(centred, folds.shape)[:, None], ~folds)[:, 0]
    change, errors = (plain - held_out)[folds], (sites.roots - held_out)[folds]
    firmness = errors @ errors / len(centred) / PLAIN_SHARE_DOUBT**2 + 1e-12
    share = np.clip((change @ errors + PLAIN_SHARE * firmness) / (change @ change + firmness), 0, 1)
    weights = system.precision @ centred
    blended = replace(
        level,
        weights=(1 - share) * level.weights,
        plain_weights=share * weights[None],
        intercept=(1 - share) * level.intercept + share * (mean + FREE * weights.sum()),
        slopes=(1 - share) * level.slopes,
        centre_weights=(1 - share) * level.centre_weights,
    )
    return blended, held_out + share * (plain - held_out)


class _Process:
    def __init__(self, prior: Prior, sites: Sites, local: np.ndarray) -> None:
        self._prior, self._sites = prior, sites
        self._kernel = prior.scales @ SCALES
        self._inverse_scales = np.sqrt(prior.likeness[1:])
        scaled = sites.curved * self._inverse_scales
        self._factor, self._pivots = _low_rank(scaled)
        self._centres = scaled[self._pivots]
        unresolved = prior.likeness[0] * np.maximum(1 - (self._factor**2).sum(axis=1), 0)
        effects = np.column_stack([np.ones(len(scaled)), sites.types, sites.traits, self._factor])
        variances = np.r_[[FREE] * (1 + sites.types.shape[1]), prior.slopes, [prior.likeness[0]] * len(self._pivots)]
        self._regional = VaryingSlopes(REGION_KERNEL, local, prior.regional_slopes)
        covariance = self._regional.covariance_with(self._kernel, sites.xyz_km, sites.traits.T)
        covariance += (effects * variances) @ effects.T
        noise = NOISE_SHARE * prior.noise_at(sites) + sites.sampling_variance / prior.deviation**2
        self._noises = noise + LEAST_NOISE
        covariance[np.diag_indices(len(noise))] += self._noises + unresolved
        self._system = KrigingSystem(covariance)

    def level(self) -> Level:
        prior, sites = self._prior, self._sites
        weights = self._system.precision @ (sites.roots - prior.mean)
        increments = FREE * weights @ sites.types
        on_factor = prior.likeness[0] * weights @ self._factor
        variogram = self._kernel[0] - np.interp(VARIANCE_KM, TABLE_KM, self._kernel)
        curvature = (1 / POWER) * (1 / POWER - 1) * prior.mean ** (1 / POWER - 2)
        return Level(
            self._kernel,
            weights,
            self._regional,
            self._regional.sum(weights[None], sites.traits.T).weights,
            np.empty((0, len(weights))),
            self._noises,
            max(prior.mean - (sites.types @ increments).mean(), sites.roots.min(), prior.mean / 10),
            prior.mean + FREE * weights.sum(),
            prior.slopes * (weights @ sites.traits),
            increments,
            self._inverse_scales,
            self._centres,
            np.linalg.solve(self._factor[self._pivots].T, on_factor),
            curvature / 2 * prior.deviation**2 * (prior.noises[:2].sum() + variogram),
        )

    def without(self, folds: np.ndarray) -> np.ndarray:
        centred = np.broadcast_to(self._sites.roots - self._prior.mean, folds.shape)
        return self._prior.mean + self._system.complete(centred[:, None], ~folds)[:, 0]


def _low_rank(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A pivoted Cholesky factor of the Gaussian kernel among the points, and its pivots."""
    factor, pivots, left = np.zeros((len(points), MOST_CENTRES)), [], np.ones(len(points))
    for column in range(MOST_CENTRES):
        pivot = int(left.argmax())
        if left[pivot] < 0.01:
            break
        likeness = gaussian_kernel(points, points[[pivot]])[:, 0]
        factor[:, column] = (likeness - factor @ factor[pivot]) / np.sqrt(left[pivot])
        left -= factor[:, column] ** 2
        pivots.append(pivot)
    return factor[:, : len(pivots)], np.array(pivots)
