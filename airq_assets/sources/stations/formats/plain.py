"""Plain tables: a row per station and time, with a column per pollutant or with `pollutant` and `value`."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.sources.stations.formats.averaging import refuse_hours_taken_for_days, with_stated_averaging
from airq_assets.sources.stations.formats.recognition import Glimpse
from airq_assets.sources.stations.labels import grades, pollutant_named, station_types
from airq_assets.sources.stations.parsed import UNKNOWN_PERIOD, joined, minutes_between, parsed
from airq_assets.sources.stations.readings import DAY_MINUTES
from airq_assets.sources.stations.settings import FileSettings
from airq_assets.sources.stations.units import MIXING_RATIOS, known_unit, usual_spelling
from airq_assets.tables import cell_error, find_column, parse_numbers, parse_times, plain_name, read_table
from airq_assets.tables.cells import distinct_text, map_text, paired_text
from airq_assets.tables.names import ALIASES, known_columns, require_column
from airq_assets.tables.numbers import parse_coordinates
from airq_assets.tables.times import Times

_ALIASES = {
    **ALIASES,
    "instrument": ("instrument_id", "poc", "sensor_id"),
    "pollutant": ("parameter", "species", "variable"),
    "value": ("concentration",),
    "unit": ("units",),
}
_UTC_STAMPS = ("time_utc", "datetime_utc", "timestamp_utc", "utc", "utc_time", "time_gmt", "datetime_gmt")
_HOURS = ("hour", "hour_ending", "hr", "hour_of_day")
_STARTS = ("start", "start_time", "time_start", "period_start", "start_date", "date_start", "from", "begin")
_ENDS = ("end", "end_time", "time_end", "period_end", "end_date", "date_end", "to", "datetime_end", "time_ending")
_POLLUTANT_HEADER = re.compile(r"(no_?2|nitrogen.dioxide|pm[ _]?2[._, ]?5)(?![0-9])(.*)", re.DOTALL)
_FILLER_WORDS = re.compile(r"(?<![a-z])(conc|concentration|value|mean|avg|average|daily|hourly|in)(?![a-z])")
_INVALID = "invalid|bad|rejected|calibration|maintenance"


def matches(glimpse: Glimpse) -> bool:
    return any("station_id" in known_columns(row[:100], ALIASES).values() for row in glimpse.rows)


def read(path: Path, settings: FileSettings, pollutants: Sequence[str]) -> pd.DataFrame:
    table = read_table(path, ["station_id"], aliases=_ALIASES, as_categories=True, encoding=settings.encoding)
    frame = _readings(table, settings, pollutants)
    refuse_hours_taken_for_days(frame, path)
    return frame


def _readings(table: pd.DataFrame, settings: FileSettings, pollutants: Sequence[str]) -> pd.DataFrame:
    columns = with_stated_averaging(table, {**stations(table), **_periods(table, settings), "flag": _flags(table)})
    for name, cells in (("type", station_types(table)), ("grade", grades(table))):
        if cells is not None:
            columns[name] = cells
    if "instrument" in table:
        columns["instrument"] = map_text(table["instrument"], str)
    units: Any = map_text(table["unit"], usual_spelling) if "unit" in table else ""
    if "pollutant" in table and "value" in table:
        names = map_text(table["pollutant"], pollutant_named)
        is_wanted = names.isin(pollutants)
        values = np.full(len(table), np.nan)
        values[is_wanted] = parse_numbers(table[is_wanted], "value")
        return parsed(value=values, pollutant=names, unit=units, **columns)
    found = pollutant_columns(table)
    frames = []
    for pollutant in sorted(found.keys() & pollutants):
        column, unit = found[pollutant]
        if own := find_column(table, f"{pollutant}_unit", f"{pollutant}_units"):
            unit = map_text(table[own], usual_spelling)
        elif not unit and "unit" in table:
            # One unit column beside both pollutants: a mixing ratio can only be the gas's.
            is_gas_only = pollutant == "pm25" and len(found) > 1
            unit = units.map(lambda name: "" if name in MIXING_RATIOS else name) if is_gas_only else units
        frames.append(parsed(value=parse_numbers(table, column), pollutant=pollutant, unit=unit, **columns))
    return joined(frames)


def stations(table: pd.DataFrame) -> dict[str, Any]:
    """The columns `station_id`, and `latitude` and `longitude` if the table has them, for `parsed`."""
    ids = map_text(table["station_id"], lambda text: text or None)
    if ids.isna().any():
        raise cell_error(table, "station_id", ids.isna(), "is not an id")
    if "latitude" not in table and "longitude" not in table:
        return {"station_id": ids}
    degrees = parse_coordinates(
        table, require_column(table, "latitude"), require_column(table, "longitude"), allow_missing=True
    )
    return {"station_id": ids, "latitude": pd.Categorical(degrees[0]), "longitude": pd.Categorical(degrees[1])}


def pollutant_columns(table: pd.DataFrame) -> dict[str, tuple[str, Any]]:
    """Each pollutant's column, and the unit that its header states."""
    candidates: dict[str, dict[str, str]] = {}
    for column in table.columns:
        header = _POLLUTANT_HEADER.fullmatch(unicodedata.normalize("NFKC", column).lower())
        if header and (pollutant := pollutant_named(header[1])):
            unit = usual_spelling(_FILLER_WORDS.sub("", header[2]).strip(" _-.,()[]"))
            candidates.setdefault(pollutant, {})[column] = unit
    if not candidates:
        present = ", ".join(table.columns[:20])
        raise InputError(f"{table.attrs['path']}: there is no column 'no2' or 'pm25'. Its columns are: {present}")
    found = {}
    for pollutant, units in candidates.items():
        clear = [column for column, unit in units.items() if not unit or known_unit(unit)] or list(units)
        if len(clear) > 1:
            raise InputError(f"{table.attrs['path']}: {' and '.join(clear)} could each be {pollutant}. Keep only one")
        found[pollutant] = (clear[0], units[clear[0]])
    return found


def _flags(table: pd.DataFrame) -> Any:
    if column := find_column(table, "valid", "is_valid", "validity"):
        invalid = rf"{_INVALID}|false|no?|0|-\d+"
    elif column := find_column(table, "flag", "qc_flag", "status"):
        invalid = _INVALID
    else:
        return ""
    return map_text(table[column], lambda text: "flagged invalid" if re.fullmatch(invalid, text.lower()) else "")


def _periods(table: pd.DataFrame, settings: FileSettings) -> dict[str, Any]:
    def times(column: str, source: pd.DataFrame = table) -> Times:
        return parse_times(source, column, settings.date_order, "`date_order`")

    start, end, utc = (find_column(table, *names) for names in (_STARTS, _ENDS, _UTC_STAMPS))
    hour = find_column(table, *_HOURS) or ("time" if _is_clock_only(table, "time") else None)
    minutes: Any = {"hour": 60, "day": DAY_MINUTES, None: UNKNOWN_PERIOD}[settings.period]
    is_end = settings.stamp == "end"
    if utc and not _is_clock_only(table, utc):
        stamps = _as_utc(times(utc))
    elif "time" in table and hour != "time" and not _is_clock_only(table, "time"):
        stamps = times("time")
    elif "date" in table and (clock := utc or hour):
        stamps = times("date", _with_clock(table, clock))
        stamps = _as_utc(stamps) if utc else stamps
        is_end |= settings.stamp is None and plain_name(clock) == "hourending"
    elif start and end and not _is_clock_only(table, start):
        stamps, is_end = replace(times(start), midnights=frozenset()), False
        ends = times(end)
        jump = np.nan_to_num(ends.offset_minutes - stamps.offset_minutes).astype("timedelta64[m]")
        is_one_date = (ends.clock == stamps.clock) & (ends.clock == ends.clock.astype("datetime64[D]"))
        minutes = np.where(is_one_date, DAY_MINUTES, minutes_between(stamps.clock, ends.clock - jump))
    elif "date" in table and end and not start and _is_clock_only(table, end):
        stamps = times("date", _with_clock(table, end))
        is_end |= settings.stamp is None
    elif "date" in table:
        stamps = times("date", _with_clock(table, start) if start and _is_clock_only(table, start) else table)
        if (stamps.clock == stamps.clock.astype("datetime64[D]")).all() and settings.period != "hour":
            minutes, is_end = DAY_MINUTES, is_end and 24 in stamps.midnights
    else:
        stamps = times(start or end or require_column(table, "time"))
        is_end |= settings.stamp is None and start is None
    if settings.stamp is None and not is_end and 24 in stamps.midnights:
        if 0 in stamps.midnights:
            raise InputError(f"{table.attrs['path']}: has both hour 0 and hour 24. Set `stamp` to start or end")
        # Hour 24 of a date can only end one of its periods.
        is_end = True
    offsets = pd.Categorical(stamps.offset_minutes)
    return {"start": stamps.clock, "offset_minutes": offsets, "minutes": minutes, "is_end": is_end}


def _as_utc(stamps: Times) -> Times:
    return replace(stamps, offset_minutes=np.nan_to_num(stamps.offset_minutes))


def _is_clock_only(table: pd.DataFrame, column: str) -> bool:
    if column not in table:
        return False
    text = distinct_text(table[column].iloc[:100])[1]
    return bool(text.str.fullmatch(r"(?i)\d\d?(:\d\d.*|\s*[ap]m)?").any())


def _with_clock(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A table whose `date` is the date and the time of day together."""
    dates = map_text(table["date"], lambda text: re.sub(r"[ T]\d\d?:\d\d.*", "", text))
    return table[[]].assign(date=paired_text(dates, map_text(table[column], lambda text: text or "(no time)"), " "))
