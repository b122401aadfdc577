"""The report of one pollutant."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from airq_assets.mapping.cog import read_estimate
from airq_assets.pipeline.evaluation import EvaluationStep
from airq_assets.pipeline.layers import LayerStep
from airq_assets.pipeline.maps import MapStep
from airq_assets.pipeline.step import Made, Need, Outcomes, Step
from airq_assets.spatial.grid import Raster
from airq_assets.store.digests import digest
from airq_assets.store.records import Part

MEAN_MAP_CELLS = 1300


class ReportStep(Step):
    """One page on how good the maps are: scores beside the baselines, errors, SHAP values and the mean map."""

    group = "products"
    kinds = frozenset({"matplotlib"})

    def __init__(self, scores: EvaluationStep, maps: MapStep, layers: Sequence[LayerStep]) -> None:
        super().__init__(scores.project, f"reports/{scores.pollutant}", [Need(scores), Need(maps)])
        self.scores, self.maps, self.layers = scores, maps, layers
        self.pollutant = scores.pollutant

    def settings(self) -> object:
        return self.project.tags

    def make(self, parts: Sequence[Part]) -> Outcomes:
        from airq_assets.evaluation.explanation import explain_sample
        from airq_assets.evaluation.metrics import score
        from airq_assets.products.report import ReportContent, write_report

        model = self.scores.model.version_named(self.scores.facts()["model"])
        recipe, predictions = model.recipe(), pd.read_parquet(self.scores.predictions_file)
        sources = [step.source for step in (*self.maps.stations.readings, *self.layers)]
        content = ReportContent(
            name=self.config.name,
            pollutant=self.pollutant,
            is_simulated=self.config.simulated,
            recipe=model.recipe_name,
            predictions=predictions,
            metrics=score(predictions, self.pollutant),
            model_summary=recipe.summary(),
            explanation=explain_sample(recipe, *model.training_data()),
            mean_map=self._mean_map(),
            dropped=self._dropped(),
            credits=list(dict.fromkeys(filter(None, (source.credit for source in sources)))),
            layers=self._layers(),
        )
        write_report(self.folder, content)
        files = [self.folder / name for name in ("index.html", "metrics.json", "cv_predictions.parquet")]
        yield None, Made(digest(self.inputs(None)), files, {"model": model.name})

    def _mean_map(self) -> Raster | None:
        paths: list[Path] = [path for day in self.days_used() for path in self.maps.files(day)]
        if not paths:
            return None
        grid = self.maps.grid.reduced_to(MEAN_MAP_CELLS)
        total = sum((read_estimate(path, grid.shape) for path in paths), np.zeros(grid.shape))
        return Raster(grid, {self.pollutant: (total / len(paths)).astype(np.float32)})

    def _dropped(self) -> pd.DataFrame:
        counts: Counter[tuple[str, ...]] = Counter()
        for day in self.project.input_days:
            for source, pollutant, reason, readings in self.maps.stations.facts(day).get("dropped", []):
                if pollutant == self.pollutant:
                    counts[source, pollutant, reason] += readings
        rows = [(*key, count) for key, count in counts.most_common()]
        return pd.DataFrame(rows, columns=["source", "pollutant", "reason", "readings"])

    def _layers(self) -> pd.DataFrame:
        fills = {step.name: getattr(step, "method_name", "") for step in self.maps.usual.layers}
        rows = [
            (step.name, step.description, np.mean([step.facts(part).get("coverage", 0) for part in step.parts()]), fill)
            for step in self.layers
            if (fill := fills.get(step.name)) is not None
        ]
        return pd.DataFrame(rows, columns=["layer", "description", "coverage", "fill"])
