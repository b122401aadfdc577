"""The state of each day's map."""

from collections import defaultdict
from datetime import date

from airq_assets.pipeline.maps import MapStep
from airq_assets.pipeline.step import Step

STATES = ("final", "provisional", "missing", "failed", "out of date")


def days_by_state(maps: MapStep) -> dict[str, list[date]]:
    states: dict[str, list[date]] = defaultdict(list)
    for day in maps.project.days:
        states[_state(maps, day)].append(day)
    return {state: states[state] for state in STATES}


def cause_of_failure(step: Step, day: date) -> str | None:
    """The first failure on the way to this day's output."""
    causes = (cause_of_failure(need.step, day) for need in step.needs if need.step.is_daily)
    record = step.records.get(day)
    return next(filter(None, causes), None) or (record.failure if record else None)


def _state(maps: MapStep, day: date) -> str:
    record = maps.records.get(day)
    if cause_of_failure(maps, day):
        return "failed"
    if record is None or not maps.store.raster(maps.pollutant, day).exists():
        return "missing"
    if not record.is_final:
        return "provisional"
    return "out of date" if _is_stale(maps, day) else "final"


def _is_stale(step: Step, day: date) -> bool:
    """Whether this day's output, or one on the way to it, would be made again."""
    if not step.is_daily:
        return not step.needs and bool(step.stale([None]))
    return bool(step.stale([day])) or any(_is_stale(need.step, day) for need in step.needs)
