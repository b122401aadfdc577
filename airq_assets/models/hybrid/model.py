"""The fitted hybrid, and its estimate from the parts that a place and a time give it."""

from dataclasses import dataclass

import numpy as np

from airq_assets.learning.applicability import Applicability
from airq_assets.learning.trees import Trees
from airq_assets.models.hybrid.closeness import remoteness
from airq_assets.models.hybrid.contrast import Contrast
from airq_assets.models.hybrid.inputs import ChangingInputs, LastingInputs, Scores
from airq_assets.models.hybrid.level import Level
from airq_assets.models.hybrid.ratio import RatioCovariance
from airq_assets.models.hybrid.relative import Relative
from airq_assets.models.intervals import Spread

USUAL_SLOPES = np.array([0.7, 0.1, 0.2, 0.02, 0.1])
"""Of an error's size on each row of `error_drivers`."""
NEAR_REMOTENESS = np.float32(np.log(30))


@dataclass(frozen=True)
class Parts:
    """What an estimate is made from. The last axis is of places, and the one before it, if any, of times."""

    lasting: Scores
    traits: np.ndarray
    """As `Relative` gives them."""
    changing: Scores
    kriged_root: np.ndarray
    """The monitors' part of the level's root."""
    increment: np.ndarray
    stations_contrast: np.ndarray
    """The stations' side of the contrast's shift and stretch."""
    kriged_ratio: np.ndarray
    lasting_closeness: np.ndarray
    closeness: np.ndarray
    """To the monitors that reported, on the warped map."""
    has_readings: np.ndarray
    """Shape (times, 1) or (times, places)."""

    def paired(self, time: np.ndarray, place: np.ndarray) -> "Parts":
        """With one time, in which each of these places has the values of the time beside it."""
        return Parts(
            Scores(self.lasting.values[:, place], self.lasting.unknown[:, place]),
            self.traits[:, place],
            Scores(self.changing.values[:, None, time, place], self.changing.unknown[:, None, time, place]),
            self.kriged_root[place],
            self.increment[place],
            self.stations_contrast[:, place],
            self.kriged_ratio[None, time, place],
            self.lasting_closeness[place],
            self.closeness[None, time, place],
            self.has_readings[None, time, 0],
        )


@dataclass(frozen=True)
class Mean:
    offset: float
    """Added to every reading, so that ratios stay steady in clean air."""
    level: Level
    slopes: np.ndarray
    """Of the ratio on the changing inputs, beside monitors."""
    slopes_alone: np.ndarray
    """The same, at a time without readings."""
    contrast: Contrast
    trees: Trees

    def usual_and_scores(self, parts: Parts) -> tuple[np.ndarray, np.ndarray]:
        """The level, and the scores that the contrast takes."""
        root = self.level.trend(parts.traits) + parts.kriged_root
        usual = self.level.from_root(root + parts.increment, parts.lasting_closeness)
        return usual, self.level.with_own_score(parts.lasting.values, root)

    def usual_and_ratio(self, parts: Parts) -> tuple[np.ndarray, np.ndarray]:
        changing = parts.changing.values
        effect = np.tensordot(self.slopes, changing, 1)
        if not parts.has_readings.all():
            effect = np.where(parts.has_readings, effect, np.tensordot(self.slopes_alone, changing, 1))
        usual, scores = self.usual_and_scores(parts)
        shift, stretch = self.contrast.shift_and_stretch(scores, parts.stations_contrast)
        ratio = np.maximum((1 + shift) + (1 + stretch) * (parts.kriged_ratio + effect), 0)
        return usual, ratio

    def estimate(self, parts: Parts) -> np.ndarray:
        usual, ratio = self.usual_and_ratio(parts)
        return np.maximum(usual * ratio * (1 + self.trees.predict(*tree_inputs(parts, usual, ratio))) - self.offset, 0)


@dataclass(frozen=True)
class Doubt:
    """What a missing input costs: its typical effect, over the typical error."""

    lasting: np.ndarray
    changing: np.ndarray

    def of_lasting(self, parts: Parts) -> np.ndarray:
        return self.lasting.astype(np.float32) @ parts.lasting.unknown

    def widening(self, parts: Parts) -> np.ndarray:
        # Effects are added before squaring, since views of one variable go missing together and act alike.
        doubt = self.of_lasting(parts)
        if parts.changing.unknown.any():
            doubt = doubt + np.tensordot(self.changing, parts.changing.unknown, 1)
        return np.sqrt(1 + doubt**2).astype(np.float32)


@dataclass(frozen=True)
class Model:
    lasting: LastingInputs
    relative: Relative
    changing: ChangingInputs
    types: tuple[str, ...]
    """The types of station that have an increment over the mapped level."""
    mapped_level: str
    station_ids: np.ndarray
    station_means: np.ndarray
    covariance: RatioCovariance
    newcomer_noise: float
    """Of the ratio at a station whose own mean is unknown."""
    mean: Mean
    doubt: Doubt
    spread: Spread
    applicability: Applicability
    supported_remoteness: float


def tree_inputs(parts: Parts, usual: np.ndarray, ratio: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Those of a place, and those of a place and a time."""
    scores = parts.lasting.values[: len(parts.lasting.unknown)]
    return [*scores, usual, parts.kriged_root, remoteness(parts.lasting_closeness)], [*parts.changing.values, ratio]


def error_drivers(parts: Parts, shifted_estimate: np.ndarray) -> np.ndarray:
    drivers = np.empty((len(USUAL_SLOPES), *shifted_estimate.shape), np.float32)
    far = remoteness(parts.closeness)
    drivers[0] = np.log(shifted_estimate.astype(np.float32))
    drivers[1], drivers[2] = np.minimum(far, NEAR_REMOTENESS), np.maximum(far, NEAR_REMOTENESS)
    drivers[3], drivers[4] = remoteness(parts.lasting_closeness), ~parts.has_readings
    return drivers
