"""The default filler."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Self

import numpy as np

from airq_assets.gapfill import guides
from airq_assets.gapfill.days import observed_days, spread_over
from airq_assets.gapfill.filler import Filler, Scene, delivered
from airq_assets.gapfill.multiscale import Smoother, interpolated, smoothed, zero_filled
from airq_assets.gapfill.pyramid import restored
from airq_assets.gapfill.usual import PRIOR_DAYS, Usual

USUAL_DAYS = 730
RECORD_DAYS = 120
"""So many days are held at once, on the working grid."""
LAND_NOISE = 1000.0


class Anomaly(Filler):
    """Each cell's usual value, moved by what nearby days and other layers suggest, and then by the day's own cells."""

    reach_days = max(guides.LAGS.values())
    uses_other_layers = True

    def __init__(self) -> None:
        self.usual: Usual | None = None
        self.others: dict[str, Usual] = {}
        self.weights: dict[str, float] = {}

    def fit(self, scene: Scene, days: Sequence[date]) -> Self:
        if not (days := observed_days(scene, days)):
            return self
        usual = Usual.fit(scene.values, spread_over(days, USUAL_DAYS))
        days = spread_over(days, RECORD_DAYS)
        others = {}
        for variable in scene.others:
            if not scene.is_static(variable):
                record = {day: seen for day in days if (seen := guides.working(scene.other(variable, day))) is not None}
                if record:
                    others[variable] = Usual.fit(record.get, list(record))
        record = {day: seen for day in days if (seen := guides.working(scene.values(day))) is not None}
        self.weights = guides.learn_weights(scene, record, others)
        self.others = {variable: other for variable, other in others.items() if variable in self.weights}
        self.usual = _with_land_pattern(_denoised(usual, self.weights), scene, days[0])
        return self

    def fill(self, scene: Scene, day: date) -> np.ndarray:
        values = delivered(scene, day)
        gaps = np.isnan(values)
        if not gaps.any() or (self.usual is None and gaps.all()):
            return values
        usual = self.usual or Usual.fit(scene.values, [day])
        guess = usual.on(day) + usual.size * restored(self._suggested_anomaly(scene, usual, day), values.shape)
        estimate = guess + usual.size * interpolated((values - guess) / usual.size)
        lowest = np.fmin(np.fmin.reduce(values, axis=None), usual.values.min())
        return np.where(gaps, np.maximum(estimate, lowest), values)

    def _suggested_anomaly(self, scene: Scene, usual: Usual, day: date) -> np.ndarray:
        usual = usual.reduced(guides.WORKING_CELLS)
        anomaly = np.zeros_like(usual.values)
        for name, weight in self.weights.items():
            if name in guides.LAGS:
                guide = guides.nearby_days(scene, usual, day, guides.LAGS[name])
            elif name in self.others:
                guide = guides.other_layer(scene, self.others[name], day, name)
            else:
                continue
            if guide is not None:
                anomaly += weight * guide
        return anomaly

    def save(self, folder: Path) -> None:
        usuals = [] if self.usual is None else [self.usual, *self.others.values()]
        for index, usual in enumerate(usuals):
            usual.save(folder / f"usual_{index}.npz")
        (folder / "guides.json").write_text(json.dumps({"weights": self.weights, "others": list(self.others)}))

    @classmethod
    def load(cls, folder: Path) -> Self:
        filler, saved = cls(), json.loads((folder / "guides.json").read_text())
        filler.weights = saved["weights"]
        if (folder / "usual_0.npz").exists():
            filler.usual = Usual.load(folder / "usual_0.npz")
        for index, variable in enumerate(saved["others"], 1):
            filler.others[variable] = Usual.load(folder / f"usual_{index}.npz")
        return filler


def _denoised(usual: Usual, weights: dict[str, float]) -> Usual:
    coarse, shape = usual.reduced(guides.WORKING_CELLS), usual.values.shape
    values = usual.values + weights.get(guides.DETAILS[0], 0) * (usual.values - restored(coarse.values, shape))
    for name, detail in guides.details(coarse).items():
        values += weights.get(name, 0) * restored(detail, shape)
    return replace(usual, values=values)


def _with_land_pattern(usual: Usual, scene: Scene, day: date) -> Usual:
    """Give cells that were seldom or never seen the towns and hills that static layers predict elsewhere."""
    coarse = usual.reduced(guides.WORKING_CELLS)
    layers = (guides.working(scene.other(variable, day)) for variable in scene.others if scene.is_static(variable))
    statics = [np.where(np.isnan(x), smoothed(x), x) for x in (_standardised(x) for x in layers if x is not None)]
    if not statics:
        return usual
    seen, wide = coarse.counts > 0, Smoother(np.minimum(coarse.counts, 1), LAND_NOISE)
    contrasts = np.column_stack([(x - wide(x))[seen] for x in statics]).astype(float)
    target = coarse.values - coarse.values[seen].mean()
    gram = contrasts.T @ contrasts
    slopes = np.linalg.solve(
        gram + (0.05 * np.trace(gram) / len(gram) + 1) * np.eye(len(gram)),
        contrasts.T @ ((target - wide(target)) / coarse.size)[seen],
    )
    pattern = np.tensordot(slopes.astype("float32"), statics, 1)
    missed = restored(pattern - Smoother(coarse.counts)(pattern), usual.values.shape)
    values = usual.values + PRIOR_DAYS / (usual.counts + PRIOR_DAYS) * usual.size * missed
    return replace(usual, values=values.clip(usual.values.min(), usual.values.max()))


def _standardised(values: np.ndarray) -> np.ndarray:
    """With long tails, such as population's, drawn in."""
    return np.arcsinh((values - np.nanmean(values)) / (np.nanstd(values) or 1))
