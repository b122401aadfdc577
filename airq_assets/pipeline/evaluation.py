"""Cross-validation of the current model, on the rows that it was fitted on."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from airq_assets.evaluation.schemes import check_schemes
from airq_assets.models import RECIPES
from airq_assets.pipeline.models import ModelStep
from airq_assets.pipeline.step import Made, Need, Outcomes, Step
from airq_assets.store.atomic import atomic, remove
from airq_assets.store.digests import table_digest
from airq_assets.store.records import Part


class EvaluationStep(Step):
    """The model's errors at monitors that it never saw, beside kriging and inverse distance on the same folds."""

    group = "evaluation"
    kinds = frozenset({"scikitlearn"})

    def __init__(self, model: ModelStep) -> None:
        super().__init__(model.project, f"scores/{model.pollutant}", [Need(model)])
        check_schemes(self.config.evaluation.schemes, "evaluation.schemes")
        for name in self.config.model.compare:
            RECIPES.check(name, "model.compare")
        self.model = model
        self.pollutant = model.pollutant

    @property
    def predictions_file(self) -> Path:
        return self.folder / "cv_predictions.parquet"

    @property
    def headline_file(self) -> Path:
        return self.folder / "cv_scores.parquet"

    @property
    def hours_file(self) -> Path:
        """In an hourly run, the held-out hours. The other files are of their daily means."""
        return self.folder / "cv_hours.parquet"

    def headline(self) -> pd.DataFrame:
        return pd.read_parquet(self.headline_file)

    def settings(self) -> object:
        return self.config.evaluation.model_dump(exclude={"fillers"}), self.config.model.compare

    def make(self, parts: Sequence[Part]) -> Outcomes:
        from airq_assets.evaluation.cross_validation import cross_validate
        from airq_assets.evaluation.hours import split_days
        from airq_assets.evaluation.metrics import score

        model = self.model.current()
        methods = [model.recipe_name, *self.config.model.compare]
        min_hours = self.config.period.min_hours if self.config.period.is_hourly else None
        predictions = cross_validate(
            *model.training_data(), methods, self.config.evaluation,
            on_progress=self.project.on_progress, min_hours=min_hours,
        )  # fmt: skip
        hours = {}
        if min_hours:
            hours[self.hours_file], predictions = split_days(predictions, min_hours)
        else:
            remove(self.hours_file)
        headline = score(predictions, self.pollutant).headline
        for path, table in {self.predictions_file: predictions, self.headline_file: headline, **hours}.items():
            with atomic(path) as partial:
                table.to_parquet(partial, index=False)
        rmse = {f"{row.scheme} RMSE, {row.method}": round(row.rmse, 3) for row in headline.itertuples()}
        own = headline.loc[headline["method"] == model.recipe_name, "rmse"].iloc[0]
        history = [entry for entry in self.facts().get("history", []) if entry[0] != model.name]
        facts = {"model": model.name, "rows": len(predictions), **rmse, "history": [*history, [model.name, own]]}
        yield (
            None,
            Made(table_digest(headline) + model.name, [self.predictions_file, self.headline_file, *hours], facts),
        )
