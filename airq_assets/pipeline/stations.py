"""Readings as each source gives them, and what dbt makes of them."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from airq_assets.pipeline.ingest import IngestStep
from airq_assets.pipeline.kinds import DailyStep
from airq_assets.pipeline.step import Made, Need, Outcomes, Project
from airq_assets.sources.stations import STATION_SOURCES, check_stations
from airq_assets.sources.stations.readings import write_readings
from airq_assets.sources.stations.station_source import StationSource
from airq_assets.store.atomic import atomic
from airq_assets.store.digests import table_digest
from airq_assets.store.records import Part

STUCK_RUN_REACH_DAYS = 1
DROPPED_COLUMNS = ["source", "pollutant", "reason", "readings"]


class ReadingsStep(IngestStep):
    group = "stations"
    kinds = frozenset({"parquet"})
    source: StationSource

    def __init__(self, project: Project, index: int) -> None:
        tables = project.config.stations
        table = tables[index].model_dump()
        earlier = sum(other.source == table["source"] for other in tables[:index])
        name = table["source"].replace("-", "_") + (f"_{earlier + 1}" if earlier else "")
        key, where = f"readings/{name}", "stations" if len(tables) == 1 else f"stations[{index + 1}]"
        source_class = STATION_SOURCES.load(table["source"], f"{where}.source")
        source = source_class(name, where, table, project.config, project.store.downloads(key))
        super().__init__(project, key, source, table)

    def settings(self) -> object:
        return super().settings(), sorted(self.config.pollutants)

    def store_delivery(self, part: Part, data: pd.DataFrame) -> Made:
        path, hashed = self.folder / f"{part}.parquet", table_digest(data)
        if not self.is_stored(part, hashed):
            with atomic(path) as partial:
                write_readings(data, partial)
        return Made(hashed, [path], {"rows": len(data), "stations": data["station_id"].nunique()})


class StationDaysStep(DailyStep):
    """Clean hourly values and local-day means, built by dbt."""

    group = "stations"
    kinds = frozenset({"dbt", "duckdb"})

    def __init__(self, project: Project, readings: Sequence[ReadingsStep]) -> None:
        super().__init__(project, "station_days", [Need(step, STUCK_RUN_REACH_DAYS) for step in readings])
        self.readings = readings

    def settings(self) -> object:
        return self.config.region.timezone, self.config.period.min_hours

    def validate(self) -> None:
        if any(step.stale(step.parts()) for step in self.readings):
            check_stations([step.source for step in self.readings], self.project.input_days)

    def path(self, table: str, day: date) -> Path:
        return self.folder / table / f"{day}.parquet"

    def make(self, parts: Sequence[date]) -> Outcomes:
        from airq_assets.sources.stations.daily_means import build_marts

        reach = range(-STUCK_RUN_REACH_DAYS, STUCK_RUN_REACH_DAYS + 1)
        nearby = sorted({day + timedelta(offset) for day in parts for offset in reach})
        files = [path for step in self.readings for day in nearby for path in step.files(day)]
        marts = build_marts(files, parts, self.config.region.timezone, self.config.period.min_hours)
        rows_of = {
            name: table.groupby(pd.to_datetime(table["date"]).dt.date).indices for name, table in marts.tables.items()
        }
        failed_tests = {test.name: test.failures for test in marts.tests if not test.passed}
        for day in parts:
            tables = {name: table.iloc[rows_of[name].get(day, [])] for name, table in marts.tables.items()}
            for name, table in tables.items():
                with atomic(self.path(name, day)) as partial:
                    table.astype({"date": "date32[pyarrow]"}).to_parquet(partial, index=False)
            rows = _monitor_days(tables["station_days"], tables["stations"])
            by_pollutant = {name: rows[rows["pollutant"] == name] for name in self.config.pollutants}
            facts = {
                "rows": {name: len(table) for name, table in tables.items()},
                "dropped": tables["dropped_readings"][DROPPED_COLUMNS].to_dict("split")["data"],
                "monitors": {name: len(part) for name, part in by_pollutant.items()},
                "median": {name: float(part["value"].median()) for name, part in by_pollutant.items() if len(part)},
                "failed_tests": failed_tests,
            }
            digests: dict[str, str] = {name: table_digest(part) for name, part in by_pollutant.items()}
            files = [self.path(name, day) for name in tables]
            yield day, Made(table_digest(*tables.values()), files, facts, facets=digests)

    def monitor_days(self, days: Iterable[date]) -> pd.DataFrame:
        """Daily means of reference monitors, with their places. Low-cost sensors stay out of models and scores."""
        made = [day for day in days if self.files(day)]
        means, stations = (_read_days([self.path(name, day) for day in made]) for name in ("station_days", "stations"))
        return _monitor_days(means, stations)


def _read_days(paths: Sequence[Path]) -> pd.DataFrame:
    return pd.concat(map(pd.read_parquet, paths), ignore_index=True)


def _monitor_days(means: pd.DataFrame, stations: pd.DataFrame) -> pd.DataFrame:
    monitors = stations.loc[stations["grade"] == "reference", ["station_id", "date", "latitude", "longitude", "type"]]
    rows = monitors.merge(means.drop(columns="hours"), on=["station_id", "date"])
    return rows.assign(time=pd.to_datetime(rows["date"]).astype("datetime64[s]")).drop(columns="date")
