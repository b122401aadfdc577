"""On request: how the filling methods compare on a layer, and what each does to the model's scores."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from airq_assets.features.layers import Layer, LayerPredictors
from airq_assets.features.table import TablePredictors
from airq_assets.gapfill import FILLERS
from airq_assets.models.recipe import READING_COLUMNS, places_of
from airq_assets.pipeline.gapfill import with_observed_bands
from airq_assets.pipeline.kinds import FittedStep
from airq_assets.pipeline.layers import LayerStep
from airq_assets.pipeline.models import ModelStep, StoredModel
from airq_assets.pipeline.scene import StoredScene
from airq_assets.pipeline.step import Need
from airq_assets.pipeline.usual import mean_of
from airq_assets.spatial.geotiff import read_raster, write_raster
from airq_assets.spatial.grid import Raster

NO_FILLING = "none"
EFFECT_SCHEMES = ("site", "day")


class FillerComparisonStep(FittedStep):
    """Each filling method's error on hidden cells of this layer, and its effect on the model's scores."""

    group = "evaluation"

    def __init__(self, layer: LayerStep, layers: Sequence[LayerStep], models: Sequence[ModelStep]) -> None:
        super().__init__(layer.project, f"filler_comparison/{layer.name}", [Need(step) for step in (*layers, *models)])
        asked = self.config.evaluation.fillers
        self.methods = list(FILLERS.classes if asked == "all" else dict.fromkeys(asked))
        for method in self.methods:
            FILLERS.check(method, "evaluation.fillers")
        self.layer, self.models = layer, models
        self.others = [other for other in layers if other is not layer]

    def settings(self) -> object:
        return self.config.evaluation.model_dump()

    def table(self, name: str) -> pd.DataFrame | None:
        """`comparison`, or a pollutant for the effect on its scores."""
        paths = [folder / f"{name}.parquet" for folder in self.files(None)]
        return pd.read_parquet(paths[0]) if paths and paths[0].exists() else None

    def fit(self, folder: Path) -> dict[str, object]:
        from airq_assets.evaluation.gapfill_comparison import compare_fillers

        days = self.days_used()
        if (template := next(filter(None, map(self.layer.read, days)), None)) is None:
            return {}
        scenes = [StoredScene(self.layer, self.others, template, name, ()) for name in template.bands]
        comparison = pd.concat(
            compare_fillers(scene, days, self.methods).assign(layer=scene.variable) for scene in scenes
        )
        comparison.to_parquet(folder / "comparison.parquet", index=False)
        usable = comparison.loc[comparison["note"] == "", "method"].unique()
        if self.config.model.layers is None or self.layer.name in self.config.model.layers:
            effects = pd.concat(self._effect(method, scenes) for method in (NO_FILLING, *usable))
            for pollutant, rows in effects.groupby("pollutant"):
                rows.drop(columns="pollutant").to_parquet(folder / f"{pollutant}.parquet", index=False)
        clouds = comparison[(comparison["scheme"] == "clouds") & comparison["rmse"].notna()]
        return {f"{row.layer} RMSE under clouds, {row.method}": row.rmse for row in clouds.itertuples()}

    def _effect(self, method: str, scenes: Sequence[StoredScene]) -> pd.DataFrame:
        """Scores on the model's own rows and folds, with this layer alone filled another way."""
        self.project.on_progress(method)
        with TemporaryDirectory(prefix="airq-") as scratch:
            paths = self._fill(method, scenes, Path(scratch))

            def on_day(day: date) -> Raster | None:
                return read_raster(paths[day]) if day in paths else None

            usual = mean_of(map(on_day, paths))
            assert usual is not None
            layer = LayerPredictors([Layer(lambda: usual, on_day, self.layer.role, method != NO_FILLING)])
            scores = [self._score(step.current(), layer).assign(pollutant=step.pollutant) for step in self.models]
        return pd.concat(scores).assign(layer=self.layer.name, method=method)

    def _fill(self, method: str, scenes: Sequence[StoredScene], folder: Path) -> dict[date, Path]:
        days, paths = self.days_used(), {}
        fillers = {scene: FILLERS.load(method)().fit(scene, days) for scene in scenes if method != NO_FILLING}
        for day in days:
            if seen := self.layer.read(day):
                filled = {scene.variable: filler.fill(scene, day) for scene, filler in fillers.items()}
                paths[day] = folder / f"{day}.tif"
                write_raster(paths[day], with_observed_bands(seen, filled))
        return paths

    def _score(self, model: StoredModel, layer: LayerPredictors) -> pd.DataFrame:
        from airq_assets.evaluation.cross_validation import cross_validate
        from airq_assets.evaluation.metrics import score

        rows, replaced = model.training_rows(), {feature.variable for feature in layer.features}
        columns = {feature.name: np.empty(len(rows), np.float32) for feature in layer.features}
        for time, index in rows.groupby("time").indices.items():
            for name, values in layer.columns(places_of(rows.iloc[index]), pd.Timestamp(time).date()).items():
                columns[name][index] = values
            layer.forget_days()
        features = [*(feature for feature in model.features() if feature.variable not in replaced), *layer.features]
        features.sort(key=lambda feature: feature.variable)
        settings = self.config.evaluation.model_copy(update={"schemes": EFFECT_SCHEMES})
        predictors = TablePredictors(rows.assign(**columns), features)
        headline = score(
            cross_validate(rows[READING_COLUMNS], predictors, [model.recipe_name], settings), None
        ).headline
        return headline.loc[headline["method"] == model.recipe_name, ["scheme", "rmse", "r2"]]
