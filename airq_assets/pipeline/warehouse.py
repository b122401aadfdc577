"""Publishes the store's tables as one DuckDB file."""

import glob
import shutil
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from airq_assets.pipeline.collocation import COLUMNS, CollocationStep
from airq_assets.pipeline.day_scores import DayScoresStep
from airq_assets.pipeline.evaluation import EvaluationStep
from airq_assets.pipeline.exposure import ExposureStep
from airq_assets.pipeline.maps import MapStep
from airq_assets.pipeline.step import Made, Need, Outcomes, Step, values_of
from airq_assets.store.atomic import atomic, remove
from airq_assets.store.digests import digest
from airq_assets.store.records import Part, Record

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

MART_TABLES = {"station_days": "station_days", "dropped_readings": "dropped_readings", "station_history": "stations"}
MAP_DAY_COLUMNS = {
    "pollutant": "varchar", "date": "date", "status": "varchar", "model": "varchar", "monitors": "integer",
    "lacked": "varchar", "minimum": "double", "mean": "double", "maximum": "double", "supported": "double",
    "rmse": "double", "coverage": "double",
}  # fmt: skip


class WarehouseStep(Step):
    """Stations, daily means, collocated rows, scores and the state of each map, as real tables in `warehouse.duckdb`.

    It is built under another name and then renamed, so a reader never blocks a run.
    """

    group = "products"
    kinds = frozenset({"duckdb"})
    takes_what_exists = True

    def __init__(
        self,
        collocation: CollocationStep,
        scores: Sequence[EvaluationStep],
        day_scores: Sequence[DayScoresStep],
        maps: Sequence[MapStep],
        exposure: Sequence[ExposureStep],
    ) -> None:
        self.stations, self.collocation = collocation.stations, collocation
        self.scores, self.day_scores, self.maps, self.exposure = scores, day_scores, maps, exposure
        needs = [Need(step) for step in (self.stations, collocation, *scores, *day_scores, *maps, *exposure)]
        super().__init__(collocation.project, "warehouse", needs)

    def days_used(self) -> Sequence[date]:
        return self.project.input_days

    def inputs(self, part: Part) -> dict[str, str | None]:
        columns = {values_of(self.collocation.token(day, COLUMNS)) for day in self.days_used()}
        return super().inputs(part) | {COLUMNS: digest(sorted(filter(None, columns)))}

    def make(self, parts: Sequence[Part]) -> Outcomes:
        import duckdb

        inputs, published = self.inputs(None), self._still_published()
        changed = {name for name in inputs.keys() | published.keys() if inputs.get(name) != published.get(name)}
        with atomic(self.store.warehouse) as partial:
            if published:
                shutil.copyfile(self.store.warehouse, partial)
            # An old storage version, so that 1.x clients such as R and DBeaver can open it.
            with duckdb.connect(partial, config={"storage_compatibility_version": "v1.0.0"}) as database:
                self._publish(database, changed)
                names = [name for (name,) in database.sql("show tables").fetchall()]
                rows = {name: database.table(name).shape[0] for name in names}
                database.execute("checkpoint")
            # A notebook's uncommitted log belongs to the file that is being replaced.
            remove(self.store.warehouse.with_suffix(".duckdb.wal"))
        yield None, Made(digest(inputs), [self.store.warehouse], {"rows": rows, "file": self._fingerprint()})

    def _publish(self, database: "DuckDBPyConnection", changed: set[str]) -> None:
        days = _days_among(changed, self.stations)
        made = [day for day in sorted({*days} & {*self.days_used()}) if self.stations.files(day)]
        for table, mart in MART_TABLES.items():
            _replace_days(database, table, days, [self.stations.path(mart, day) for day in made])
        if days and _has_table(database, "station_history"):
            database.execute("""
                create or replace table stations as
                select distinct on (station_id) * exclude (date) from station_history order by station_id, date desc
            """)
        days = _days_among(changed, self.collocation)
        if COLUMNS in changed:
            database.execute("drop table if exists collocated")
            days = list(self.days_used())
        files = [path for day in sorted({*days} & {*self.days_used()}) for path in self.collocation.files(day)]
        _replace_days(database, "collocated", days, files)
        if any(name.startswith("scores/") for name in changed):
            self._publish_scores(database)
        if "exposure" in changed:
            self._publish_exposure(database)
        self._publish_map_days(database)

    def _publish_scores(self, database: "DuckDBPyConnection") -> None:
        scored = [step for step in self.scores if step.files(None)]
        for table, paths in {
            "cv_predictions": [step.predictions_file for step in scored],
            "cv_scores": [step.headline_file for step in scored],
        }.items():
            database.execute(f"drop table if exists {table}")
            selects = " union all by name ".join(["select ? as pollutant, * from read_parquet(?)"] * len(scored))
            values = [
                value for step, path in zip(scored, paths, strict=True) for value in (step.pollutant, _exact(path))
            ]
            if scored:
                database.execute(f"create table {table} as {selects}", values)

    def _publish_exposure(self, database: "DuckDBPyConnection") -> None:
        database.execute("drop table if exists exposure")
        for path in (step.table_file for step in self.exposure if step.table_file in step.files(None)):
            database.execute("create table exposure as select * exclude (inputs) from read_parquet(?)", [_exact(path)])

    def _publish_map_days(self, database: "DuckDBPyConnection") -> None:
        scores = {step.pollutant: step.facts for step in self.day_scores}
        rows = [
            {
                "pollutant": step.pollutant,
                "date": day,
                **step.facts(day),
                **(scores[step.pollutant](day) if scores else {}),
            }
            for step in self.maps
            for day in self.project.days
            if step.files(day)
        ]
        database.register("map_facts", pd.DataFrame(rows, columns=list(MAP_DAY_COLUMNS)))
        columns = ", ".join(f"{name}::{kind} as {name}" for name, kind in MAP_DAY_COLUMNS.items())
        database.execute(f"create or replace table map_days as select {columns} from map_facts")
        database.unregister("map_facts")

    def _still_published(self) -> dict[str, str | None]:
        """The inputs that the present file holds, unless someone has changed it since."""
        record = self.records.get(None) or Record()
        return (
            record.inputs if self.store.warehouse.exists() and record.facts.get("file") == self._fingerprint() else {}
        )

    def _fingerprint(self) -> str:
        stat = self.store.warehouse.stat()
        return f"{self.version}:{stat.st_size}:{stat.st_mtime_ns}"

    def _parts_required(self, need: Need, parts: Sequence[Part]) -> Sequence[Part]:
        return []

    def _leftovers(self) -> list[Path]:
        return list(self.store.root.glob(".warehouse.*"))


def _days_among(names: set[str], step: Step) -> list[date]:
    return [date.fromisoformat(day) for key, _, day in (name.partition("@") for name in names) if key == step.key]


def _has_table(database: "DuckDBPyConnection", table: str) -> bool:
    return (table,) in database.sql("show tables").fetchall()


def _replace_days(database: "DuckDBPyConnection", table: str, days: Sequence[date], files: Sequence[Path]) -> None:
    rows = "select * from read_parquet(?, union_by_name = true, hive_partitioning = false)"
    exists = _has_table(database, table)
    if exists and days:
        database.execute(f"delete from {table} where date in (select unnest(?))", [days])
    if files:
        statement = f"insert into {table} by name {rows}" if exists else f"create table {table} as {rows}"
        database.execute(statement, [[_exact(path) for path in files]])


def _exact(path: Path) -> str:
    """DuckDB takes every path for a pattern."""
    return glob.escape(str(path))
