"""AirNow's hourly, daily and site files. Their values are preliminary."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.sources.stations.formats.plain import stations
from airq_assets.sources.stations.formats.recognition import Glimpse
from airq_assets.sources.stations.parsed import joined, parsed
from airq_assets.sources.stations.readings import DAY_MINUTES
from airq_assets.sources.stations.settings import FileSettings
from airq_assets.sources.stations.units import usual_spelling
from airq_assets.tables import parse_coordinates, parse_dates, parse_numbers, parse_text, parse_times, read_table
from airq_assets.tables.cells import map_text, paired_text

# Names come in several code pages. They are not used, and this one decodes any byte.
_ENCODING = "latin-1"
_HOURLY = ("date", "time", "station_id", "", "offset", "parameter", "unit", "value", "")
_DAILY = ("date", "station_id", "", "parameter", "unit", "value", "hours", "", "", "", "latitude", "longitude", "")
_OBSERVATIONS = {
    "station_id": ("AQSID",),
    "date": ("ValidDate",),
    "time": ("ValidTime",),
    "offset": ("GMTOffset",),
    **dict.fromkeys(("latitude", "longitude", "no2", "no2_unit", "pm25", "pm25_unit"), ()),
}
_FEED = {"instrument": "airnow", "is_preliminary": True}


def _first_record(glimpse: Glimpse) -> list[str]:
    records = (row for row in glimpse.rows if len(row) >= 8 and re.fullmatch(r"\d\d/\d\d/\d\d", row[0]))
    return next((row for row in records if {"PPB", "UG/M3", "PPM"} & {row[4], row[6]}), [])


def matches(glimpse: Glimpse) -> bool:
    return glimpse.has_columns("AQSID", "ValidTime") or bool(_first_record(glimpse))


def read(path: Path, settings: FileSettings, pollutants: Sequence[str]) -> pd.DataFrame:
    glimpse = Glimpse(path)
    if glimpse.has_columns("AQSID"):
        return read_observations(path, pollutants)
    if not (record := _first_record(glimpse)):
        raise InputError(f"{path}: not one of AirNow's HourlyData, HourlyAQObs or daily_data files")
    is_hourly = ":" in record[1]
    header = _HOURLY if is_hourly else _DAILY[: len(record)]
    table = read_table(path, aliases={}, header=header, as_categories=True, encoding=_ENCODING)
    names = {"NO2": "no2", "PM2.5": "pm25"} if is_hourly else {"PM2.5-24hr": "pm25"}
    table = table[table["parameter"].isin(names)]
    if is_hourly:
        periods = _hours(table)
    else:
        # Its `hours` field is the period, and says nothing of how many hours had a value.
        periods = {"start": parse_dates(table, "date", "month-first"), "minutes": DAY_MINUTES}
    return parsed(
        value=parse_numbers(table, "value"),
        pollutant=map_text(table["parameter"], names.get),
        unit=map_text(table["unit"], usual_spelling),
        **stations(table) | periods | _FEED,
    )


def read_observations(path: Path, pollutants: Sequence[str]) -> pd.DataFrame:
    """HourlyAQObs, which has coordinates. Its `_AQI` columns are indices, and are not read."""
    table = read_table(
        path, list(_OBSERVATIONS), aliases=_OBSERVATIONS, only_known=True, as_categories=True, encoding=_ENCODING
    )
    columns = stations(table) | _hours(table) | _FEED
    units = {name: map_text(table[f"{name}_unit"], usual_spelling) for name in pollutants}
    return joined(
        [parsed(value=parse_numbers(table, name), pollutant=name, unit=units[name], **columns) for name in units]
    )


def _hours(table: pd.DataFrame) -> dict[str, Any]:
    """Stamps are UTC. The offset describes the site."""
    utc = parse_times(table.assign(date=paired_text(table["date"], table["time"], " ")), "date", "month-first").clock
    offsets = (60 * np.nan_to_num(parse_numbers(table, "offset"))).round()
    return {"start": utc + offsets.astype("timedelta64[m]"), "offset_minutes": offsets}


def is_site_list(glimpse: Glimpse) -> bool:
    return any(len(row) >= 21 and row[4] in ("Active", "Inactive") for row in glimpse.rows)


def read_sites(path: Path) -> pd.DataFrame:
    header = ["station_id", *[""] * 7, "latitude", "longitude", *[""] * 15]
    table = read_table(path, aliases={}, header=header, encoding=_ENCODING)
    table = table[table["latitude"].str.lower() != "latitude"]
    latitude, longitude = parse_coordinates(table, allow_missing=True)
    ids = parse_text(table, "station_id").to_numpy()
    return pd.DataFrame({"station_id": ids, "latitude": latitude, "longitude": longitude}, ids)
