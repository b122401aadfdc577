"""On request: two sensors' coverage, scores on the same rows and folds, and maps."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.features.layers import LayerPredictors
from airq_assets.models.recipe import Recipe
from airq_assets.pipeline.kinds import FittedStep
from airq_assets.pipeline.layers import LayerStep
from airq_assets.pipeline.maps import MapStep
from airq_assets.pipeline.scene import variables_of
from airq_assets.pipeline.step import Need
from airq_assets.registry import suggestion
from airq_assets.spatial.geotiff import read_raster, write_raster
from airq_assets.spatial.grid import Grid, Raster
from airq_assets.spatial.places import Places
from airq_assets.spatial.region import inside_region
from airq_assets.spatial.sampling import sample

if TYPE_CHECKING:
    from airq_assets.products.report.studies import SensorComparison

MAP_CELLS = 240
MAPPED_TIMES = 12


class SensorComparisonStep(FittedStep):
    """Two layers' coverage in space and time, the model's scores with each alone, and their maps side by side."""

    group = "evaluation"

    def __init__(self, maps: MapStep, layers: Sequence[LayerStep]) -> None:
        used = {step.name for step in maps.usual.layers}
        changing = {step.name: step for step in layers if step.is_daily and step.name in used}
        names = maps.config.evaluation.sensors or ()
        for name in names:
            if name not in changing:
                hint = suggestion(name, changing)
                raise InputError(f"evaluation.sensors: '{name}' is not a changing layer of the model. {hint}")
        if len(set(names)) < 2:
            raise InputError("evaluation.sensors: name two different layers")
        self.maps, self.sensors = maps, [changing[name] for name in names]
        needs = [Need(step) for step in (maps.model, *self.sensors)]
        super().__init__(maps.project, f"sensor_comparison/{maps.pollutant}", needs)

    def settings(self) -> object:
        asked = self.config.evaluation
        return asked.sensors, asked.folds, asked.seed, self.maps.settings()

    def read(self) -> "SensorComparison | None":
        from airq_assets.products.report.studies import SensorComparison

        if not self.files(None):
            return None
        tables = (pd.read_parquet(self.state / f"{name}.parquet") for name in ("coverage", "scores"))
        rasters = {name: read_raster(self.state / f"{name}.tif") for name in ("seen", "means", "estimates")}
        return SensorComparison(next(tables), next(tables), **rasters, monitors_seen=self.facts()["monitors_seen"])

    def fit(self, folder: Path) -> dict[str, object]:
        from airq_assets.evaluation.variants import one_sensor_each, score_variants, seen_by_each
        from airq_assets.models.panel import evenly_spaced

        model = self.maps.model.current()
        readings, table = model.training_data()
        variables = {step.name: variables_of(step) or [step.name] for step in self.sensors}
        seen = seen_by_each(readings, table, variables)
        is_shared = seen.all(axis=1).to_numpy()
        if not is_shared.any():
            raise InputError(f"evaluation.sensors: {' and '.join(variables)} never saw a monitor on the same day")
        # Both models learn from the days that the sensors share, so that a longer record is no advantage.
        on_shared_day = readings["time"].isin(readings["time"][is_shared]).to_numpy()
        readings, variants = readings[on_shared_day].reset_index(drop=True), one_sensor_each(table, variables)
        scores = score_variants(
            model.recipe_class, readings, variants, is_shared[on_shared_day], self.config.evaluation
        )
        scores.to_parquet(folder / "scores.parquet")

        grid = self.maps.grid.reduced_to(MAP_CELLS)
        inside = inside_region(self.config.region, grid)
        cells, times = grid.centres(*np.nonzero(inside)), np.unique(readings["time"].to_numpy())
        coverage, shares, means = self._coverage(cells)
        coverage.to_parquet(folder / "coverage.parquet")
        layers, times = self.maps.usual.predictors(model.usual_values), times[evenly_spaced(len(times), MAPPED_TIMES)]
        estimates = {
            name: _mean_estimate(model.recipe_class().fit(readings, variant), times, cells, readings, layers)
            for name, variant in variants.items()
        }
        for name, bands in {"seen": shares, "means": means, "estimates": estimates}.items():
            write_raster(folder / f"{name}.tif", _raster(grid, inside, bands), self.project.tags)
        rmse = {f"RMSE, {name}": round(scores.loc[name, "rmse"], 3) for name in variants}
        return {"monitors_seen": seen.mean().to_dict(), **rmse}

    def _coverage(self, cells: Places) -> tuple[pd.DataFrame, dict[str, np.ndarray], dict[str, np.ndarray]]:
        """The share of cells seen on each day. Then, over the days that both saw, each cell's share and mean."""
        daily, shared_days = {}, 0
        counts, totals = np.zeros((2, len(self.sensors), len(cells)))
        for day in self.days_used():
            values = np.array([_first_band(step.read(day), cells) for step in self.sensors])
            daily[pd.Timestamp(day)] = share = np.isfinite(values).mean(axis=1)
            if share.all():
                counts += np.isfinite(values)
                totals += np.nan_to_num(values)
                shared_days += 1
        names = [step.name for step in self.sensors]
        fields = counts / max(shared_days, 1), totals / np.where(counts, counts, np.nan)
        shares, means = (dict(zip(names, field, strict=True)) for field in fields)
        return pd.DataFrame.from_dict(daily, "index", columns=names), shares, means


def _first_band(raster: Raster | None, cells: Places) -> np.ndarray:
    if raster is None:
        return np.full(len(cells), np.nan)
    # Interpolation alone would credit a coarse sensor with the gaps beside what it saw.
    band = next(iter(raster.bands.values()))
    is_seen = sample(np.isfinite(band).astype(np.float32), raster.grid, cells) > 0.5
    return np.where(is_seen, sample(band, raster.grid, cells), np.nan)


def _mean_estimate(
    recipe: Recipe, times: np.ndarray, cells: Places, readings: pd.DataFrame, layers: LayerPredictors
) -> np.ndarray:
    total = np.zeros(len(cells))
    for time in times[:, None]:
        total += recipe.surface(time, readings, layers)(cells).estimate[0]
        layers.forget_days()
    return total / len(times)


def _raster(grid: Grid, inside: np.ndarray, bands: Mapping[str, np.ndarray]) -> Raster:
    full = {name: np.full(grid.shape, np.nan, np.float32) for name in bands}
    for name, values in bands.items():
        full[name][inside] = values
    return Raster(grid, full)
