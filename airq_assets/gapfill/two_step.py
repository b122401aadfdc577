"""One overpass from another by a mixed model with a daily intercept and slope, then inverse distance."""

from collections.abc import Sequence
from datetime import date
from typing import Self

import numpy as np

from airq_assets.gapfill.filler import Scene, delivered
from airq_assets.gapfill.geostatistical import InverseDistance

FEWEST_CELLS = 10
"""A day with fewer cells seen by both overpasses says too little about its line."""


class TwoStep(InverseDistance):
    """Of several layers with an overpass's role, the one that predicts this layer best is used."""

    uses_other_layers = True
    needs_one_of = ("aod-morning", "aod-afternoon")

    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        partners = [variable for variable, role in scene.others.items() if role in self.needs_one_of]
        models = [model for partner in partners if (model := _mixed_model(scene, days, partner))]
        self.state = min(models, key=lambda model: model["noise"], default={})
        return self

    def fill(self, scene: Scene, day: date) -> np.ndarray:
        values = delivered(scene, day)
        if self.state and (other := scene.other(str(self.state["partner"]), day)) is not None:
            design, target = _shared_cells(values, other)
            line, spread = self.state["line"], self.state["spread"]
            # The best linear unbiased prediction: a day with few shared cells keeps close to the period's line.
            system = spread @ design.T @ design + self.state["noise"] * np.eye(2)
            departure = np.linalg.lstsq(system, spread @ design.T @ (target - design @ line))[0]
            intercept, slope = (line + departure).tolist()
            values = np.where(np.isnan(values), intercept + slope * other, values)
        return self.interpolate(values, scene.grid)


def _mixed_model(scene: Scene, days: Sequence[date], partner: str) -> dict[str, np.ndarray]:
    """Swamy's estimator: the mean and covariance of the days' own lines, and the variance about them."""
    lines, noises = [], []
    for day in days:
        values, other = scene.values(day), scene.other(partner, day)
        if values is not None and other is not None:
            design, target = _shared_cells(values, other)
            if len(target) >= FEWEST_CELLS:
                lines.append(np.linalg.lstsq(design, target)[0])
                noises.append(np.var(target - design @ lines[-1], ddof=2))
    if not lines:
        return {}
    spread = np.cov(lines, rowvar=False, bias=True) if len(lines) > 1 else np.zeros((2, 2))
    return {"partner": np.array(partner), "line": np.mean(lines, axis=0), "spread": spread, "noise": np.mean(noises)}


def _shared_cells(values: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    both = ~np.isnan(values + other)
    return np.column_stack([np.ones(both.sum()), other[both]]), values[both]
