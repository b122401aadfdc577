"""Scores of each day of an open-ended period, with the inputs that the day had."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from airq_assets.config import Evaluation
from airq_assets.features.predictors import Predictors
from airq_assets.models.recipe import Recipe, places_of
from airq_assets.pipeline.kinds import DailyStep, FittedStep, each_part
from airq_assets.pipeline.models import ModelStep
from airq_assets.pipeline.step import Made, Need, Outcomes
from airq_assets.store.digests import digest
from airq_assets.store.records import Part

FOLDS = 5


class FoldModelsStep(FittedStep):
    """The current model fitted five more times, each without a fifth of the monitors, to score new days at those."""

    group = "evaluation"

    def __init__(self, model: ModelStep) -> None:
        super().__init__(model.project, f"fold_models/{model.pollutant}", [Need(model)])
        self.model = model

    def fit(self, folder: Path) -> dict[str, object]:
        from airq_assets.evaluation.splits import make_folds

        model = self.model.current()
        readings, predictors = model.training_data()
        folds = make_folds(readings, "site", Evaluation(folds=FOLDS))
        sites = readings.assign(fold=folds[0].fold_of_row).drop_duplicates("station_id")
        sites.drop(columns=["time", "value"]).to_parquet(folder / "sites.parquet", index=False)
        recipes = [model.recipe_class().fit(readings.iloc[fold.fitted()], predictors) for fold in folds]
        for number, recipe in enumerate(recipes):
            (folder / str(number)).mkdir()
            recipe.save(folder / str(number))
        return {"model": model.name, "folds": len(folds), **held_out_scores(recipes, sites, readings, predictors)}


class DayScoresStep(DailyStep):
    """The day's error and interval coverage at held-out monitors, with the inputs that the day had."""

    group = "evaluation"
    keeps_fitted_version = True

    def __init__(self, folds: FoldModelsStep) -> None:
        self.folds, self.pollutant, self.collocation = folds, folds.model.pollutant, folds.model.collocation
        # It reads what the map reads, so that its scores describe that map.
        needs = [Need(folds), *folds.model.needs_to_predict()]
        super().__init__(folds.project, f"day_scores/{self.pollutant}", needs)

    def settings(self) -> object:
        return self.folds.model.settings()

    def make(self, parts: Sequence[Part]) -> Outcomes:
        state, facts = self.folds.state, self.folds.facts()
        model = self.folds.model.version_named(facts["model"])
        recipes = [model.recipe_class.load(state / str(number)) for number in range(facts["folds"])]
        return each_part(
            parts, partial(self._score, recipes, pd.read_parquet(state / "sites.parquet"), model.usual_values)
        )

    def _score(self, recipes: Sequence[Recipe], sites: pd.DataFrame, usual_values: Path, day: date) -> Made:
        readings, predictors = self.folds.model.readings_for([day]), self.collocation.usual.predictors(usual_values)
        facts = held_out_scores(recipes, sites, readings, predictors, since=day)
        return Made(digest(facts), [], facts)


def held_out_scores(
    recipes: Sequence[Recipe],
    sites: pd.DataFrame,
    readings: pd.DataFrame,
    predictors: Predictors,
    since: date = date.min,
) -> dict[str, float]:
    """Each reading is predicted by the model that never saw its site. A new site joins the fold of the nearest."""
    from scipy.spatial import KDTree

    is_scored = readings["time"].to_numpy() >= np.datetime64(since)
    if not is_scored.any():
        return {"rows": 0}
    fold = sites["fold"].to_numpy()[KDTree(places_of(sites).xyz_km).query(places_of(readings).xyz_km)[1]]
    parts = []
    for number in np.unique(fold[is_scored]):
        scored, handed = readings[is_scored & (fold == number)], readings[fold != number].reset_index(drop=True)
        result = recipes[number].predict(places_of(scored), scored["time"].to_numpy(), handed, predictors)
        parts.append([scored["value"].to_numpy(), result.estimate, result.lower, result.upper])
    observed, estimate, lower, upper = np.hstack(parts)
    return {
        "rows": len(observed),
        "mean_observed": float(observed.mean()),
        "rmse": float(np.sqrt(np.mean((estimate - observed) ** 2))),
        "coverage": float(np.mean((lower <= observed) & (observed <= upper))),
    }
