"""Dates and times as people write them. The order of day and month is proved or given, never guessed."""

import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal

import numpy as np
import pandas as pd

from airq_assets.tables.cells import cell_error, distinct_text

DateOrder = Literal["day-first", "month-first"]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = r"(?P<hour>\d{1,2})(?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?)?\s*(?P<half>[ap]m)?"
_ZONE = r"(?P<utc>z|utc|gmt)?\s*(?:(?P<sign>[+-])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?)?"
_STAMP = re.compile(
    r"(?P<a>\d{1,4}|[a-z]{3,9})[-/. 年]+(?P<b>\d\d?|[a-z]{3,9})[-/., 月]+(?P<c>\d{4}|\d\d?)日?"
    rf"(?:(?:t|,?\s+){_CLOCK}\s*{_ZONE})?"
)
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[t ]?(\d\d?):?(\d\d)?:?(\d\d)?(\D.*)?)?")
_SPREADSHEET_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_BUDDHIST_ERA = 543


@dataclass(frozen=True)
class Times:
    clock: np.ndarray
    """datetime64[s], as written. Hour 24 is the next day's midnight."""
    offset_minutes: np.ndarray
    """The clock less UTC. NaN where no zone is stated."""
    midnights: frozenset[int] = frozenset()
    """How midnight is written: as hour 0, hour 24, both or neither."""


def parse_times(
    table: pd.DataFrame, column: str, order: DateOrder | None = None, order_key: str | None = None
) -> Times:
    """`order_key` is the config key or option that sets `order`, for the message about an ambiguous date."""
    if pd.api.types.is_datetime64_dtype(table[column]) and table[column].notna().all():
        return Times(table[column].to_numpy("datetime64[s]"), np.full(len(table), np.nan, np.float32))
    codes, text = distinct_text(table[column])
    stamps = [_STAMP.fullmatch(_spelt_out(cell.lower())) for cell in text]
    if not all(stamps):
        is_bad = np.array([stamp is None for stamp in stamps])
        raise cell_error(table, column, is_bad[codes], "is not a date. Write it as 2024-01-31 or 2024-01-31 13:00")
    matches = [stamp for stamp in stamps if stamp]
    needs_order = np.array([len(stamp["a"]) <= 2 and stamp["b"].isdigit() for stamp in matches], bool)
    if order is None and needs_order.any():
        order = _proven_order([stamp for stamp, needs in zip(matches, needs_order, strict=True) if needs])
        if order is None:
            setting = f"Set {order_key} to day-first or month-first, or write" if order_key else "Write"
            cause = f"could have the day or the month first. {setting} dates as 2024-01-31"
            raise cell_error(table, column, needs_order[codes], cause)
    clock = np.array([_clock(stamp, order) for stamp in matches], "datetime64[s]")
    if np.isnat(clock).any():
        raise cell_error(table, column, np.isnat(clock)[codes], "is not a date and time that exists")
    at_midnight = (matches[at] for at in np.flatnonzero(clock == clock.astype("datetime64[D]")))
    midnights = frozenset(24 if stamp["hour"] == "24" else 0 for stamp in at_midnight)
    return Times(clock[codes], np.array([_offset(stamp) for stamp in matches], np.float32)[codes], midnights)


def parse_dates(
    table: pd.DataFrame, column: str, order: DateOrder | None = None, order_key: str | None = None
) -> np.ndarray:
    """datetime64[D]: the day as written, never shifted by a zone."""
    return parse_times(table, column, order, order_key).clock.astype("datetime64[D]")


def _spelt_out(cell: str) -> str:
    if _SPREADSHEET_SERIAL.fullmatch(cell):
        # Serials are saved with few decimals, which leaves them some seconds off.
        return str(_SPREADSHEET_EPOCH + timedelta(minutes=round(float(cell.replace(",", ".")) * 1440)))
    if compact := _COMPACT.fullmatch(cell):
        year, month, day, hour, minute, second, zone = compact.groups()
        return f"{year}-{month}-{day} {hour or 0}:{minute or '00'}:{second or '00'}{zone or ''}"
    return cell


def _proven_order(stamps: list[re.Match[str]]) -> DateOrder | None:
    if any(len(stamp["c"]) < 4 for stamp in stamps):
        return None  # 15/01/23 could also begin with its year.
    day_first, month_first = (any(int(stamp[part]) > 12 for stamp in stamps) for part in "ab")
    if day_first == month_first:
        return "day-first" if all(int(stamp["a"]) == int(stamp["b"]) for stamp in stamps) else None
    return "day-first" if day_first else "month-first"


def _clock(stamp: re.Match[str], order: DateOrder | None) -> datetime | None:
    a, b, c = stamp.group("a", "b", "c")
    if a.isdigit() and len(a) > 2:
        year, month, day = a, b, c
    elif a.isalpha() or (b.isdigit() and order == "month-first"):
        month, day, year = a, b, c
    else:
        day, month, year = a, b, c
    hour, minute, second = (int(stamp[part] or 0) for part in ("hour", "minute", "second"))
    if stamp["half"]:
        hour = hour % 12 + 12 * (stamp["half"] == "pm")
    if (hour, minute, second) > (24, 0, 0) or minute > 59 or second > 59:
        return None
    try:
        midnight = datetime(_year(year), int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1, int(day))
    except ValueError:
        return None
    return midnight + timedelta(hours=hour, minutes=minute, seconds=second) if 1900 <= midnight.year < 2200 else None


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) <= 2:
        return year + (2000 if year <= date.today().year % 100 + 1 else 1900)
    return year - _BUDDHIST_ERA if year > 2400 else year


def _offset(stamp: re.Match[str]) -> float:
    if stamp["sign"]:
        return int(f"{stamp['sign']}1") * (60 * int(stamp["zone_hours"]) + int(stamp["zone_minutes"] or 0))
    return 0 if stamp["utc"] else np.nan
