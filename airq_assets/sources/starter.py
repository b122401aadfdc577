"""A first config for any place, with live sources that suit it."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import compress, product
from pathlib import Path

import numpy as np
import shapely
from tzfpy import get_tz

from airq_assets.config import Region, Span
from airq_assets.sources.layers.suggestions import suggest_layers
from airq_assets.sources.stations.suggestions import suggest_files, suggest_stations
from airq_assets.spatial.grid import WGS84, Bounds
from airq_assets.spatial.region import read_boundary, region_bounds

RESOLUTIONS = (0.01, 0.02, 0.05, 0.1, 0.25)
MOST_CELLS = 4_000_000
"""Keeps a year of maps to a few gigabytes. Users can go finer."""


def starter_config(name: str, pollutants: Sequence[str], region: Region, period: Span, folder: Path) -> str:
    """Of `region`, only the extent is used. Paths are written relative to `folder`."""
    bounds, timezone = region_bounds(region), timezone_of(region)
    start, end, last = period.start, period.end, min(period.end or date.max, date.today())
    if region.boundary:
        boundary = Path(os.path.relpath(region.boundary, folder)).as_posix()
        extent = _line("boundary", boundary, "Cells outside it have no value.")
    else:
        extent = _line("bbox", list(bounds), "West, south, east, north.")
    tables = [
        "# Paths are relative to this file. Credentials never go here: `airq check` says which are missing.",
        _line("name", name),
        _line("pollutants", list(pollutants)),
        "\n[region]",
        extent,
        _line("resolution", resolution_for(bounds), "Degrees. 0.01 is about 1 km."),
        _line("timezone", timezone, "A day is a day of standard time here."),
        "\n[period]",
        _line("start", start),
        _line("end", end) if end else "# Without an `end`, each run maps every day up to yesterday.",
    ]
    feeds, (about_files, files) = suggest_stations(timezone, pollutants, start, last), suggest_files(timezone)
    for comment, table in feeds or [(f"No live feed has this place and period. {about_files}", files)]:
        tables += [f"\n# {comment}", "[[stations]]", *_lines(table)]
    if feeds:
        tables += [f"\n# {about_files}", *(f"# {line}" for line in ("[[stations]]", *_lines(files)))]
    for layer, (comment, table) in suggest_layers(bounds, pollutants, start, last).items():
        tables += [f"\n# {comment}", f"[layers.{layer}]", *_lines(table)]
    tables += ["\n# Population-weighted means. Add `areas` and `name` to have them by district.", "[exposure]"]
    return "\n".join(tables) + "\n"


def resolution_for(bounds: Bounds) -> float:
    west, south, east, north = bounds
    area = (east - west) * (north - south)
    return next((step for step in RESOLUTIONS if area / step**2 <= MOST_CELLS), RESOLUTIONS[-1])


def timezone_of(region: Region) -> str:
    """The zone that covers most of the land. Open sea has zones too, which count only where there is no land."""
    west, south, east, north = region_bounds(region)
    points = list(product(np.linspace(west, east, 33)[1:-1], np.linspace(south, north, 33)[1:-1]))
    if region.boundary:
        outline = read_boundary(region.boundary, WGS84)
        points = [*compress(points, shapely.contains_xy(outline, points)), outline.representative_point().coords[0]]
    zones = Counter(get_tz(float(longitude), float(latitude)) or "Etc/UTC" for longitude, latitude in points)
    return max(zones, key=lambda zone: (not zone.startswith("Etc/"), zones[zone]))


def _lines(table: Mapping[str, object]) -> list[str]:
    return [_line(key, value) for key, value in table.items()]


def _line(key: str, value: object, comment: str = "") -> str:
    # JSON's strings, numbers and lists are TOML's too.
    written = value if isinstance(value, date) else json.dumps(value, ensure_ascii=False)
    return f"{key} = {written}" + (f"  # {comment}" if comment else "")
