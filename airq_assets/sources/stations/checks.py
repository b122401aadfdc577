"""Faults in station files that can be found before anything is written."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.sources.stations.file import StationFiles
from airq_assets.sources.stations.selection import is_within
from airq_assets.sources.stations.sites import id_at_two_places
from airq_assets.sources.stations.station_source import StationSource
from airq_assets.spatial.region import MARGIN_KM, surroundings

_MOVED_KM = 1.0
"""Lists of one network round and revise positions by less."""


def check_files(source: StationFiles, days: Sequence[date]) -> None:
    """Having nothing for the days is an error only for a config's sole source. `check_together` covers the rest."""
    _check_positions(source)
    found = source.selection().station_days(days)
    _check_ids(source, found)
    if found.empty and len(source.config.stations) == 1:
        raise InputError(_lack(source, days, source.config.pollutants))


def check_together(sources: Sequence[StationSource], days: Sequence[date]) -> None:
    for source in sources:
        source.check(days)
    files = [source for source in sources if isinstance(source, StationFiles)]
    found = [source.selection().station_days(days) for source in files]
    if len(files) > 1:
        _check_shared_ids(files, found)
    if len(files) == len(sources):
        for pollutant in sources[0].config.pollutants:
            if not any((stations["pollutant"] == pollutant).any() for stations in found):
                raise InputError("; ".join(_lack(source, days, [pollutant]) for source in files))


def _check_positions(source: StationFiles) -> None:
    if source.positions().empty:
        return
    places, settings = source.positions().dropna(), source.settings
    name = f"{source.where}: {settings.sites or settings.path}"
    if places.empty and settings.sites:
        raise InputError(f"{name} places none of the stations, such as '{source.positions()['station_id'].iloc[0]}'")
    if places.empty:
        raise InputError(f"{name} has no coordinates. Add latitude and longitude columns, or list them in `sites`")
    bounds = surroundings(source.config.region)
    latitude, longitude = places["latitude"], places["longitude"]
    inside, if_swapped = is_within(latitude, longitude, bounds).sum(), is_within(longitude, latitude, bounds).sum()
    if if_swapped > 2 * inside and (not inside or if_swapped == len(places)):
        raise InputError(
            f"{name}: latitude and longitude look swapped. {inside} of {len(places)} stations are in the region, "
            f"and {if_swapped} would be with the two exchanged"
        )
    if not inside:
        raise InputError(
            f"{name}: no station is in the region or within {MARGIN_KM:.0f} km of it. They lie at latitude "
            f"{latitude.min():g} to {latitude.max():g}, longitude {longitude.min():g} to {longitude.max():g}"
        )


def _check_ids(source: StationFiles, found: pd.DataFrame) -> None:
    """A station that moves is at two places on one day, but not on day after day."""
    places = found[["station_id", "latitude", "longitude", "date"]].drop_duplicates()
    doubled = places[places.duplicated(["station_id", "date"], keep=False)]
    is_lasting = doubled.groupby("station_id")["date"].transform("nunique") >= min(2, found["date"].nunique())
    if (name := id_at_two_places(doubled[is_lasting], _MOVED_KM, ("date",))) is not None:
        raise InputError(
            f"{source.where}: {source.settings.path}: station '{name}' is at two places on the same days. "
            "Give each station its own id"
        )


def _check_shared_ids(files: Sequence[StationFiles], found: Sequence[pd.DataFrame]) -> None:
    places = pd.concat(
        stations.drop_duplicates("station_id").assign(where=source.where)
        for source, stations in zip(files, found, strict=True)
    )
    # US site numbers name one monitor in every feed, though feeds disagree on its position by kilometres.
    is_national = places["station_id"].str.fullmatch(r"\d{9}")
    name = id_at_two_places(places[~is_national]) or id_at_two_places(places[is_national], 10)
    if name is not None:
        tables = " and ".join(places.loc[places["station_id"] == name, "where"])
        raise InputError(f"{tables} each have a station '{name}', at different places. Set `id_prefix` in one of them")


def _lack(source: StationFiles, days: Sequence[date], pollutants: Sequence[str]) -> str:
    frame = source.selection().frame
    dates = frame["date"][frame["pollutant"].isin(pollutants) & (frame["flag"] == "")]
    lack = f"{source.where}: {source.settings.path} has no {' or '.join(pollutants)} reading"
    if dates.empty:
        return f"{lack} at a station in the region"
    first, last = np.array([dates.min(), dates.max()]).astype("datetime64[D]")
    return f"{lack} in the period {min(days)} to {max(days)}. Its readings run from {first} to {last}"
