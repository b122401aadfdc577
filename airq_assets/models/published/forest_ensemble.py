"""Ten random forests, after Gupta et al. (2021) on hourly PM2.5 over Thailand from MERRA-2."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.learning.forest import Forest
from airq_assets.models.published.inputs import CALENDAR, POSITION, as_departures
from airq_assets.models.published.learner import Learner, Training
from airq_assets.models.published.recipe import PublishedRecipe

FORESTS = 10
TREES = 5
TRAINING_SHARE = 0.8


@dataclass(frozen=True)
class Forests(Learner):
    columns: tuple[str, ...]
    usual_pairs: tuple[tuple[str, str], ...]
    """A forest shrinks a pattern less the more columns hold it, so a new sensor's own values would make a step."""
    forests: tuple[Forest, ...]

    @classmethod
    def fit(cls, training: Training) -> Self:
        pairs = training.inputs.usual_pairs
        table, rng = as_departures(training.table, pairs), np.random.default_rng(0)
        columns = (*training.inputs.names, *POSITION, *(name for name in CALENDAR if table[name].nunique() > 1))
        inputs, count = table[list(columns)].to_numpy(), int(np.ceil(TRAINING_SHARE * len(table)))
        splits = enumerate(rng.permutation(len(table))[:count] for _ in range(FORESTS))
        forests = (Forest.fit(inputs[rows], training.target[rows], TREES, seed) for seed, rows in splits)
        return cls(columns, pairs, tuple(forests))

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        inputs = np.ascontiguousarray(as_departures(table, self.usual_pairs)[list(self.columns)].to_numpy())
        return np.mean([forest.predict(inputs) for forest in self.forests], axis=0)

    def summary(self) -> dict[str, object]:
        importance = pd.Series(np.mean([forest.importance for forest in self.forests], axis=0), self.columns)
        return {"impurity_importance": importance.sort_values(ascending=False).round(4).to_dict()}


class ForestEnsemble(PublishedRecipe):
    """The mean of ten random forests, each grown on a random 80% of the training readings, from the predictors at
    each place, its position, the date, the time of year and the hour.
    """

    learner = Forests
    paper_inputs = ("ctm", "aod", "weather")
