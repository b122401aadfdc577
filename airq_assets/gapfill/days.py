"""Choosing days to learn from and to test on."""

from collections.abc import Callable, Sequence
from datetime import date

import numpy as np

Reader = Callable[[date], np.ndarray | None]


def observed_days(read: Reader, days: Sequence[date]) -> list[date]:
    """Those on which at least one cell was seen."""
    return [day for day in days if (values := read(day)) is not None and not np.isnan(values).all()]


def spread_over(days: Sequence[date], most: int) -> list[date]:
    """The middle day of each of so many equal parts of the period."""
    parts = min(most, len(days))
    return [days[(2 * part + 1) * len(days) // (2 * parts)] for part in range(parts)]
