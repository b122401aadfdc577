"""What unattended operation costs, on a small synthetic region, through the `airq` command.

python -m benchmarks.operation
"""

from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from airq_assets.defs.names import DAYS_PER_RUN
from airq_assets.pipeline.graph import Pipeline, Request
from airq_assets_tests.region import Region

LAST_DAY = date(2024, 6, 15)
TRIES = 3
"""Three more days are still under the tenth of a month's store that would refit its model."""


def timed_run(region: Region) -> float:
    started = perf_counter()
    region.airq("run").check_returncode()
    return perf_counter() - started


def region_of(folder: Path, days: int) -> Region:
    return Region.create(folder / str(days), days, LAST_DAY - timedelta(days - 1))


def add_days(region: Region, days: int) -> float:
    """A new file for the layer, new rows in the station file, and a later end."""
    seconds = []
    for added in range(1, TRIES + 1):
        end = LAST_DAY + timedelta(added)
        region.add_day(end)
        region.edit_config(f"end = {end - timedelta(1)}", f"end = {end}")
        seconds.append(timed_run(region))
    print(f"Adding a day to {days} days: {median(seconds):.1f} s")
    return median(seconds)


def fill_without_dagster(region: Region, store: Path, days_at_once: int) -> float:
    """Gives the seconds spent in the step that runs dbt."""
    pipeline, in_dbt = Pipeline.open(region.config, store), 0.0
    for step, parts in pipeline.plan(Request()).items():
        started = perf_counter()
        for first in range(0, len(parts), days_at_once):
            step.update(parts[first : first + days_at_once])
        step.tidy()
        in_dbt += (step is pipeline.stations) * (perf_counter() - started)
    return in_dbt


def backfill(folder: Path) -> None:
    year = region_of(folder, 365)
    whole, started = timed_run(year), perf_counter()
    in_dbt = fill_without_dagster(year, folder / "plain", DAYS_PER_RUN)
    in_dagster = whole - (perf_counter() - started)
    print(f"A year's backfill: {whole:.0f} s. Per day, Dagster {in_dagster / 365:.3f} s and dbt {in_dbt / 365:.3f} s")
    print(f"A run with nothing to do, for a year: {median(timed_run(year) for _ in range(TRIES)):.1f} s")


def growth(folder: Path) -> None:
    regions = {days: region_of(folder, days) for days in (30, 3653)}
    for region in regions.values():
        # Through Dagster, a decade would take a quarter of an hour.
        fill_without_dagster(region, region.store, 366)
    month, decade = (add_days(region, days) for days, region in regions.items())
    print(f"Ten years against one month: {decade / month:.2f} times")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        backfill(Path(scratch))
        growth(Path(scratch))
