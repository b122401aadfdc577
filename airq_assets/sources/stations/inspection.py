"""What airq reads from a station file, for `airq inspect`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from airq_assets.config import POLLUTANTS, Settings, Timezone
from airq_assets.errors import InputError
from airq_assets.sources.stations.clocks import in_utc
from airq_assets.sources.stations.daily_means import build_marts
from airq_assets.sources.stations.loading import load
from airq_assets.sources.stations.readings import write_readings
from airq_assets.sources.stations.settings import FileSettings

COLUMNS = ["station_id", "latitude", "longitude", "date", "pollutant", "value", "hours"]


class _Zone(Settings):
    timezone: Timezone | None


def inspect_stations(
    path: Path, format: str | None = None, timezone: str | None = None, sites: Path | None = None
) -> pd.DataFrame:
    """Daily means, on the standard-time days of `timezone` or else of the feed's own clock.

    `attrs["dropped"]` counts the other readings by reason.
    """
    settings = FileSettings.parse({"path": path, "format": format, "sites": sites}, "airq inspect", Path.cwd())
    _Zone.parse({"timezone": timezone}, "airq inspect", Path.cwd())
    frame = in_utc(load([settings.path], settings, POLLUTANTS), timezone)
    if frame.empty:
        raise InputError(f"{path}: has no NO2 or PM2.5 reading")
    days = np.sort(frame["date"].unique()).astype("datetime64[D]").tolist()
    with TemporaryDirectory(prefix="airq-") as folder:
        readings = Path(folder, "readings.parquet")
        write_readings(
            frame.assign(source=pd.Categorical.from_codes(np.zeros(len(frame), np.int8), ["file"])), readings
        )
        del frame
        marts = ("stations", "station_days", "dropped_readings")
        tables = build_marts([readings], days, timezone or "UTC", marts=marts).tables
    means = tables["station_days"].merge(tables["stations"], on=["station_id", "date"])[COLUMNS]
    means["date"] = means["date"].dt.date
    means.attrs["dropped"] = tables["dropped_readings"].groupby("reason")["readings"].sum().to_dict()
    return means
