"""Column names, whatever their case, spacing or usual alias."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

import pandas as pd

from airq_assets.errors import InputError

Aliases = Mapping[str, Sequence[str]]
"""A column's name, and the other names that it goes by, best first."""

ALIASES: Aliases = {
    "station_id": (
        *("station_code", "site_id", "site_code", "location_id", "monitor_id", "station", "site", "id", "code"),
        *("station_name", "site_name", "location", "monitor"),
    ),
    "latitude": ("lat", "site_latitude", "station_latitude", "latitude_deg", "lat_deg"),
    "longitude": ("lon", "long", "lng", "site_longitude", "station_longitude", "longitude_deg", "lon_deg"),
    "date": ("date_local", "local_date", "sample_date", "day"),
    "time": ("datetime", "timestamp", "datetime_local", "time_local", "local_time"),
}


def plain_name(name: str) -> str:
    """Only the letters and digits, in lower case: `PM2.5`, `pm2_5` and `PM₂.₅` are all `pm25`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def known_columns(header: Sequence[str], aliases: Aliases) -> dict[int, str]:
    """The position of each column that `aliases` knows, and its usual name."""
    plain = [plain_name(name) for name in header]
    found: dict[int, str] = {}
    for name, others in aliases.items():
        present = (plain.index(alias) for alias in map(plain_name, (name, *others)) if alias in plain)
        if (position := next((position for position in present if position not in found), None)) is not None:
            found[position] = name
    return found


def find_column(table: pd.DataFrame, *names: str) -> str | None:
    """The table's own spelling of the first of `names` that it has."""
    for name in names:
        if name in table:
            return name
        for column in table.columns:
            if plain_name(column) == plain_name(name):
                return column
    return None


def require_column(table: pd.DataFrame, *names: str) -> str:
    if (column := find_column(table, *names)) is None:
        present = ", ".join(table.columns[:20])
        raise InputError(f"{table.attrs['path']}: there is no column '{names[0]}'. Its columns are: {present}")
    return column
