"""How a place that is unlike its monitors departs from them: a hill above a town is cleaner, and more so in smog."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from airq_assets.learning.ridge import sparse_ridge
from airq_assets.models.hybrid.closeness import CLOSENESS, NEAR
from airq_assets.models.hybrid.level import SMALL_NETWORK, Level, system_of
from airq_assets.spatial.kernel_sums import kernel_matrices

MOST_SHIFT, MOST_STRETCH = 0.4, 0.8
"""The effects are linear, and a map has sharper contrasts than any between stations."""


@dataclass(frozen=True)
class Contrast:
    """A shift and a stretch of the day's ratio, linear in a place's static scores less those of the stations around.

    "Around" has two senses: kriged with the level's kernel, and averaged by closeness. These are the first axis of
    both arrays. The shift and the stretch are the second.
    """

    slopes: np.ndarray
    """On each score."""
    weights: np.ndarray
    """Of each station. The slopes are summed into them, so a cell's cost does not grow with the features."""

    @classmethod
    def none(cls, scores: np.ndarray) -> Self:
        return cls(np.zeros((2, 2, len(scores))), np.zeros((2, 2, scores.shape[1])))

    @classmethod
    def fit(
        cls,
        level: Level,
        xyz_km: np.ndarray,
        scores: np.ndarray,
        hidden: np.ndarray,
        rows: tuple[np.ndarray, np.ndarray],
        effects: np.ndarray,
        errors: np.ndarray,
        group: np.ndarray,
    ) -> tuple[Self, np.ndarray]:
        """The contrast, and `of_stations` in each row, which is a fold of `hidden` and a station.

        `effects` are what a unit of shift and of stretch would add to each row's estimate.
        """
        fold, station = rows
        if len(xyz_km) < SMALL_NETWORK or not len(scores):
            return cls.none(scores), np.zeros((2, len(station)))
        known = ~hidden[:, None]
        system = system_of(level.kernel, xyz_km, level.noises)
        kriged = system.complete(np.broadcast_to(scores, (len(hidden), *scores.shape)), ~hidden)
        fields = known * np.vstack([scores, np.ones(len(xyz_km))])
        totals = fields @ kernel_matrices([CLOSENESS], xyz_km, xyz_km)[0]
        closeness = totals[:, -1:]
        around = np.array([kriged, totals[:, :-1] / (closeness + NEAR)])
        contrasts = np.array([scores - around[0], scores * _fade(closeness) - around[1]])
        # A mean by closeness rests on one or two stations, so it is taken of the scores that tame outliers only.
        contrasts[1, :, len(scores) // 2 :] = 0
        columns = contrasts.swapaxes(1, 2)[:, None, :, fold, station] * effects[:, None]
        slopes = sparse_ridge(columns.reshape(-1, len(errors)), errors, group).reshape(columns.shape[:-1])
        weights = np.array([slopes[0] @ scores @ system.precision, slopes[1] @ scores])
        return cls(slopes, weights), np.einsum("aes,afsp->efp", slopes, around)[:, fold, station]

    @staticmethod
    def of_stations(kriged: np.ndarray, by_closeness: np.ndarray, closeness: np.ndarray) -> np.ndarray:
        """The stations' side of the contrast, from the sums of `weights`."""
        return kriged + by_closeness / (closeness + NEAR)

    def shift_and_stretch(self, scores: np.ndarray, of_stations: np.ndarray, closeness: np.ndarray) -> np.ndarray:
        against_kriged, against_close = self.slopes @ scores
        most = np.array([[MOST_SHIFT], [MOST_STRETCH]])
        return np.clip(against_kriged + against_close * _fade(closeness) - of_stations, -most, most)


def _fade(closeness: np.ndarray) -> np.ndarray:
    return closeness / (closeness + NEAR)
