"""Readings as each source gives them, and what dbt makes of them."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from pathlib import Path

import pandas as pd

from airq_assets.config import standard_offset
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
MONITOR_COLUMNS = ["station_id", "date", "latitude", "longitude", "type"]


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
        period = self.config.period
        return self.config.region.timezone, period.min_hours, *["hour"] * period.is_hourly

    def validate(self) -> None:
        if any(step.has_work() for step in self.readings):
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
            rows = self._at_monitors(tables[self._mart], tables["stations"])
            by_pollutant = {name: rows[rows["pollutant"] == name] for name in self.config.pollutants}
            facts = {
                "rows": {name: len(table) for name, table in tables.items()},
                "dropped": tables["dropped_readings"][DROPPED_COLUMNS].to_dict("split")["data"] + self._unused(tables),
                "monitors": {name: part["station_id"].nunique() for name, part in by_pollutant.items()},
                "median": {name: float(part["value"].median()) for name, part in by_pollutant.items() if len(part)},
                "failed_tests": failed_tests,
            }
            digests: dict[str, str] = {name: table_digest(part) for name, part in by_pollutant.items()}
            files = [self.path(name, day) for name in tables]
            yield day, Made(table_digest(*tables.values()), files, facts, facets=digests)

    def monitor_days(self, days: Iterable[date]) -> pd.DataFrame:
        """Reference monitors' daily means or, in an hourly run, hours. Low-cost sensors stay out of models."""
        made = [day for day in days if self.files(day)]
        means, stations = (_read_days([self.path(name, day) for day in made]) for name in (self._mart, "stations"))
        return self._at_monitors(means, stations)

    @property
    def _mart(self) -> str:
        return "station_hours" if self.config.period.is_hourly else "station_days"

    def _at_monitors(self, means: pd.DataFrame, stations: pd.DataFrame) -> pd.DataFrame:
        """With each monitor's place, and `time`: the start of the day or hour in local standard time."""
        monitors = stations.loc[stations["grade"] == "reference", MONITOR_COLUMNS]
        rows = monitors.merge(means.drop(columns="hours", errors="ignore"), on=["station_id", "date"])
        time = pd.to_datetime(rows.pop("date"))
        if self.config.period.is_hourly:
            day, days = pd.factorize(time)
            offsets = pd.to_timedelta([standard_offset(self.config.region.timezone, day) for day in days])
            time = rows.pop("time") + offsets[day]
        return rows.assign(time=time.astype("datetime64[s]"))

    def _unused(self, tables: dict[str, pd.DataFrame]) -> list[list[object]]:
        """Rows like those of `dropped_readings`, for the daily means that an hourly model cannot use."""
        if not self.config.period.is_hourly:
            return []
        hourly = tables["station_hours"][["station_id", "pollutant"]].drop_duplicates()
        means = tables["station_days"].merge(hourly, how="left", indicator=True).query("_merge == 'left_only'")
        counts = means.merge(tables["stations"], on="station_id").value_counts(["source", "pollutant"])
        return [[*key, "daily mean in an hourly run", count] for key, count in counts.to_dict().items()]


def _read_days(paths: Sequence[Path]) -> pd.DataFrame:
    return pd.concat(map(pd.read_parquet, paths), ignore_index=True)
