"""From a layer's time steps to the 24 hours of a local day."""

from datetime import datetime

import numpy as np

from airq_assets.config import DAY_HOURS
from airq_assets.sources.layers.timing import HOUR

HALF_HOUR = np.timedelta64(30, "m")


def with_neighbours(stamps: np.ndarray, held: np.ndarray, step: np.timedelta64, is_total: bool) -> np.ndarray:
    """A day's stamps, and those of `held` just outside it, which its first and last hours may overlap."""
    # A day's first total always begins at or before midnight.
    first = stamps[0] if is_total else stamps[0] - step
    return held[(held >= first) & (held <= stamps[-1] + step)]


def local_hours(
    values: np.ndarray, stamps: np.ndarray, step: np.timedelta64, start: datetime, is_total: bool
) -> np.ndarray:
    """The mean or total of each hour from `start`, given a grid for each UTC stamp. Missing values are left out.

    A stamp is an instant or the middle of a mean, and a total's is its end. Steps of up to an hour count by how far
    they overlap the hour, and longer ones are interpolated to its middle.
    """
    step_hours = step / HOUR
    middles = (stamps - np.datetime64(start)) / HOUR - is_total * step_hours / 2
    apart = np.abs(np.arange(DAY_HOURS)[:, None] + 0.5 - middles)
    weights = np.clip(max(step_hours, (step_hours + 1) / 2) - apart, 0, step_hours)
    hours = np.empty((DAY_HOURS, *values.shape[1:]), np.float32)
    for hour, row in zip(hours, weights, strict=True):
        near, shares = values[row > 0], row[row > 0, None, None]
        with np.errstate(invalid="ignore"):
            hour[:] = np.nansum(near * shares, axis=0) / (~np.isnan(near) * shares).sum(axis=0)
    return hours / np.float32(step_hours) if is_total else hours
