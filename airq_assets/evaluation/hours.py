"""Held-out hours as daily means."""

import pandas as pd

from airq_assets.errors import InputError
from airq_assets.evaluation.metrics import KEYS
from airq_assets.models.day_means import DayBounds, station_day
from airq_assets.models.recipe import Prediction

BANDS = ["predicted", "lower", "upper", "supported"]
DAY_COLUMNS = {f"day_{band}": band for band in BANDS}


def with_days(predicted: pd.DataFrame, readings: pd.DataFrame, bounds: DayBounds) -> pd.DataFrame:
    """Adds each hour's `time` and the bands of its station's day. `predicted` is indexed by position in `readings`."""
    scored = readings.iloc[predicted.index]
    by_day = predicted[BANDS].assign(silent=predicted["distance_km"].isna()).astype(float).groupby(station_day(scored))
    *means, silent = by_day.transform("mean").to_numpy().T
    day = bounds.of_means(Prediction(*means), by_day.transform("size").to_numpy(), silent)
    return predicted.assign(time=scored["time"].to_numpy(), **dict(zip(DAY_COLUMNS, vars(day).values(), strict=True)))


def split_days(predictions: pd.DataFrame, min_hours: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The hours alone, and a row for each station's day that has enough of them, as a daily run would give."""
    keys = [*KEYS, "repeat", "station_id", "date"]
    by_day = predictions.groupby(keys, sort=False)
    first = predictions[by_day.cumcount() == 0]
    means = {name: by_day[name].mean().to_numpy() for name in ("observed", "distance_km")}
    days = first.assign(**means, **{band: first[name] for name, band in DAY_COLUMNS.items()})
    days = days[by_day.size().to_numpy() >= min_hours].drop(columns=["time", *DAY_COLUMNS])
    if days.empty:
        raise InputError(f"period.min_hours: no monitor has {min_hours} valid hours on a day, so no day can be scored")
    return predictions.drop(columns=list(DAY_COLUMNS)), days.reset_index(drop=True)
