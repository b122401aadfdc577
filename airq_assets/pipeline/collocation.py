"""Monitors' daily means or hours beside every predictor."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial

import pandas as pd

from airq_assets.features.layers import LayerPredictors
from airq_assets.models.recipe import places_of
from airq_assets.pipeline.gapfill import OWN_DATA
from airq_assets.pipeline.kinds import DailyStep, each_part
from airq_assets.pipeline.stations import StationDaysStep
from airq_assets.pipeline.step import Made, Need, Outcomes, values_of
from airq_assets.pipeline.usual import UsualStep
from airq_assets.store.atomic import atomic
from airq_assets.store.digests import digest, table_digest
from airq_assets.store.records import Part

LAYERS_DIGEST = "_layers"
COLUMNS = "columns"


class CollocationStep(DailyStep):
    """A row per reference monitor, pollutant and day or hour, with every layer and its surroundings sampled there."""

    group = "collocation"
    kinds = frozenset({"pandas"})

    def __init__(self, stations: StationDaysStep, usual: UsualStep) -> None:
        super().__init__(stations.project, "collocated", [Need(step) for step in (stations, usual, *usual.layers)])
        self.stations = stations
        self.usual = usual

    def settings(self) -> object:
        return self.config.period.step, [step.key for step in self.usual.layers]

    def make(self, parts: Sequence[Part]) -> Outcomes:
        return each_part(parts, partial(self._collocate, self.usual.predictors(self.usual.state)))

    def rows(self, pollutant: str, days: Iterable[date]) -> pd.DataFrame:
        tables = [
            pd.read_parquet(path).assign(**{LAYERS_DIGEST: values_of(self.token(day, LAYERS_DIGEST))})
            for day in days
            # A day that failed since the config changed still has its old columns.
            if (record := self.records.get(day)) and record.settings == self.settings_digest
            for path in self.files(day)
        ]
        if not tables:
            return pd.DataFrame()
        rows = pd.concat(tables, ignore_index=True)
        rows = rows[rows.pop("pollutant") == pollutant].reset_index(drop=True)
        day = rows.pop("date")
        return rows.assign(time=pd.to_datetime(rows.get("time", day)).astype("datetime64[s]"))

    def _collocate(self, predictors: LayerPredictors, day: date) -> Made:
        readings = self.stations.monitor_days([day])
        times = (readings["time"] if self.config.period.is_hourly else readings.pop("time")).to_numpy()
        readings.insert(1, "date", pd.Series(day, readings.index, "date32[pyarrow]"))
        places = places_of(readings)
        sampled = {feature.name: predictors.sample(feature, places, times) for feature in predictors.features}
        columns = pd.DataFrame(sampled, readings.index)
        predictors.forget_days()
        rows = pd.concat([readings, columns], axis=1)
        path = self.folder / f"{day}.parquet"
        with atomic(path) as temporary:
            rows.to_parquet(temporary, index=False)
        complete = {"complete_rows": int(columns.notna().all(axis=1).sum())}
        # What counts toward a refit: the day's own readings and layers, whatever its neighbours add to the filling.
        tokens = (step.token(day if step.is_daily else None, OWN_DATA) for step in (self.usual, *self.usual.layers))
        layers = digest([values_of(token) for token in tokens])
        digests = {LAYERS_DIGEST: layers, COLUMNS: digest(list(rows.columns))}
        for name in self.config.pollutants:
            digests[name] = digest([table_digest(readings[readings["pollutant"] == name]), layers])
        facts = {"rows": len(rows), "predictors": columns.shape[1], **complete}
        return Made(table_digest(rows), [path], facts, facets=digests)
