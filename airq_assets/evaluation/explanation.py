"""SHAP values for the model as the map uses it."""

import numpy as np
import pandas as pd

from airq_assets.config import Evaluation
from airq_assets.evaluation.splits import make_folds
from airq_assets.features.predictors import Predictors
from airq_assets.models.recipe import Explanation, Recipe, places_of

MOST_ROWS = 2000
MOST_TIMES = 24
"""A recipe's work is mostly per time, so the rows come from few of them."""


def explain_sample(model: Recipe, readings: pd.DataFrame, predictors: Predictors) -> Explanation | None:
    """A seeded sample of the readings, each explained without its own location's monitors, as a map cell is."""
    rng = np.random.default_rng(0)
    times = readings["time"].to_numpy()
    chosen_times = rng.permutation(np.unique(times))[:MOST_TIMES]
    is_chosen = np.zeros(len(readings), bool)
    is_chosen[rng.permutation(np.flatnonzero(np.isin(times, chosen_times)))[:MOST_ROWS]] = True
    parts = []
    for fold in make_folds(readings, "site", Evaluation(folds=5)):
        for handed, scored in fold.steps():
            if len(rows := scored[is_chosen[scored]]):
                part = model.explain(places_of(readings.iloc[rows]), times[rows], readings.iloc[handed], predictors)
                if part is None:
                    return None
                parts.append(part)
    return Explanation(
        parts[0].base,
        pd.concat([part.contributions for part in parts], ignore_index=True),
        pd.concat([part.values for part in parts], ignore_index=True),
    )
