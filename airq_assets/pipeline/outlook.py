"""What a run would need and cost, found out without writing anything."""

from dataclasses import dataclass, field

import pandas as pd

from airq_assets.errors import AirqError
from airq_assets.pipeline.graph import Pipeline
from airq_assets.pipeline.ingest import IngestStep
from airq_assets.sources.stations import check_stations

# Rough costs on 2 cores, from the real regions in docs/speed.md.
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
    stations: dict[str, pd.DataFrame | None] = field(default_factory=dict)
    maps: int = 0
    disk_bytes: float = 0
    seconds: float = 0


def look_ahead(pipeline: Pipeline) -> RunOutlook:
    """Every source is tried, so that one look names every missing account."""
    outlook, days = RunOutlook(), pipeline.project.input_days
    pipeline.store.check()
    for step in pipeline.maps:
        step.validate()
    for source_step in (*pipeline.readings, *pipeline.layers):
        try:
            _try_source(source_step, outlook)
        except AirqError as error:
            outlook.problems.append(error)
    try:
        if all(step.source.where in outlook.download_bytes for step in pipeline.readings):
            check_stations([step.source for step in pipeline.readings], days)
            outlook.stations = {step.source.where: step.source.census(days) for step in pipeline.readings}
    except AirqError as error:
        outlook.problems.append(error)

    outlook.maps = sum(len(step.stale(step.parts())) for step in pipeline.maps)
    cells, downloads = outlook.maps * int(pipeline.maps[0].inside.sum()), sum(outlook.download_bytes.values())
    new_days = len(pipeline.stations.stale(days))
    outlook.disk_bytes = cells * MAP_BYTES_PER_CELL + new_days * INPUT_BYTES_PER_DAY + downloads
    work = cells * SECONDS_PER_CELL + new_days * SECONDS_PER_DAY + downloads / DOWNLOAD_BYTES_PER_SECOND
    outlook.seconds = work and work + SECONDS_TO_START
    return outlook


def _try_source(step: IngestStep, outlook: RunOutlook) -> None:
    source, days = step.source, step.project.input_days
    source.check(days)
    stale = [part or days[0] for part in step.stale(step.parts())]
    size = source.probe(stale or days[-1:])
    outlook.download_bytes[source.where] = size if stale else 0
    if step.is_daily and step.config.period.end is None and source.delay_days >= 1:
        outlook.late[source.where] = source.delay_days
