"""A model for each era of a record in which some sensors start late, for any recipe.

Every era's model is fitted on all readings, and keeps a later sensor's long-run mean as a static map. They differ
only in which daily values they see, so the record keeps its level and its contrasts when a sensor arrives.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Predictors
from airq_assets.models import RECIPES
from airq_assets.models.recipe import Explanation, Prediction, Recipe, Surface, places_of
from airq_assets.models.views import Subset, is_observed
from airq_assets.spatial.places import Places

SHORTEST_ERA = np.timedelta64(30, "D")
"""A shorter absence is a gap like any other."""
ERAS_FILE = "eras.json"


@dataclass(frozen=True)
class Era:
    first_day: str
    lacks: Sequence[str]
    """Variables that no station has seen yet."""

    def describe(self) -> str:
        return f"without {', '.join(self.lacks)}" if self.lacks else "with every input"

    def view(self, predictors: Predictors) -> Predictors:
        return Subset(predictors, lambda feature: feature.is_static or feature.variable not in self.lacks)


def find_eras(readings: pd.DataFrame, predictors: Predictors) -> list[Era]:
    """In order. There is none for a record that is too short to have two."""
    times = readings["time"].to_numpy()
    if not len(times) or np.ptp(times) < SHORTEST_ERA:
        return []
    days, places, launches = times.astype("datetime64[D]"), places_of(readings), {}
    for variable in {feature.variable for feature in predictors.features if not feature.is_static}:
        if (is_seen := is_observed(predictors, variable, places, times)).any():
            launches[variable] = days[is_seen].min()
    starts = [days.min()]
    for launch in sorted(launches.values()):
        if launch - starts[-1] >= SHORTEST_ERA:
            starts.append(launch)
    return [
        Era(str(start), sorted(name for name, launch in launches.items() if launch - start >= SHORTEST_ERA))
        for start in starts
    ]


@cache
def with_eras(name: str, recipe: type[Recipe]) -> type[Recipe]:
    """The recipe itself, except that fitting it to a record of several eras gives a `ByEra`."""

    def fit(self: Any, readings: pd.DataFrame, predictors: Predictors) -> Recipe:
        if len(eras := find_eras(readings, predictors)) > 1:
            return ByEra(name, eras, [recipe() for _ in eras]).fit(readings, predictors)
        return recipe.fit(self, readings, predictors)

    def load(folder: Path) -> Recipe:
        return (ByEra if (folder / ERAS_FILE).exists() else recipe).load(folder)

    return type(recipe.__name__, (recipe,), {"__doc__": recipe.__doc__, "fit": fit, "load": staticmethod(load)})


class ByEra(Recipe):
    def __init__(self, name: str, eras: Sequence[Era], models: Sequence[Recipe]) -> None:
        self._name, self._eras, self._models = name, eras, models

    def fit(self, readings: pd.DataFrame, predictors: Predictors) -> Self:
        for era, model in zip(self._eras, self._models, strict=True):
            model.fit(readings, era.view(predictors))
        return self

    def predict(self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Prediction:
        parts = [
            (rows, model.predict(places[rows], times[rows], readings, era.view(predictors)))
            for rows, era, model in self._split(times)
        ]
        return _joined(parts, times.shape)

    def surface(self, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Surface:
        surfaces = [
            (rows, model.surface(times[rows], readings, era.view(predictors)))
            for rows, era, model in self._split(times)
        ]
        return lambda places: _joined([(rows, at(places)) for rows, at in surfaces], (len(times), len(places)))

    def explain(
        self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors
    ) -> Explanation | None:
        """By the last era's model, which has every input."""
        return self._models[-1].explain(places, times, readings, predictors)

    def summary(self) -> dict[str, object]:
        eras = {f"from {era.first_day}": era.describe() for era in self._eras}
        return self._models[-1].summary() | {"eras": eras}

    def save(self, folder: Path) -> None:
        about = {"recipe": self._name, "eras": [asdict(era) for era in self._eras]}
        (folder / ERAS_FILE).write_text(json.dumps(about), encoding="utf-8")
        for era, model in zip(self._eras, self._models, strict=True):
            (folder / era.first_day).mkdir()
            model.save(folder / era.first_day)

    @classmethod
    def load(cls, folder: Path) -> Self:
        about = json.loads((folder / ERAS_FILE).read_bytes())
        name, eras = about["recipe"], [Era(**era) for era in about["eras"]]
        return cls(name, eras, [RECIPES.load(name).load(folder / era.first_day) for era in eras])

    def _split(self, times: np.ndarray) -> Iterator[tuple[np.ndarray, Era, Recipe]]:
        starts = np.array([era.first_day for era in self._eras[1:]], times.dtype)
        number = np.searchsorted(starts, times, "right")
        for index in np.unique(number):
            yield np.flatnonzero(number == index), self._eras[index], self._models[index]


def _joined(parts: Sequence[tuple[np.ndarray, Prediction]], shape: tuple[int, ...]) -> Prediction:
    whole = Prediction(np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape, bool))
    for rows, part in parts:
        for name, band in vars(whole).items():
            band[rows] = getattr(part, name)
    return whole
