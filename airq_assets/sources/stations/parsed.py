"""Readings as a feed states them: on its own clock, and compact enough to hold years of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from airq_assets.sources.stations.readings import DAY_MINUTES
from airq_assets.sources.stations.units import MICROGRAMS

UNKNOWN_PERIOD = 0

_LABELS = {
    "station_id": "",
    "pollutant": "",
    "type": "unknown",
    "grade": "reference",
    "instrument": "",
    "unit": MICROGRAMS,
    "flag": "",
}
_REPEATED_NUMBERS = ("latitude", "longitude", "offset_minutes")
_PLAIN = {
    "minutes": (np.int16, 60),
    "hours": (np.int8, 0),
    "is_end": (np.bool_, False),
    "is_preliminary": (np.bool_, False),
}


def parsed(start: Any, value: Any, **columns: Any) -> pd.DataFrame:
    """Columns are arrays or constants. Rows without a value are not readings, and are left out.

    Beyond `readings.SCHEMA`: `start` is on a clock `offset_minutes` ahead of UTC (NaN for the region's standard
    time), and is the period's end where `is_end`. `minutes` may be UNKNOWN_PERIOD.
    """
    value = np.asarray(value, float)
    frame: dict[str, Any] = {"start": np.asarray(start, "datetime64[s]"), "value": value}
    for name, default in _LABELS.items():
        frame[name] = _categories(columns.pop(name, default), len(value), "str")
    for name in _REPEATED_NUMBERS:
        frame[name] = _categories(columns.pop(name, np.nan), len(value), "float64")
    for name, (kind, usual) in _PLAIN.items():
        frame[name] = np.full(len(value), np.asarray(columns.pop(name, usual)), kind)
    assert not columns, f"unknown columns {list(columns)}"
    return rows(pd.DataFrame(frame, copy=False), ~np.isnan(value))


def _categories(cells: Any, count: int, kind: str) -> pd.Categorical:
    if np.ndim(cells) == 0:
        return _categories([cells], 1, kind).repeat(count)
    labels = pd.Categorical(cells)
    return pd.Categorical.from_codes(labels.codes, labels.categories.astype(kind), validate=False)


def rows(frame: pd.DataFrame, keep: Any) -> pd.DataFrame:
    """Copies nothing when every row is kept."""
    keep = np.asarray(keep)
    if keep.all():
        return frame
    return pd.DataFrame({name: frame[name].array[keep] for name in frame}, copy=False)


def joined(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) < 2:
        return frames[0] if frames else parsed([], [])
    columns = {name: [frame[name] for frame in frames] for name in frames[0]}
    return pd.DataFrame(
        {
            name: union_categoricals(parts) if parts[0].dtype == "category" else np.concatenate(parts)
            for name, parts in columns.items()
        },
        copy=False,
    )


def relabelled(labels: pd.Series, where: Any, label: str) -> pd.Series:
    return labels.cat.set_categories(labels.cat.categories.union([label])).mask(np.asarray(where), label)


def minutes_between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A day of 23 or 25 hours, or one that ends at 23:59, is a day."""
    minutes = (end - start) / np.timedelta64(1, "m")
    return np.where(np.abs(minutes - DAY_MINUTES) <= 60, DAY_MINUTES, np.clip(minutes, 1, 2 * DAY_MINUTES).round())
