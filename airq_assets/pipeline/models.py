"""Fitted models, each kept with the rows that it was fitted on."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from airq_assets.config import DAY_HOURS
from airq_assets.errors import AirqError, InputError
from airq_assets.features.predictors import Feature
from airq_assets.features.table import TablePredictors
from airq_assets.models import LAGGED, RECIPES
from airq_assets.models.day_means import DayBounds
from airq_assets.models.moves import latest_places, named_by_place
from airq_assets.models.recipe import READING_COLUMNS, Recipe
from airq_assets.models.state import load_state, save_state
from airq_assets.models.thinning import thinned_days
from airq_assets.models.views import RegionalTable
from airq_assets.pipeline.collocation import LAYERS_DIGEST, CollocationStep
from airq_assets.pipeline.ingest import extent_settings
from airq_assets.pipeline.kinds import REFIT_SHARE, FittedStep
from airq_assets.pipeline.model_regions import regions_settings, with_regions
from airq_assets.pipeline.step import Need
from airq_assets.store.atomic import atomic, remove
from airq_assets.store.digests import digest, row_hashes
from airq_assets.store.records import Part

NEWEST = "newest"


@dataclass(frozen=True)
class StoredModel:
    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def usual_values(self) -> Path:
        return self.folder / "usual"

    @property
    def recipe_name(self) -> str:
        return self._about()["recipe"]

    @property
    def setting(self) -> list[str]:
        return self._about()["setting"]

    @property
    def recipe_class(self) -> type[Recipe]:
        return RECIPES.load(self.recipe_name)

    def recipe(self) -> Recipe:
        return self.recipe_class.load(self.folder / "recipe")

    @property
    def day_bounds_folder(self) -> Path:
        """Only an hourly model has it."""
        return self.folder / "day_bounds"

    def day_bounds(self) -> DayBounds:
        return load_state(DayBounds, self.day_bounds_folder)

    def station_places(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "places.parquet")

    def collocated_rows(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "training.parquet").astype({"time": "datetime64[s]"})

    def training_rows(self) -> pd.DataFrame:
        return named_by_place(self.collocated_rows(), self.station_places())

    def training_data(self) -> tuple[pd.DataFrame, TablePredictors]:
        rows = self.training_rows()
        return rows[READING_COLUMNS], RegionalTable(rows, self.features())

    def features(self) -> list[Feature]:
        return [Feature(**feature) for feature in self._about()["features"]]

    def _about(self) -> dict:
        return json.loads((self.folder / "model.json").read_bytes())


class ModelStep(FittedStep):
    """The model, fitted on the whole training period. The newest version makes the maps unless another is pinned."""

    group = "models"
    kinds = frozenset({"xgboost"})
    version = 6
    keeps_old_versions = True

    def __init__(self, collocation: CollocationStep, pollutant: str) -> None:
        super().__init__(collocation.project, f"models/{pollutant}", [Need(collocation, facet=pollutant)])
        RECIPES.check(self.config.model.recipe, "model.recipe")
        self.collocation = collocation
        self.pollutant = pollutant
        self._reach_days = int(self.config.model.recipe in LAGGED)

    def needs_to_predict(self) -> list[Need]:
        """What a day's predictions are made from, besides the fitted model."""
        steps = self.collocation.usual.layers
        readings = Need(self.collocation.stations, self._reach_days, self.pollutant)
        return [readings, *(Need(step, self._reach_days) for step in steps)]

    def readings_for(self, days: Sequence[date]) -> pd.DataFrame:
        """What is handed over to predict these days."""
        used = sorted({day - timedelta(back) for day in days for back in range(self._reach_days + 1)})
        rows = self.collocation.stations.monitor_days(used)
        readings = rows.loc[rows["pollutant"] == self.pollutant, READING_COLUMNS].reset_index(drop=True)
        return named_by_place(readings, self.current().station_places())

    def settings(self) -> object:
        model, period = self.config.model, self.config.period
        return (
            model.recipe,
            model.train,
            regions_settings(model),
            period.is_hourly and period.min_hours,
            self._setting(),
        )

    def _setting(self) -> list[str]:
        """What a fitted model cannot do without."""
        layers = (
            f"{step.key} with role {step.role}" if step.role else step.key for step in self.collocation.usual.layers
        )
        extent = f"the region's extent ({digest(extent_settings(self.config.region))[:8]})"
        return [f'period.step = "{self.config.period.step}"', extent, *layers]

    def validate(self) -> None:
        if self.pinned:
            self.current()

    def suits_the_config(self, part: Part) -> bool:
        return bool(self.pinned) or super().suits_the_config(part)

    def current(self) -> StoredModel:
        model = self.version_named(self.pinned or self.state.name)
        remedy = f"Use `airq pin` with '{NEWEST}'" if self.pinned else "Run the step 'models' first"
        if not model.folder.exists():
            raise InputError(f"{model.folder} is gone. {remedy}")
        if lost := [need for need in model.setting if need not in self._setting()]:
            raise InputError(f"{self.key} {model.name} was fitted with {lost[0]}, and the config has changed. {remedy}")
        return model

    def version_named(self, name: str) -> StoredModel:
        return StoredModel(self.folder / name)

    @property
    def pinned(self) -> str | None:
        return self._pin_file.read_text(encoding="utf-8") if self._pin_file.exists() else None

    def check_version(self, version: str) -> None:
        names = [self.version_folder(number).name for number in self.versions()]
        if version not in (*names, NEWEST):
            raise InputError(f"{self.key} has no version '{version}'. Choose from: {', '.join([*names, NEWEST])}")

    def pin(self, version: str) -> None:
        if version == NEWEST:
            remove(self._pin_file)
        else:
            with atomic(self._pin_file) as partial:
                partial.write_text(version, encoding="utf-8")

    def describe(self) -> str:
        record = self.records.get(None)
        if record is None or not record.files:
            return "none yet"
        facts, means = record.facts, "hours" if StoredModel(self.state).day_bounds_folder.exists() else "daily means"
        newest = (
            f"{self.state.name}, {facts['recipe']}, fitted at {record.made_at} on {facts['rows']:,} {means} "
            f"from {facts['stations']:,} monitors"
        )
        due = ", due to be fitted anew" if self.stale([None]) else ""
        return f"{self.pinned}, pinned. The newest is {newest}" if self.pinned else newest + due

    def token(self, part: Part, facet: str | None = None) -> str | None:
        return self.pinned or super().token(part)

    def fit(self, folder: Path) -> dict[str, object]:
        rows = self.collocation.rows(self.pollutant, self._fitted_days())
        if rows.empty:
            raise self._why_nothing_to_fit()
        model, usual = StoredModel(folder), self.collocation.usual
        # Maps must see the usual values that training saw, even after those are fitted anew.
        shutil.copytree(usual.state, model.usual_values)
        features = usual.predictors(usual.state).features
        about = {
            "recipe": self.config.model.recipe,
            "setting": self._setting(),
            "features": [asdict(feature) for feature in features],
        }
        (folder / "model.json").write_text(json.dumps(about), encoding="utf-8")
        with_regions(rows, self.config.model).to_parquet(folder / "training.parquet", index=False)
        latest_places(rows).to_parquet(folder / "places.parquet")
        recipe = model.recipe_class().fit(*model.training_data())
        (folder / "recipe").mkdir()
        recipe.save(folder / "recipe")
        if (period := self.config.period).is_hourly:
            model.day_bounds_folder.mkdir()
            bounds = DayBounds.fit(model.recipe_class, *model.training_data(), period.min_hours)
            save_state(bounds, model.day_bounds_folder)
        days = rows["time"].dt.floor("D").nunique()
        size = {"rows": len(rows), "stations": rows["station_id"].nunique(), "days": days}
        return {"recipe": model.recipe_name, **size, "summary": recipe.summary()}

    def changed_share(self, days: Sequence[date], total_days: int) -> float:
        if (share := super().changed_share(days, total_days)) <= REFIT_SHARE:
            return share
        # One corrected station touches every day, and is still a small part of the data.
        training = StoredModel(self.state).collocated_rows()
        then = training[training["time"].dt.floor("D").isin(np.array(days, "datetime64[s]"))]
        now = self.collocation.rows(self.pollutant, sorted({*days} & {*self._fitted_days()}))
        old, new = (row_hashes(rows.reindex(columns=[*READING_COLUMNS, LAYERS_DIGEST])) for rows in (then, now))
        return max(np.isin(old, new, invert=True).sum(), np.isin(new, old, invert=True).sum()) / len(training)

    def _fitted_days(self) -> Sequence[date]:
        days = self.days_used()
        if not self.config.period.is_hourly:
            return days
        monitors = (self.collocation.stations.facts(day).get("monitors", {}).get(self.pollutant, 0) for day in days)
        kept = thinned_days(days, DAY_HOURS * sum(monitors), self.config.model.recipe)
        # A sensor's era starts on the first fitted day that it saw.
        layers = (layer for layer in self.collocation.usual.layers if layer.is_daily)
        launches = {day for layer in layers for day in islice(filter(layer.has_observations, days), 1)}
        return sorted({*kept, *launches})

    def is_thinned(self) -> bool:
        return len(self._fitted_days()) < len(self.days_used())

    def _why_nothing_to_fit(self) -> AirqError:
        records = (self.collocation.records.get(day) for day in self.days_used())
        if cause := next((record.failure for record in records if record and record.failure), None):
            return AirqError(f"{self.key}: no training day could be made. The first failed with: {cause}")
        if self.config.period.is_hourly:
            return InputError(
                f"stations: no reference monitor has hourly readings of {self.pollutant} in the training period. "
                'Daily means need period.step = "day", and low-cost sensors do not count'
            )
        return InputError(
            f"stations: no reference monitor has a daily mean of {self.pollutant} in the training period. "
            f"A day needs {self.config.period.min_hours} valid hours (period.min_hours), "
            "and low-cost sensors do not count"
        )

    @property
    def _pin_file(self) -> Path:
        return self.folder / "pinned"
