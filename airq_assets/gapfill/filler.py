"""What every filling method does, and what it may see."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

from airq_assets.errors import InputError

if TYPE_CHECKING:
    import numpy as np

    from airq_assets.spatial.grid import Grid


class Scene(Protocol):
    """One band with gaps, and the other layers on its grid. Never station values.

    Arrays are float32 with NaN where missing. Fillers do not write to them, so a scene may cache them.
    """

    @property
    def grid(self) -> Grid: ...

    @property
    def variable(self) -> str: ...

    @property
    def others(self) -> Mapping[str, str | None]:
        """Every other variable, of this layer or another, and its role."""

    def values(self, day: date) -> np.ndarray | None:
        """The band being filled, or None if the day is absent."""

    def is_static(self, variable: str) -> bool: ...

    def other(self, variable: str, day: date) -> np.ndarray | None:
        """Another variable, unfilled and resampled to `grid`, or None if the day is absent."""


class Filler(ABC):
    """A filling method. It takes no arguments: what it needs to know, it learns in `fit`."""

    reach_days: ClassVar[int] = 0
    """How many days either side `fill` reads, at most 2."""
    uses_other_layers: ClassVar[bool] = False
    needs_one_of: ClassVar[tuple[str, ...]] = ()
    """Roles, of which another layer must have one."""

    @classmethod
    def check(cls, roles: Mapping[str, str | None], where: str) -> None:
        """Raise InputError unless the other layers, given by name with their roles, have what this method needs."""
        if cls.needs_one_of and not set(cls.needs_one_of) & set(roles.values()):
            needed = " or ".join(f'role = "{role}"' for role in cls.needs_one_of)
            raise InputError(f"{where}: this filling method needs another layer with {needed}, and there is none")

    @abstractmethod
    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        """Learn from these days, some of which may be absent. Memory does not grow with their number."""

    @abstractmethod
    def fill(self, scene: Scene, day: date) -> np.ndarray:
        """A day that the layer was delivered for, with observed cells untouched. NaN where the method has no answer."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the fitted state into an existing folder, as data and never as a pickle."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path) -> Self: ...


def delivered(scene: Scene, day: date) -> np.ndarray:
    """The band on a day that is known to be present."""
    values = scene.values(day)
    if values is None:
        raise ValueError(f"{scene.variable} is absent on {day}: a day without a delivery is never filled")
    return values
