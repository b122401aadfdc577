"""Rows to estimate, as chosen cells of a matrix of times by places."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.spatial.kernel_sums import Summation, sum_exactly, sum_quickly
from airq_assets.spatial.places import Places

CELLS_AT_ONCE = 1_000_000
DAY = np.timedelta64(1, "D")


@dataclass(frozen=True)
class Rows:
    times: np.ndarray
    places: Places
    cells: tuple[np.ndarray, np.ndarray] | None
    """Each row's time and place, as positions in the matrix. None for the whole of it."""
    summation: Summation = sum_exactly

    @classmethod
    def crossed(cls, times: np.ndarray, places: Places) -> Self:
        """Every time at every cell of a tile."""
        return cls(times.astype("datetime64[s]"), places, None, sum_quickly)

    @classmethod
    def paired(cls, times: np.ndarray, places: Places) -> Iterator[tuple[np.ndarray, Self]]:
        """Each place at its own time, in batches, each with the positions that it stands for."""
        keys = pd.DataFrame({"latitude": places.latitude, "longitude": places.longitude, "id": places.station_id})
        place = keys.groupby(list(keys), dropna=False).ngroup().to_numpy()
        batch = pd.factorize(times, sort=True)[0] // max(CELLS_AT_ONCE // (place.max(initial=0) + 1), 1)
        for positions in pd.Series(batch).groupby(batch).indices.values():
            distinct, time = np.unique(times[positions].astype("datetime64[s]"), return_inverse=True)
            _, first, column = np.unique(place[positions], return_index=True, return_inverse=True)
            yield positions, cls(distinct, places[positions[first]], (time, column))

    def __len__(self) -> int:
        return len(self.times) * len(self.places) if self.cells is None else len(self.cells[0])

    def day_before(self) -> Self:
        return replace(self, times=self.times - DAY)

    def pick(self, field: np.ndarray) -> np.ndarray:
        """From shape (places,), (times, 1) or (times, places)."""
        matrix = np.broadcast_to(field, (len(self.times), len(self.places)))
        return matrix.ravel() if self.cells is None else matrix[self.cells]
