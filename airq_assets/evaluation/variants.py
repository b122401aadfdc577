"""One recipe with different predictors, scored on the same rows and folds: two sensors, or a record's eras."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from airq_assets.config import Evaluation
from airq_assets.evaluation.splits import make_folds
from airq_assets.features.predictors import Predictors
from airq_assets.learning.scores import equal_count_bins, scores
from airq_assets.models.eras import find_eras
from airq_assets.models.recipe import Recipe, places_of
from airq_assets.models.views import Subset, is_observed

READINGS = "readings"


def score_variants(
    recipe: type[Recipe],
    readings: pd.DataFrame,
    variants: Mapping[str, Predictors],
    is_scored: np.ndarray,
    settings: Evaluation,
) -> pd.DataFrame:
    """At held-out sites, each fitted on all other rows."""
    estimates = pd.DataFrame(np.nan, range(len(readings)), list(variants))
    for fold in make_folds(readings, "site", settings):
        training = readings.iloc[fold.fitted()].reset_index(drop=True)
        if len(rows := np.flatnonzero(is_scored & (fold.fold_of_row == fold.number))):
            places = places_of(readings.iloc[rows])
            for name, predictors in variants.items():
                model = recipe().fit(training, predictors)
                estimates.loc[rows, name] = model.predict(places, fold.times[rows], training, predictors).estimate
    return side_by_side(readings[is_scored], estimates[is_scored])


def side_by_side(readings: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """Scores of each column, and then the readings' own mean and contrast.

    `contrast` is the mean at the third of stations that read highest, less that at the lowest third.
    """
    observed = readings["value"].to_numpy()
    third = equal_count_bins(readings.groupby("station_id")["value"].transform("mean").to_numpy(), 3)

    def level(values: np.ndarray) -> dict[str, float]:
        by_third = pd.Series(values).groupby(third).mean()
        return {"mean": values.mean(), "contrast": by_third.iloc[-1] - by_third.iloc[0]}

    columns = {name: estimates[name].to_numpy(float) for name in estimates}
    rows = {name: scores(observed, values).iloc[0].to_dict() | level(values) for name, values in columns.items()}
    table = pd.DataFrame([*rows.values(), {"n": len(observed)} | level(observed)], [*rows, READINGS])
    return table[["n", "rmse", "r2", "slope", "bias", "mean", "contrast"]]


def score_eras(
    recipe: type[Recipe], readings: pd.DataFrame, predictors: Predictors, settings: Evaluation
) -> pd.DataFrame | None:
    """Every era's model on the days of the last era, which they share. None for a record of one era."""
    eras = find_eras(readings, predictors)
    if len(eras) < 2:
        return None
    variants = {f"from {era.first_day}, {era.describe()}": era.view(predictors) for era in eras}
    is_shared = (readings["time"] >= eras[-1].first_day).to_numpy()
    return score_variants(recipe, readings, variants, is_shared, settings)


def one_sensor_each(predictors: Predictors, sensors: Mapping[str, Sequence[str]]) -> dict[str, Predictors]:
    """`sensors` gives the variables of each. A sensor's predictors have no view of the others, lasting or daily."""

    def alone(name: str) -> Predictors:
        withheld = {variable for other in sensors if other != name for variable in sensors[other]}
        return Subset(predictors, lambda feature: feature.variable not in withheld)

    return {name: alone(name) for name in sensors}


def seen_by_each(readings: pd.DataFrame, predictors: Predictors, sensors: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """Whether each sensor saw its first variable at each reading."""
    places, times = places_of(readings), readings["time"].to_numpy()
    return pd.DataFrame({name: is_observed(predictors, own[0], places, times) for name, own in sensors.items()})
