"""OpenAQ: archive files, the web explorer's export, and replies of API v3. Stamps end their period."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airq_assets.config import standard_offset
from airq_assets.errors import InputError
from airq_assets.sources.stations.formats.plain import stations
from airq_assets.sources.stations.formats.recognition import Glimpse, read_json
from airq_assets.sources.stations.labels import pollutant_named
from airq_assets.sources.stations.parsed import UNKNOWN_PERIOD, minutes_between, parsed
from airq_assets.sources.stations.settings import FileSettings
from airq_assets.sources.stations.units import usual_spelling
from airq_assets.tables import cell_error, parse_numbers, parse_times, read_table
from airq_assets.tables.cells import map_text

_COLUMNS = {
    "station_id": ("location_id",),
    "time": ("datetimeLocal", "datetime"),
    "latitude": ("lat",),
    "longitude": ("lon",),
    "unit": ("units",),
    "parameter": (),
    "value": (),
}
_OPTIONAL = {"sensor": ("sensors_id", "sensor_id"), "isMonitor": (), "isMobile": (), "timezone": ()}


def matches(glimpse: Glimpse) -> bool:
    tables = (("location_id", "parameter", name) for name in ("sensors_id", "sensor_id", "datetimeLocal"))
    return glimpse.has_keys("meta", "results") or any(glimpse.has_columns(*names) for names in tables)


def read(path: Path, settings: FileSettings, pollutants: Sequence[str]) -> pd.DataFrame:
    glimpse = Glimpse(path)
    if glimpse.has_keys("sensors"):
        raise InputError(f"{path}: lists stations, but has no readings. Give it as `sites` (--sites)")
    if glimpse.has_keys("results"):
        return read_json(path, lambda reply: measurements(reply["results"], station_id=path.stem))
    return read_csv(path, pollutants)


def read_csv(path: Path, pollutants: Sequence[str]) -> pd.DataFrame:
    table = read_table(path, list(_COLUMNS), aliases=_COLUMNS | _OPTIONAL, only_known=True, as_categories=True)
    table = table[map_text(table["parameter"], pollutant_named).isin(pollutants)]
    ends = parse_times(table, "time")
    if np.isnan(ends.offset_minutes).any():
        raise cell_error(table, "time", np.isnan(ends.offset_minutes), "has lost the offset that OpenAQ gives it")
    columns = stations(table)
    if "sensor" in table:
        columns["instrument"] = map_text(table["sensor"], str)
    if "isMonitor" in table:
        columns["grade"] = map_text(table["isMonitor"], lambda text: _grade(text.lower() != "false"))
    if "isMobile" in table:
        columns["flag"] = map_text(table["isMobile"], lambda text: "mobile" if text.lower() == "true" else "")
    offsets = ends.offset_minutes
    if "timezone" in table and len(table):
        day = ends.clock[0].item().date()
        zones = map_text(table["timezone"], lambda zone: _standard_minutes(zone, day))
        offsets = np.where(zones.isna(), offsets, zones.astype(float))
    return parsed(
        ends.clock + (offsets - ends.offset_minutes).astype("timedelta64[m]"),
        parse_numbers(table, "value"),
        pollutant=map_text(table["parameter"], pollutant_named),
        unit=map_text(table["unit"], usual_spelling),
        offset_minutes=offsets,
        minutes=UNKNOWN_PERIOD,
        is_end=True,
        is_preliminary=True,
        **columns,
    )


def _standard_minutes(zone: str, day: Any) -> float | None:
    try:
        return standard_offset(zone, day).total_seconds() / 60
    except (KeyError, ValueError, OSError):
        return None


def _grade(is_monitor: bool) -> str:
    return "reference" if is_monitor else "low-cost"


def measurements(results: Sequence[dict[str, Any]], **columns: Any) -> pd.DataFrame:
    """One sensor's `results`. They do not name their station: `columns` does."""
    periods = [result["period"] for result in results]
    stamps = pd.DataFrame(
        [
            (period["datetimeFrom"]["local"], period["datetimeFrom"]["utc"], period["datetimeTo"]["utc"])
            for period in periods
        ],
        columns=["local", "from", "to"],
    )
    stamps.attrs["path"] = "OpenAQ's reply"
    local = parse_times(stamps, "local")
    minutes = minutes_between(parse_times(stamps, "from").clock, parse_times(stamps, "to").clock)
    # A day that OpenAQ averaged from hours says how many it had.
    coverage = [result.get("coverage") or {} for result in results]
    hours = [
        24 * part["observedCount"] // part["expectedCount"] if part.get("expectedCount") else 24 for part in coverage
    ]
    return parsed(
        local.clock,
        [result["value"] for result in results],
        pollutant=[pollutant_named(result["parameter"]["name"]) for result in results],
        unit=[usual_spelling(result["parameter"]["units"]) for result in results],
        flag=["flagged invalid" if (result.get("flagInfo") or {}).get("hasFlags") else "" for result in results],
        offset_minutes=local.offset_minutes,
        minutes=minutes,
        hours=np.where(minutes > 60, np.clip(hours, 1, 24), 0),
        is_preliminary=True,
        **columns,
    )


def sites(locations: Sequence[dict[str, Any]]) -> pd.DataFrame:
    listed = [
        (
            str(place["id"]),
            *map((place["coordinates"] or {}).get, ("latitude", "longitude")),
            _grade(place["isMonitor"]),
        )
        for place in locations
    ]
    table = pd.DataFrame(listed, columns=["station_id", "latitude", "longitude", "grade"])
    return table.astype({"latitude": float, "longitude": float}).set_axis(table["station_id"].to_numpy())
