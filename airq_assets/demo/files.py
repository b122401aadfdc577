"""The simulated world as ordinary files and an `airq.toml`, which take the same path as real ones."""

import tomllib
from collections.abc import Iterator
from datetime import timedelta
from importlib.resources import files
from pathlib import Path
from string import Template
from zlib import crc32

import numpy as np
import xarray as xr
from rasterio.io import MemoryFile

from airq_assets.config import Config, config_from
from airq_assets.demo import instruments
from airq_assets.demo.fields import BBOX, FIRST_DAY, GRID
from airq_assets.demo.merra2 import merra2_days
from airq_assets.demo.monitors import DEFAULT_STATIONS, make_readings, make_stations
from airq_assets.demo.world import DEFAULT_DAYS, World
from airq_assets.errors import InputError
from airq_assets.store.atomic import atomic

NOTICE = "simulated by airq demo: not real data"


def write_demo(
    folder: Path, days: int = DEFAULT_DAYS, seed: int = 0, stations: int = DEFAULT_STATIONS, is_hourly: bool = False
) -> Path:
    """Write the inputs and the config, leaving alone each file that is already right. Returns the config's path."""
    config = folder / "airq.toml"
    try:
        if config.exists() and not _is_signed(config.read_bytes()):
            raise InputError(
                f"{config}: not the demo's config, or edited since, so the demo will not replace it. "
                "Use `airq run` on it, or give the demo another folder with --store"
            )
        world = World(seed, days)
        for name, content in _inputs(world, stations, is_hourly):
            _write_if_changed(folder / "inputs" / f"simulated_{name}", content)
        _write_if_changed(config, _signed(_config(days, is_hourly)))
    except OSError as error:
        raise InputError(f"{folder}: cannot write the demo there: {error.strerror}") from None
    return config


def demo_config(folder: Path) -> Config:
    """The config that `write_demo` would write by default, without writing anything."""
    return config_from(tomllib.loads(_config(DEFAULT_DAYS).decode()), folder / "airq.toml")


def _config(days: int, is_hourly: bool = False) -> bytes:
    name = "hourly.toml.template" if is_hourly else "airq.toml.template"
    template = Template(files(__package__).joinpath(name).read_text(encoding="utf-8"))
    return template.substitute(bbox=list(BBOX), start=FIRST_DAY, end=FIRST_DAY + timedelta(days - 1)).encode()


def _signed(config: bytes) -> bytes:
    """The checksum tells an untouched config, of any version of the demo, from one that holds someone's work."""
    return f"# Written by `airq demo` ({crc32(config):08x}).\n".encode() + config


def _is_signed(config: bytes) -> bool:
    return config == _signed(config.partition(b"\n")[2])


def _inputs(world: World, stations: int, is_hourly: bool) -> Iterator[tuple[str, bytes]]:
    readings = make_readings(world, make_stations(world, stations))
    yield "stations.csv", readings.to_csv(index=False, lineterminator="\n").encode()
    yield "elevation.tif", _geotiff(world.land.elevation_m, "m")
    yield "population.tif", _geotiff(world.land.people, "people per cell")
    yield "roads.tif", _geotiff(world.land.road_km, "km per cell")
    for name, dataset in merra2_days(world) if is_hourly else _daily_grids(world).items():
        # The classic format records no time of writing, so equal data gives equal bytes.
        yield f"{name}.nc", bytes(dataset.assign_attrs(source=NOTICE).to_netcdf(engine="scipy"))


def _daily_grids(world: World) -> dict[str, xr.Dataset]:
    return {
        "no2_sharp": instruments.no2_sensor(world, cells=5, noise=0.45),
        "no2_coarse": instruments.no2_sensor(world, cells=instruments.COARSE_CELLS, noise=0.6),
        "aod_morning": instruments.aod_overpass(world, "morning", gain=1.08),
        "aod_afternoon": instruments.aod_overpass(world, "afternoon", gain=0.95),
        "weather": instruments.reanalysis(world),
        "ctm": instruments.transport_model(world),
    }


def _geotiff(values: np.ndarray, units: str) -> bytes:
    with MemoryFile() as memory:
        with memory.open(
            driver="GTiff", width=GRID.width, height=GRID.height, count=1, dtype="float32",
            crs=GRID.crs, transform=GRID.transform, compress="deflate",
        ) as file:  # fmt: skip
            file.write(values.astype("float32"), 1)
            file.set_band_unit(1, units)
            file.update_tags(source=NOTICE)
        return memory.read()


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.exists() or path.read_bytes() != content:
        with atomic(path) as partial:
            partial.write_bytes(content)
