"""Predictors as standard scores. What is missing at a place is borrowed from the stations around it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.learning.scaling import Scaling
from airq_assets.models.hybrid.closeness import nearby_mean
from airq_assets.models.panel import Panel, evenly_spaced
from airq_assets.spatial.kernel_sums import Summation
from airq_assets.spatial.places import Places

SCALING_TIMES = 400


@dataclass(frozen=True)
class Scores:
    values: np.ndarray
    """A row for each feature."""
    unknown: np.ndarray
    """From 0 to 1: how far a value is missing or, if static, beyond all that the model has seen."""


@dataclass(frozen=True)
class LastingInputs:
    """Static features, each as its `Scaling` scores and then, in as many rows again, as its plain scores."""

    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    xyz_km: np.ndarray
    at_stations: np.ndarray

    @classmethod
    def fit(cls, stations: Places, predictors: Predictors) -> Self:
        sampled = {feature: _sample(predictors, feature, stations) for feature in _sorted(predictors, is_static=True)}
        scalings = _scalings(sampled)
        scores = _both_scores(list(scalings.values()), [sampled[feature] for feature in scalings], len(stations))
        return cls(tuple(scalings), tuple(scalings.values()), stations.xyz_km, scores)

    def at(self, places: Places, predictors: Predictors, summation: Summation) -> Scores:
        sampled = [_sample(predictors, feature, places) for feature in self.features]
        values = _both_scores(list(self.scalings), sampled, len(places))
        _borrow(values, np.isnan(values), self.at_stations, self.xyz_km, places, summation)
        beyond = np.array([scaling.beyond(raw) for scaling, raw in zip(self.scalings, sampled, strict=True)])
        return Scores(values, np.fmin(beyond, 1).reshape(len(sampled), len(places)))


@dataclass(frozen=True)
class ChangingInputs:
    """Changing features, as departures from the place's usual value where the predictors have one."""

    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    usual: tuple[tuple[Feature, ...], ...]
    """For each feature, its usual view or nothing."""
    centres: np.ndarray

    @classmethod
    def fit(cls, panel: Panel, predictors: Predictors) -> Self:
        chosen = evenly_spaced(len(panel.times), SCALING_TIMES)
        times, seen = panel.times[chosen], panel.seen[chosen]
        features = _sorted(predictors, is_static=False)
        scalings = _scalings({item: _sample(predictors, item, panel.stations, times)[seen] for item in features})
        usual_views = {(item.variable, item.radius_km): (item,) for item in predictors.features if item.view == "usual"}
        usual = [usual_views.get((item.variable, item.radius_km), ()) * (item.view == "value") for item in scalings]
        parts = tuple(scalings), tuple(scalings.values()), tuple(usual)
        departures = cls(*parts, np.zeros(len(usual))).departures(panel.stations, times, predictors)[:, seen]
        return cls(*parts, np.nansum(departures, axis=1) / np.maximum(np.isfinite(departures).sum(axis=1), 1))

    def usual_scores(self, places: Places, predictors: Predictors) -> list[dict[Feature, np.ndarray]]:
        """For each feature, its usual view, if any, on the feature's own scale."""
        return [
            {view: scaling(_sample(predictors, view, places)) for view in usual}
            for scaling, usual in zip(self.scalings, self.usual, strict=True)
        ]

    def departures(self, places: Places, times: np.ndarray, predictors: Predictors) -> np.ndarray:
        """Shape (features, times, places), with NaN where missing."""
        result = np.empty((len(self.features), len(times), len(places)))
        for row, feature, scaling, usual, centre in zip(
            result, self.features, self.scalings, self.usual_scores(places, predictors), self.centres, strict=True
        ):
            expected = sum(usual.values(), centre)
            np.subtract(scaling(_sample(predictors, feature, places, times)), expected, out=row)
        return result


def complete_departures(
    departures: np.ndarray, at_stations: np.ndarray, xyz_km: np.ndarray, places: Places, summation: Summation
) -> Scores:
    """Fills `departures` in place, from those of the stations at the same time."""
    is_missing, rows = np.isnan(departures), departures.shape[0] * departures.shape[1]
    own, gaps, theirs = (array.reshape(rows, array.shape[2]) for array in (departures, is_missing, at_stations))
    _borrow(own, gaps, theirs, xyz_km, places, summation)
    return Scores(departures, is_missing)


def _borrow(
    values: np.ndarray,
    is_missing: np.ndarray,
    at_stations: np.ndarray,
    xyz_km: np.ndarray,
    places: Places,
    summation: Summation,
) -> None:
    rows = np.flatnonzero(is_missing.any(axis=1))
    if len(rows):
        columns = np.flatnonzero(is_missing.any(axis=0))
        gaps = np.ix_(rows, columns)
        borrowed = nearby_mean(at_stations[rows], xyz_km, places[columns], summation)
        values[gaps] = np.where(is_missing[gaps], borrowed, values[gaps])


def _sorted(predictors: Predictors, is_static: bool) -> list[Feature]:
    return sorted((item for item in predictors.features if item.is_static == is_static), key=lambda item: item.name)


def _sample(predictors: Predictors, feature: Feature, places: Places, times: np.ndarray | None = None) -> np.ndarray:
    return predictors.sample(feature, places, np.empty(0, "datetime64[s]") if times is None else times[:, None])


def _scalings(sampled: dict[Feature, np.ndarray]) -> dict[Feature, Scaling]:
    """Empty and constant features are left out."""
    known = {feature: values[np.isfinite(values)] for feature, values in sampled.items()}
    return {feature: Scaling.fit(values) for feature, values in known.items() if len(values) and np.ptp(values) > 0}


def _both_scores(scalings: list[Scaling], sampled: list[np.ndarray], count: int) -> np.ndarray:
    pairs = list(zip(scalings, sampled, strict=True))
    rows = [scaling(values) for scaling, values in pairs] + [scaling.plain(values) for scaling, values in pairs]
    return np.array(rows, float).reshape(len(rows), count)
