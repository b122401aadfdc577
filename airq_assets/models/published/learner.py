"""What a published method has to say for itself. All else is done for it."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from airq_assets.models.published.inputs import Inputs


@dataclass(frozen=True)
class Training:
    table: pd.DataFrame
    """A row for each reading, with no missing value."""
    target: np.ndarray
    station: np.ndarray
    """Each row's position in `inputs.stations` and `regions`."""
    inputs: Inputs
    regions: np.ndarray | None

    def __getitem__(self, rows: np.ndarray) -> "Training":
        return Training(self.table[rows], self.target[rows], self.station[rows], self.inputs, self.regions)


class Learner(ABC):
    """A frozen dataclass of arrays and plain values, so that it is saved as data."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> Self: ...

    @abstractmethod
    def predict(self, table: pd.DataFrame) -> np.ndarray: ...

    @abstractmethod
    def summary(self) -> dict[str, object]: ...
