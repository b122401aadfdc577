"""Thailand's Pollution Control Department: yearly workbooks of daily means, and Air4Thai's replies."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.sources.stations.formats.plain import stations
from airq_assets.sources.stations.formats.recognition import Glimpse, read_json
from airq_assets.sources.stations.formats.wide import stacked
from airq_assets.sources.stations.parsed import joined, parsed
from airq_assets.sources.stations.readings import DAY_MINUTES
from airq_assets.sources.stations.settings import FileSettings
from airq_assets.sources.stations.units import MICROGRAMS
from airq_assets.tables import files, find_column, parse_dates, parse_numbers, parse_times, plain_name, read_table

_UNITS = {"no2": "ppb", "pm25": MICROGRAMS}
_STATION = r"(?i)(?<![a-z0-9])(?:bkp)?\d{2,3}t(?![a-z0-9])"
_NO_VALUE = -1


def matches(glimpse: Glimpse) -> bool:
    headers = (row for row in glimpse.rows if len(row) > 1 and row[0].lower() == "date")
    is_workbook = any(re.match(_STATION, row[1]) for row in headers)
    return is_workbook or glimpse.has_columns("DATETIMEDATA") or glimpse.has_keys("stations", "stationID")


def read(path: Path, settings: FileSettings, pollutants: Sequence[str]) -> pd.DataFrame:
    glimpse = Glimpse(path)
    if glimpse.has_keys("stations"):
        table = read_json(path, lambda reply: _reply_table(path, reply))
        return _hours(table, settings, pollutants, has_running_means=glimpse.has_keys("AQILast"))
    if not glimpse.has_columns("DATETIMEDATA"):
        return _daily_means(path, settings)
    table = read_table(path, ["DATETIMEDATA"], encoding=settings.encoding)
    if "station_id" not in table:
        if not (name := re.search(_STATION, path.stem)):
            raise InputError(f"{path}: names no station. Put its id, such as 44t, in the file's name")
        table["station_id"] = name[0]
    return _hours(table, settings, pollutants, has_running_means=False)


def _reply_table(path: Path, reply: dict[str, Any]) -> pd.DataFrame:
    records = []
    for station in reply["stations"]:
        site = {"station_id": station["stationID"], "latitude": station.get("lat"), "longitude": station.get("long")}
        if last := station.get("AQILast"):
            values = {name: last[name]["value"] for name in ("NO2", "PM25") if name in last}
            records.append({**site, "DATETIMEDATA": f"{last['date']} {last['time']}", **values})
        records += [site | hour for hour in station.get("data", ())]
    table = pd.DataFrame(records, range(1, len(records) + 1))
    table.attrs["path"] = path
    return table


def _hours(
    table: pd.DataFrame, settings: FileSettings, pollutants: Sequence[str], has_running_means: bool
) -> pd.DataFrame:
    stamps = parse_times(table, "DATETIMEDATA", settings.date_order, "`date_order`").clock
    columns = {**stations(table), "offset_minutes": 420, "is_end": settings.stamp != "start", "is_preliminary": True}
    frames = []
    for name in pollutants:
        if column := find_column(table, name):
            values = _without_markers(parse_numbers(table, column))
            flag = "running mean" if has_running_means and name == "pm25" else ""
            frames.append(parsed(stamps, values, pollutant=name, unit=_UNITS[name], flag=flag, **columns))
    return joined(frames)


def _daily_means(path: Path, settings: FileSettings) -> pd.DataFrame:
    table = read_table(path, ["date"], aliases={}, encoding=settings.encoding)
    titles = (plain_name(title) for title in (*files.sheet_names(path)[:1], path.stem))
    if (pollutant := next((name for title in titles for name in _UNITS if name in title), None)) is None:
        raise InputError(f"{path}: neither its first sheet's name nor its own says whether it holds PM2.5 or NO2")
    row, ids, values = stacked(table, [name for name in table.columns if re.match(_STATION, name)])
    days = parse_dates(table, "date", settings.date_order, "`date_order`")[row]
    return parsed(
        days, _without_markers(values), station_id=ids, pollutant=pollutant, unit=_UNITS[pollutant], minutes=DAY_MINUTES
    )


def _without_markers(values: np.ndarray) -> np.ndarray:
    return np.where(values == _NO_VALUE, np.nan, values)


def read_sites(path: Path) -> pd.DataFrame:
    places = pd.DataFrame(stations(read_json(path, lambda reply: _reply_table(path, reply))))
    places = places.astype({"station_id": "str", "latitude": float, "longitude": float})
    return places.set_axis(places["station_id"].to_numpy())
