"""The one way in which a recipe learns about a place and time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from airq_assets.spatial.places import Places

View = Literal["value", "usual", "observed"]


@dataclass(frozen=True)
class Feature:
    """One way of looking at a variable."""

    variable: str
    view: View = "value"
    """`usual` is a changing variable's long-run mean. `observed` is 1 where it was seen, 0 where it was filled."""
    radius_km: int = 0
    """Above 0, the Gaussian mean of the surroundings."""
    lag_days: int = 0
    is_static: bool = field(default=False, compare=False)
    role: str | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        """Its column in the collocated table, such as `no2_column__usual__20km`."""
        view = "" if self.view == "value" else f"__{self.view}"
        radius = f"__{self.radius_km}km" if self.radius_km else ""
        lag = f"__lag{self.lag_days}" if self.lag_days else ""
        return self.variable + view + radius + lag


class Predictors(ABC):
    """Values of features at places and times. Safe to call from several threads."""

    features: tuple[Feature, ...]
    """What it can supply, each at any lag. Anything else is missing everywhere."""

    @abstractmethod
    def sample(self, feature: Feature, places: Places, times: np.ndarray) -> np.ndarray:
        """float32, NaN where missing.

        `times` are period starts (datetime64, local standard time) and broadcast against the places: shape (n,)
        pairs them and (t, 1) crosses them. A static feature ignores them and gives shape (n,).
        """
