"""Inner validation: training stations estimated while they are hidden, alone, in blocks, or with most others."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from airq_assets.learning.folds import FEWEST_GROUPS, blocks, deal, locations
from airq_assets.models.hybrid.closeness import CLOSENESS
from airq_assets.spatial.kernel_sums import KernelSum, sum_exactly
from airq_assets.spatial.kriging import KrigingSystem
from airq_assets.spatial.places import Places

FOLDS = 10
WANTED_ROWS, MOST_VALUES = 300_000, 2_000_000
"""Memory follows the values, of which a row has one for each feature."""
FEWEST_ROUNDS, MOST_ROUNDS = 100, 2500
THINNED_SHARE, SILENT_SHARE = 0.06, 0.06
"""Of the rounds: those in which few monitors report, and those in which none does."""


@dataclass(frozen=True)
class Folds:
    hidden: np.ndarray
    """A row of stations for each fold, of scattered locations and then of blocks."""
    block_fold: np.ndarray

    @classmethod
    def of(cls, stations: Places) -> Self:
        rng, location = np.random.default_rng(0), locations(stations.xyz_km)
        first = np.unique(location, return_index=True)[1]
        block = blocks(stations.xyz_km[first], FOLDS, rng)[location] if len(first) >= FEWEST_GROUPS else location
        scattered, blocked = deal(location, FOLDS, rng), deal(block, FOLDS, rng)
        return cls(np.vstack([labels == np.unique(labels)[:, None] for labels in (scattered, blocked)]), blocked)


@dataclass(frozen=True)
class Rounds:
    """Each round is a time and a fold. Its rows are the fold's stations that have a reading then."""

    time: np.ndarray
    fold: np.ndarray
    is_known: np.ndarray
    is_ordinary: np.ndarray
    round: np.ndarray
    station: np.ndarray

    @classmethod
    def draw(cls, seen: np.ndarray, folds: Folds, features: int) -> Self:
        rng = np.random.default_rng(0)
        rows = seen.astype(np.float32) @ folds.hidden.T
        cases = rng.permutation(np.argwhere(rows))
        wanted = min(WANTED_ROWS, MOST_VALUES / max(features, 1))
        count = int(np.clip(wanted / rows[rows > 0].mean(), FEWEST_ROUNDS, MOST_ROUNDS))
        time, fold = np.resize(cases, (min(count, max(len(cases), FEWEST_ROUNDS)), 2)).T
        progress = np.linspace(0, 1, len(time))
        kept = np.where(progress < THINNED_SHARE, 10 ** rng.uniform(-2, -0.5, len(time)), 1)
        kept[progress > 1 - SILENT_SHARE] = 0
        is_known = seen[time] & ~folds.hidden[fold] & (rng.random((len(time), seen.shape[1])) < kept[:, None])
        return cls(time, fold, is_known, kept == 1, *np.nonzero(seen[time] & folds.hidden[fold]))

    def kriged(self, system: KrigingSystem, fields: np.ndarray) -> np.ndarray:
        """Fields of shape (fields, rounds, stations), kriged to the rows: shape (fields, rows)."""
        return system.complete(fields.swapaxes(0, 1), self.is_known)[self.round, :, self.station].T


def closeness_among(stations: Places, is_known: np.ndarray) -> np.ndarray:
    return sum_exactly([KernelSum(CLOSENESS, is_known.astype(float))], stations.xyz_km, stations)[0]
