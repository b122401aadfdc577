"""What unattended operation costs, on a small synthetic region, through the `airq` command.

python -m benchmarks.operation
"""

import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

from airq_assets_tests.region import Region

LAST_DAY = date(2024, 6, 15)
TRIES = 3
WITHOUT_DAGSTER = """
import sys, time
from pathlib import Path
from airq_assets.defs.launch import ranges
from airq_assets.pipeline.graph import Pipeline, Request
from airq_assets.pipeline.stations import StationDaysStep

in_dbt = 0
for step, parts in Pipeline.open(Path(sys.argv[1]), Path(sys.argv[2])).plan(Request()).items():
    started = time.perf_counter()
    for days in ranges(parts):
        step.update(days)
    in_dbt += isinstance(step, StationDaysStep) * (time.perf_counter() - started)
print(in_dbt)
"""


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


def main(folder: Path) -> None:
    year = region_of(folder, 365)
    whole = timed_run(year)
    started = perf_counter()
    command = [sys.executable, "-c", WITHOUT_DAGSTER, str(year.config), str(folder / "plain")]
    in_dbt = float(subprocess.run(command, capture_output=True, check=True).stdout)
    in_dagster = whole - (perf_counter() - started)
    print(f"A year's backfill: {whole:.0f} s. Per day, Dagster {in_dagster / 365:.3f} s and dbt {in_dbt / 365:.3f} s")
    print(f"A run with nothing to do, for a year: {median(timed_run(year) for _ in range(TRIES)):.1f} s")

    stores = {days: region_of(folder, days) for days in (30, 3653)}
    for region in stores.values():
        timed_run(region)
    month, decade = (add_days(region, days) for days, region in stores.items())
    print(f"Ten years against one month: {decade / month:.2f} times")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
