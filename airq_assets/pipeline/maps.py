"""The daily rasters."""

import json
from collections.abc import Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import astuple
from datetime import date
from functools import cached_property

import numpy as np
from threadpoolctl import threadpool_limits

from airq_assets.errors import InputError
from airq_assets.features.layers import LayerPredictors
from airq_assets.mapping.cog import read_estimate, write_map
from airq_assets.mapping.tiles import BANDS, NO_DATA, STEP, PackedMap, cores, map_days
from airq_assets.models.recipe import Recipe
from airq_assets.pipeline.ingest import boundary_digest
from airq_assets.pipeline.kinds import DailyStep
from airq_assets.pipeline.models import ModelStep
from airq_assets.pipeline.step import Made, Need, Outcomes
from airq_assets.spatial.grid import Grid
from airq_assets.spatial.region import inside_region, map_grid
from airq_assets.store.atomic import remove
from airq_assets.store.digests import digest
from airq_assets.store.records import Part, Record

THUMBNAIL_CELLS = 240
BATCH_BYTES = 900 * 2**20
"""Days are mapped together, to share the work on each tile that does not change, while they fit in this."""


class MapStep(DailyStep):
    """The day's map as a Cloud-Optimized GeoTIFF in µg/m³: estimate, lower and upper (90% interval), supported."""

    group = "maps"
    kinds = frozenset({"geotiff"})
    keeps_fitted_version = True

    def __init__(self, model: ModelStep) -> None:
        self.model = model
        self.pollutant = model.pollutant
        self.stations, self.usual = model.collocation.stations, model.collocation.usual
        super().__init__(model.project, f"rasters/{self.pollutant}", [Need(model), *model.needs_to_predict()])

    @cached_property
    def grid(self) -> Grid:
        return map_grid(self.config.region)

    @cached_property
    def inside(self) -> np.ndarray:
        return inside_region(self.config.region, self.grid)

    def parts(self) -> Sequence[Part]:
        return self.project.days

    def span(self) -> tuple[date, date | None]:
        return self.config.period.start, self.config.period.end

    def settings(self) -> object:
        return astuple(self.grid), boundary_digest(self.config.region), self.model.settings(), self.project.tags

    def validate(self) -> None:
        self.model.validate()
        if self.has_work() and not self.inside.any():
            raise InputError(f"region.boundary: {self.config.region.boundary} covers the centre of no cell of the map")

    def tidy(self) -> None:
        """The folder holds the period's maps and nothing else. Those of an earlier period are moved, never deleted."""
        wanted = {str(day) for day in self.project.days}
        for path in (*self.folder.glob("*.tif"), *self.store.hourly_maps(self.pollutant).glob("*.nc")):
            if path.stem not in wanted:
                aside = self.store.root / "outside_period" / self.pollutant
                aside.mkdir(parents=True, exist_ok=True)
                path.replace(aside / path.name)
        if gone := {day: Record() for day, made in self.records.all().items() if made.files and str(day) not in wanted}:
            with self.records.locked(gone):
                self.records.forget()
                self.records.put(gone)

    def thumbnail(self, part: Part) -> bytes | None:
        from airq_assets.products.figures import map_thumbnail

        label = f"{part}, simulated" if self.config.simulated else str(part)
        return map_thumbnail(read_estimate(self.files(part)[0], self.grid.reduced_to(THUMBNAIL_CELLS).shape), label)

    def make(self, parts: Sequence[date]) -> Outcomes:
        model = self.model.current()
        recipe, predictors = model.recipe(), self.usual.predictors(model.usual_values)
        bytes_per_day = 2 * len(BANDS) * self.inside.size + predictors.bytes_per_day
        size = max(BATCH_BYTES // bytes_per_day, 1)
        with ThreadPoolExecutor(cores()) as pool:
            for start in range(0, len(parts), size):
                days = parts[start : start + size]
                maps = self._map(days, recipe, predictors, pool)
                yield from zip(days, pool.map(self._write, days, maps, [model.name] * len(days)), strict=True)
                del maps

    def _map(
        self, days: Sequence[date], recipe: Recipe, predictors: LayerPredictors, pool: Executor
    ) -> list[PackedMap]:
        surface = recipe.surface(np.array(days, "datetime64[s]"), self.model.readings_for(days), predictors)
        with threadpool_limits(1):
            maps = map_days(surface, len(days), self.grid, self.inside, pool)
        predictors.forget_days()
        return maps

    def _write(self, day: date, packed: PackedMap, model: str) -> Made | Exception:
        if packed.problem:
            return packed.problem
        about, path = self._about(day, model), self.store.raster(self.pollutant, day)
        # Hours from an earlier run would no longer average to this day.
        remove(self.store.hourly(self.pollutant, day))
        write_map(path, packed.bands, self.grid, self._tags(day, about))
        return Made(digest(about, [packed.bands]), [path], about | self._statistics(packed.bands))

    def _about(self, day: date, model: str) -> dict[str, object]:
        return {
            "status": "final" if self.has_final_inputs(day, self.inputs(day)) else "provisional",
            "model": model,
            "recipe": self.model.version_named(model).recipe_name,
            "monitors": self.stations.facts(day)["monitors"][self.pollutant],
            "lacked": ", ".join(self._lacked(day)),
        }

    def _tags(self, day: date, about: dict[str, object]) -> dict[str, str]:
        tags = {"pollutant": self.pollutant, "date": day, **about, "inputs": json.dumps(self.inputs(day))}
        # GDAL drops an empty tag.
        return self.project.tags | {name: str(value) or "nothing" for name, value in tags.items()}

    def _lacked(self, day: date) -> list[str]:
        layers = [step.name for step in self.usual.layers if not step.has_observations(day)]
        return layers if self.stations.facts(day)["monitors"][self.pollutant] else ["monitors", *layers]

    def _statistics(self, bands: np.ndarray) -> dict[str, float]:
        estimate = bands[0][self.inside]
        return {
            "cells": estimate.size,
            "holes": int(np.count_nonzero(estimate == NO_DATA)),
            "minimum": round(float(estimate.min()) * STEP, 1),
            "mean": round(float(estimate.mean()) * STEP, 2),
            "maximum": round(float(estimate.max()) * STEP, 1),
            "supported": np.count_nonzero(bands[3] == 1) / estimate.size,
        }
