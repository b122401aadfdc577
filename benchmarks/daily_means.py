"""Time and memory of turning a year of synthetic hourly readings, as one CSV file, into daily means."""

import resource
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.csv

from airq_assets.sources.stations.inspection import inspect_stations

HOURS = np.arange("2023-01-01", "2024-01-01", dtype="datetime64[h]").astype("datetime64[s]")
SCHEMA = pa.schema(
    {"station_id": pa.string(), "latitude": "f8", "longitude": "f8", "time": pa.timestamp("s"), "no2": "f8"}
)


def write_year(path: Path, stations: int) -> None:
    """Whole numbers, as China's network reports them: they repeat, which is the slow case for stuck runs."""
    random = np.random.default_rng(0)
    with pyarrow.csv.CSVWriter(path, SCHEMA) as writer:
        for station in range(stations):
            constants = (f"{station:04d}A", round(random.uniform(20, 50), 4), round(random.uniform(80, 130), 4))
            values = random.gamma(4, 6, len(HOURS)).round()
            writer.write(pa.table([*(pa.repeat(cell, len(HOURS)) for cell in constants), HOURS, values], schema=SCHEMA))


def main(stations: int = 1500) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "stations.csv")
        write_year(path, stations)
        wall, cpu = time.perf_counter(), time.process_time()
        means = inspect_stations(path, timezone="Asia/Shanghai")
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{stations * len(HOURS):,} readings, {len(means):,} means: {wall:.0f} s, {cpu:.0f} CPU s, {peak:.2f} GiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
