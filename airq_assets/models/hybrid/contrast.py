"""How a place that is unlike its monitors departs from them: a hill above a town is cleaner, and more so in smog."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from airq_assets.learning.ridge import sparse_ridge
from airq_assets.models.hybrid.level import Level
from airq_assets.models.hybrid.level_prior import SMALL_NETWORK
from airq_assets.spatial.kriging import KrigingSystem

MOST_SHIFT, MOST_STRETCH = 0.4, 0.8
"""The effects are linear, and a map has sharper contrasts than any between stations."""


@dataclass(frozen=True)
class Hidden:
    """Readings that were estimated while their stations were hidden."""

    fold: np.ndarray
    station: np.ndarray
    scores: np.ndarray
    effects: np.ndarray
    """What a unit of shift and of stretch would add to each estimate. A row where they are 0 does not count."""
    errors: np.ndarray


@dataclass(frozen=True)
class Contrast:
    """A shift and a stretch of the day's ratio, linear in a place's scores less those of the stations around.

    The scores are those of `Level.with_own_score`. The stations' are kriged with the level's kernel. The shift and the
    stretch are the rows of both arrays.
    """

    slopes: np.ndarray
    """On each score."""
    weights: np.ndarray
    """Of each station. The slopes are summed into them, so a cell's cost does not grow with the scores."""

    @classmethod
    def none(cls, scores: np.ndarray) -> Self:
        return cls(np.zeros((2, len(scores))), np.zeros((2, scores.shape[1])))

    @classmethod
    def fit(
        cls, level: Level, xyz_km: np.ndarray, scores: np.ndarray, folds: np.ndarray, rows: Hidden
    ) -> tuple[Self, np.ndarray]:
        """The contrast, and the stations' side of it in each row. `folds` are rows of hidden stations."""
        if len(xyz_km) < SMALL_NETWORK or len(scores) == 1:
            return cls.none(scores), np.zeros((2, len(rows.station)))
        system = KrigingSystem.of(level.kernel, xyz_km, level.noises)
        kriged = system.complete(np.broadcast_to(scores, (len(folds), *scores.shape)), ~folds)
        around, trust = kriged[rows.fold, :, rows.station].T, _trust(rows)
        columns = (rows.scores - around) * (rows.effects * trust)[:, None]
        slopes = sparse_ridge(np.vstack(columns), rows.errors * trust, rows.station).reshape(2, -1)
        return cls(slopes, slopes @ scores @ system.precision), slopes @ around

    def shift_and_stretch(self, scores: np.ndarray, of_stations: np.ndarray) -> np.ndarray:
        most = np.array([[MOST_SHIFT], [MOST_STRETCH]])
        return np.clip(self.slopes @ scores - of_stations, -most, most)


def _trust(rows: Hidden) -> np.ndarray:
    """Halfway to equalising the stations' errors. Otherwise a few that are far off would set the slopes for all."""
    counts = rows.effects[0] > 0
    squares = np.bincount(rows.station, rows.errors**2 * counts) / np.maximum(np.bincount(rows.station, counts), 1)
    return (squares + np.median(squares) / 2 + 1e-12)[rows.station] ** -0.25
