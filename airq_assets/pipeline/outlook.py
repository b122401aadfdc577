"""What a run would need and cost, found out without writing anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from airq_assets.config import DAY_HOURS
from airq_assets.errors import AirqError, FetchError, InputError
from airq_assets.pipeline.graph import Pipeline
from airq_assets.pipeline.ingest import IngestStep
from airq_assets.sources.http import UnreachableError, impatiently
from airq_assets.sources.stations import check_stations

# Rough costs on 2 cores, from real regions.
MAP_BYTES_PER_CELL = 3.5
INPUT_BYTES_PER_DAY = 1e6
SECONDS_PER_CELL = 5e-7
SECONDS_PER_DAY = 1.5
SECONDS_TO_START = 40
DOWNLOAD_BYTES_PER_SECOND = 2e6


@dataclass
class RunOutlook:
    problems: list[AirqError] = field(default_factory=list)
    download_bytes: dict[str, int] = field(default_factory=dict)
    """By the config's table, for the sources that work."""
    late: dict[str, float] = field(default_factory=dict)
    """Days of delay of the sources that yesterday's map will lack."""
    stations: dict[str, pd.DataFrame] = field(default_factory=dict)
    uncounted: dict[str, str] = field(default_factory=dict)
    """Why a source's stations could not be counted."""
    maps: int = 0
    disk_bytes: float = 0
    seconds: float = 0


def look_ahead(pipeline: Pipeline) -> RunOutlook:
    """Every source is tried, so that one look names every missing account."""
    outlook, days = RunOutlook(), pipeline.project.input_days
    pipeline.store.check()
    for step in pipeline.maps:
        step.validate()
    with impatiently():
        ready = [step for step in (*pipeline.readings, *pipeline.layers) if _is_ready(step, outlook)]
        _probe(ready, outlook)
        _count_stations(pipeline, outlook)

    outlook.maps = sum(len(step.stale(step.parts())) for step in pipeline.maps)
    cells, downloads = outlook.maps * int(pipeline.maps[0].inside.sum()), sum(outlook.download_bytes.values())
    cells *= 1 + DAY_HOURS * pipeline.config.period.is_hourly
    new_days = len(pipeline.stations.stale(days))
    outlook.disk_bytes = cells * MAP_BYTES_PER_CELL + new_days * INPUT_BYTES_PER_DAY + downloads
    work = cells * SECONDS_PER_CELL + new_days * SECONDS_PER_DAY + downloads / DOWNLOAD_BYTES_PER_SECOND
    outlook.seconds = work and work + SECONDS_TO_START
    return outlook


def _is_ready(step: IngestStep, outlook: RunOutlook) -> bool:
    """Calls no service."""
    source = step.source
    if step.is_daily and step.config.period.end is None and source.delay_days >= 1:
        outlook.late[source.where] = source.delay_days
    try:
        source.check(step.project.input_days)
    except AirqError as error:
        outlook.problems.append(error)
        return False
    return True


def _probe(steps: Sequence[IngestStep], outlook: RunOutlook) -> None:
    silent: dict[object, str] = {}
    for step in steps:
        source, days = step.source, step.project.input_days
        service = type(source), getattr(source.settings, "url", None)
        if service in silent:
            outlook.problems.append(FetchError(f"{source.where}: not tried, since {silent[service]} got no answer"))
            continue
        try:
            stale = [part or days[0] for part in step.stale(step.parts())]
            size = source.probe(stale or days[-1:])
            outlook.download_bytes[source.where] = size if stale else 0
        except AirqError as error:
            is_named = str(error).startswith(source.where)
            outlook.problems.append(error if is_named else _named(error, source.where))
            if isinstance(error, UnreachableError):
                silent[service] = source.where


def _named(error: AirqError, where: str) -> AirqError:
    return (InputError if isinstance(error, InputError) else FetchError)(f"{where}: {error}")


def _count_stations(pipeline: Pipeline, outlook: RunOutlook) -> None:
    days = pipeline.project.input_days
    sources = [step.source for step in pipeline.readings if step.source.where in outlook.download_bytes]
    for source in sources:
        try:
            outlook.stations[source.where] = source.census(days)
        except AirqError as error:
            # A run does not need the listings that stations are counted in.
            outlook.uncounted[source.where] = str(error)
    try:
        if len(sources) == len(pipeline.readings):
            check_stations(sources, days)
    except AirqError as error:
        outlook.problems.append(error)
