"""A first config for any place, with live sources that suit it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from itertools import product

import numpy as np
from tzfpy import get_tz

from airq_assets.sources.layers.suggestions import suggest_layers
from airq_assets.sources.stations.suggestions import suggest_stations
from airq_assets.spatial.grid import Bounds

RESOLUTIONS = (0.01, 0.02, 0.05, 0.1, 0.25)
MOST_CELLS = 4_000_000
"""Keeps a year of maps to a few gigabytes. Users can go finer."""


def starter_config(
    name: str, pollutants: Sequence[str], bounds: Bounds, boundary: str | None, start: date, end: date | None
) -> str:
    extent = (
        _line("boundary", boundary, "Cells outside it have no value.")
        if boundary
        else _line("bbox", list(bounds), "West, south, east, north.")
    )
    tables = [
        "# Paths are relative to this file. Credentials never go here: `airq check` says which are missing.",
        _line("name", name),
        _line("pollutants", list(pollutants)),
        "\n[region]",
        extent,
        _line("resolution", resolution_for(bounds), "Degrees. 0.01 is about 1 km."),
        _line("timezone", timezone_of(bounds), "A day is a day of standard time here."),
        "\n[period]",
        f"start = {start}",
        f"end = {end}" if end else "# Without an `end`, each run maps every day up to yesterday.",
    ]
    for table in suggest_stations(bounds, pollutants, end is None):
        tables += ["\n[[stations]]", *_lines(table)]
    tables += ["\n# Your own monitors:", "# [[stations]]", '# source = "file"', '# path = "stations.csv"']
    for layer, (comment, table) in suggest_layers(bounds, pollutants, end is None).items():
        tables += [f"\n# {comment}", f"[layers.{layer}]", *_lines(table)]
    return "\n".join(tables) + "\n"


def resolution_for(bounds: Bounds) -> float:
    west, south, east, north = bounds
    area = (east - west) * (north - south)
    return next((step for step in RESOLUTIONS if area / step**2 <= MOST_CELLS), RESOLUTIONS[-1])


def timezone_of(bounds: Bounds) -> str:
    """The zone that covers most of the land. Open sea has zones too, which count only where there is no land."""
    west, south, east, north = bounds
    points = product(np.linspace(west, east, 13)[1:-1], np.linspace(south, north, 13)[1:-1])
    zones = Counter(get_tz(float(longitude), float(latitude)) or "Etc/UTC" for longitude, latitude in points)
    return max(zones, key=lambda zone: (not zone.startswith("Etc/"), zones[zone]))


def _lines(table: Mapping[str, object]) -> list[str]:
    return [_line(key, value) for key, value in table.items()]


def _line(key: str, value: object, comment: str = "") -> str:
    # JSON's strings, numbers and lists are TOML's too.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}" + (f"  # {comment}" if comment else "")
