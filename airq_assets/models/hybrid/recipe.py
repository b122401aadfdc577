"""The hybrid behind the recipe interface."""

from typing import Any, Self

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Predictors
from airq_assets.models.hybrid.conditions import Conditions, prediction_from
from airq_assets.models.hybrid.explanation import explanation_from
from airq_assets.models.hybrid.model import Model, Parts
from airq_assets.models.hybrid.training import train
from airq_assets.models.panel import Panel
from airq_assets.models.recipe import DataRecipe, Explanation, Prediction, Surface
from airq_assets.spatial.kernel_sums import sum_exactly, sum_quickly
from airq_assets.spatial.places import Places

TIMES_AT_ONCE = 400
VALUES_AT_ONCE = 200_000


class Hybrid(DataRecipe):
    """A place's usual level is learned from the monitors' means and from predictors that do not change. It is
    multiplied by the day's ratio to that level, which is kriged from the monitors and refined by predictors that do.
    Corrections and intervals are learned from the errors at monitors that were hidden from the fit.
    """

    state: Model

    def fit(self, readings: pd.DataFrame, predictors: Predictors) -> Self:
        self.state = train(Panel.for_training(readings), predictors)
        return self

    def predict(self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Prediction:
        if not len(places):
            return Prediction(np.empty(0), np.empty(0), np.empty(0), np.empty(0, bool))
        prediction = prediction_from(self.state, self._paired_parts(places, times, readings, predictors))
        return Prediction(*(band[0] for band in vars(prediction).values()))

    def surface(self, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Surface:
        conditions = Conditions(self.state, times, readings, predictors)
        return lambda places: prediction_from(self.state, conditions.parts(places, sum_quickly))

    def explain(self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Explanation:
        parts = self._paired_parts(places, times, readings, predictors)
        return explanation_from(self.state, parts, places, times, predictors)

    def summary(self) -> dict[str, object]:
        model = self.state
        return {
            "level": model.mapped_level,
            "stations": len(model.station_ids),
            "increments": dict(zip(model.types, model.mean.level.usual_increments().round(2).tolist(), strict=True)),
            "static_features": [feature.name for feature in model.lasting.features],
            "changing_features": [feature.name for feature in model.changing.features],
            "trees": len(model.mean.trees.leaves),
        }

    def _paired_parts(self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Parts:
        """With one time, which is each place's own. A place that recurs has its lasting work done once."""
        distinct, time = np.unique(times, return_inverse=True)
        columns = {name: column for name in ("latitude", "longitude", "station_id", "station_type")
                   if (column := getattr(places, name)) is not None}  # fmt: skip
        place = pd.DataFrame(columns).groupby(list(columns), dropna=False).ngroup().to_numpy()
        pieces, order = [], []
        for start in range(0, len(distinct), TIMES_AT_ONCE):
            batch = distinct[start : start + TIMES_AT_ONCE]
            conditions = Conditions(self.state, batch, readings, predictors)
            in_batch = np.flatnonzero((time >= start) & (time < start + len(batch)))
            group = place[in_batch] // (VALUES_AT_ONCE // len(batch))
            for number in np.unique(group):
                rows = in_batch[group == number]
                _, first, column = np.unique(place[rows], return_index=True, return_inverse=True)
                pieces.append(conditions.parts(places[rows[first]], sum_exactly).paired(time[rows] - start, column))
                order.append(rows)
        return _joined(pieces, np.argsort(np.concatenate(order)))


def _joined(pieces: list[Any], order: np.ndarray) -> Any:
    """Alike dataclasses of arrays, joined along their places and put in this order."""
    if isinstance(pieces[0], np.ndarray):
        return np.concatenate(pieces, axis=-1)[..., order]
    return type(pieces[0])(*(_joined([getattr(piece, name) for piece in pieces], order) for name in vars(pieces[0])))
