"""A tiny synthetic region, as files, and ways to run airq on it."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import rasterio
from rasterio.transform import from_origin

from airq_assets.defs.launch import Observer, bring_up_to_date
from airq_assets.pipeline.graph import Pipeline, Request

FIRST_DAY = date(2022, 3, 1)
LATITUDE, LONGITUDE = np.meshgrid(46.475 - 0.05 * np.arange(40), 9.525 + 0.05 * np.arange(50), indexing="ij")
AIRQ = str(Path(sys.executable).with_name("airq"))
CONFIG = """\
name = "synthetic"
pollutants = ["no2"]
simulated = true

[region]
bbox = [10.0, 45.0, 11.5, 46.0]
resolution = 0.02
timezone = "Europe/Rome"

[period]
start = {start}
{end}

[[stations]]
source = "file"
path = "stations.csv"

[layers.column]
source = "file"
path = "column/{{date:%Y%m%d}}.tif"
fill = true

[layers.people]
source = "file"
path = "people.tif"

[evaluation]
schemes = ["site"]
folds = 3
"""


def towns(latitude, longitude):
    centres = [(45.3, 10.3), (45.7, 11.1), (45.2, 11.2)]
    return sum(np.exp(-((latitude - y) ** 2 + (longitude - x) ** 2) / 0.03) for y, x in centres)


def concentration(latitude, longitude, day):
    turn = day.toordinal() * 0.9
    return (12 + 25 * towns(latitude, longitude)) * (1 + 0.3 * np.sin(turn) + 0.15 * np.sin(3 * longitude + turn))


def write_grid(path, values, west=9.5, north=46.5):
    path.parent.mkdir(exist_ok=True)
    with rasterio.open(
        path, "w", driver="GTiff", height=values.shape[0], width=values.shape[1], count=1, dtype="float32",
        crs="EPSG:4326", transform=from_origin(west, north, 0.05, 0.05), nodata=np.nan,
    ) as file:  # fmt: skip
        file.write(values.astype("float32"), 1)


@dataclass
class Region:
    folder: Path

    @classmethod
    def create(cls, folder, days=12, start=FIRST_DAY, is_open=False):
        folder.mkdir(parents=True, exist_ok=True)
        region, period = cls(folder), [start + timedelta(offset) for offset in range(days)]
        region.config.write_text(CONFIG.format(start=start, end="" if is_open else f"end = {period[-1]}"))
        write_grid(folder / "people.tif", 1000 * towns(LATITUDE, LONGITUDE))
        for each in period:
            region.add_day(each)
        return region

    def add_day(self, day):
        rng = np.random.default_rng(0)
        sites = pd.DataFrame({"latitude": rng.uniform(45, 46, 24), "longitude": rng.uniform(10, 11.5, 24)}).round(4)
        sites.insert(0, "station_id", [f"{number:03}" for number in range(24)])
        rng = np.random.default_rng(day.toordinal())
        column = concentration(LATITUDE, LONGITUDE, day) / 5 + rng.normal(0, 0.2, LATITUDE.shape)
        column[np.sin(4 * LONGITUDE + 3 * LATITUDE + day.toordinal()) > 0.4] = np.nan
        write_grid(self.column(day), column)
        values = concentration(sites.latitude, sites.longitude, day) + rng.normal(0, 1.5, len(sites))
        path = self.folder / "stations.csv"
        sites.assign(date=str(day), no2=values.round(1)).to_csv(path, index=False, mode="a", header=not path.exists())

    def copy(self, folder):
        return Region(shutil.copytree(self.folder, folder))

    @property
    def config(self):
        return self.folder / "airq.toml"

    @property
    def store(self):
        return self.folder / "store"

    def column(self, day):
        return self.folder / "column" / f"{day:%Y%m%d}.tif"

    def edit_config(self, old, new):
        text = self.config.read_text()
        assert old in text
        self.config.write_text(text.replace(old, new, 1))

    def edit_readings(self, change):
        path = self.folder / "stations.csv"
        change(pd.read_csv(path, dtype={"station_id": str})).to_csv(path, index=False)

    def pipeline(self):
        return Pipeline.open(self.config)

    def run(self, **request):
        """What was made, by asset, and what went wrong."""
        summary = bring_up_to_date(self.pipeline(), Request(**request), Observer())
        return {step.key: parts for step, parts in summary.made.items()}, summary

    def airq(self, command, *arguments, **environment):
        return airq(command, self.config, *arguments, **environment)

    def maps(self):
        return read_maps(self.store / "rasters" / "no2")

    def tags(self, day):
        with rasterio.open(self.store / "rasters" / "no2" / f"{day}.tif") as file:
            return file.tags()

    def query(self, sql):
        with duckdb.connect(self.store / "warehouse.duckdb", read_only=True) as database:
            return database.sql(sql).fetchall()


def airq(*arguments, cwd=None, **environment):
    command = [AIRQ, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=900)


def read_map(path):
    """All bands, unpacked as any GIS would."""
    with rasterio.open(path) as file:
        scales, offsets = (np.array(values)[:, None, None] for values in (file.scales, file.offsets))
        return (file.read(masked=True) * scales + offsets).filled(np.nan)


def read_maps(folder):
    return {date.fromisoformat(path.stem): read_map(path) for path in sorted(folder.iterdir())}


def assert_same_maps(these, those):
    assert these.keys() == those.keys()
    for day in these:
        np.testing.assert_array_equal(these[day], those[day], err_msg=str(day))


def day(number):
    """Counting from 1."""
    return FIRST_DAY + timedelta(number - 1)
