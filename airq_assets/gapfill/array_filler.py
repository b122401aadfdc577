"""Saving and loading for the methods that learn only a few arrays."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, Self

import numpy as np

from airq_assets.gapfill.filler import Filler, Scene


class ArrayFiller(Filler):
    """A method whose fitted state is a few named arrays: none, if it found nothing to learn from."""

    def __init__(self) -> None:
        self.state: dict[str, Any] = {}

    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        return self

    def save(self, folder: Path) -> None:
        np.savez(folder / "state.npz", **self.state)

    @classmethod
    def load(cls, folder: Path) -> Self:
        filler = cls()
        with np.load(folder / "state.npz") as saved:
            filler.state = dict(saved)
        return filler
