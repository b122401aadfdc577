"""How well each filling method brings back cells that were observed, and then hidden from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from time import perf_counter

import numpy as np
import pandas as pd
from scipy.ndimage import distance_transform_edt

from airq_assets.errors import InputError
from airq_assets.gapfill import DEFAULT_FILLER, FILLERS
from airq_assets.gapfill.days import observed_days, spread_over
from airq_assets.gapfill.filler import Scene, delivered
from airq_assets.gapfill.hiding import AtRandom, UnderClouds
from airq_assets.learning.scores import scores

TRIED_DAYS = 10
SCORED_CELLS_A_DAY = 200_000
COLUMNS = [
    *("method", "scheme", "coverage_before", "coverage_after", "mean_before", "mean_after"),
    *("hidden", "n", "r2", "rmse", "mape", "default_rmse", "rmse_all", "fit_seconds", "seconds", "note"),
]


@dataclass(frozen=True)
class Trial:
    figures: dict[str, float]
    observed: np.ndarray
    predicted: np.ndarray
    """NaN in the holes that the method left."""
    completed: np.ndarray
    """With each hole given the nearest value."""


def compare_fillers(scene: Scene, days: Sequence[date], methods: Sequence[str]) -> pd.DataFrame:
    """A row for each method and scheme: `clouds` (another day's real gaps) and `random` (single cells, as published).

    Cells are hidden on ten days, from fitting too. Coverage and means are of those days, with the cells hidden, over
    the cells ever seen. `r2`, `rmse` and `mape` are over the `n` of the `hidden` cells that the method filled, and
    `default_rmse` is the default's on the same cells. `rmse_all` is over all, with holes given the nearest value.
    `seconds` is for filling one day. A method that lacks its layer has only a `note`.
    """
    seen_days = observed_days(scene.values, days)
    if len(seen_days) < 2:
        raise InputError(f"{scene.variable}: comparing filling methods needs two days with observed cells")
    ever_seen = np.zeros(scene.grid.shape, bool)
    for day in seen_days:
        ever_seen |= ~np.isnan(delivered(scene, day))
    tried = spread_over(seen_days, TRIED_DAYS)
    schemes: dict[str, Scene] = {"clouds": UnderClouds(scene, tried, seen_days), "random": AtRandom(scene, tried)}
    rows = []
    for scheme, hidden in schemes.items():
        default = _try(DEFAULT_FILLER, scene, hidden, days, tried, ever_seen)
        for method in methods:
            row: dict[str, object] = {"method": method, "scheme": scheme}
            filler = FILLERS.load(method)
            try:
                filler.check(scene.others, method)
            except InputError as error:
                rows.append(row | {"note": str(error)})
                continue
            trial = default if method == DEFAULT_FILLER else _try(method, scene, hidden, days, tried, ever_seen)
            rows.append(row | trial.figures | _scores(trial, default) | {"note": ""})
    return pd.DataFrame(rows, columns=COLUMNS)


def _try(
    method: str, scene: Scene, hidden: Scene, days: Sequence[date], tried: Sequence[date], ever_seen: np.ndarray
) -> Trial:
    started = perf_counter()
    filler = FILLERS.load(method)().fit(hidden, days)
    fit_seconds, seconds = perf_counter() - started, 0.0
    counts, totals = np.zeros((2, 2))
    rng, columns = np.random.default_rng(0), []
    for day in tried:
        started = perf_counter()
        after = filler.fill(hidden, day)
        seconds += perf_counter() - started
        truth, before = delivered(scene, day), delivered(hidden, day)
        for stage, values in enumerate((before[ever_seen], after[ever_seen])):
            counts[stage] += np.count_nonzero(~np.isnan(values))
            totals[stage] += np.nansum(values, dtype=float)
        cells = rng.permutation(np.flatnonzero(np.isnan(before) & ~np.isnan(truth)))[:SCORED_CELLS_A_DAY]
        columns.append([values.take(cells) for values in (truth, after, _completed(after))])
    coverages, means = counts / (len(tried) * ever_seen.sum()), totals / np.where(counts > 0, counts, np.nan)
    observed, predicted, completed = np.hstack(columns).astype(float)
    figures = {
        **dict(zip(("coverage_before", "coverage_after"), coverages, strict=True)),
        **dict(zip(("mean_before", "mean_after"), means, strict=True)),
        "fit_seconds": fit_seconds,
        "seconds": seconds / len(tried),
    }
    return Trial(figures, observed, predicted, np.where(np.isnan(completed), means[0], completed))


def _completed(values: np.ndarray) -> np.ndarray:
    holes = np.isnan(values)
    if holes.all() or not holes.any():
        return values
    return values[tuple(distance_transform_edt(holes, return_distances=False, return_indices=True))]


def _scores(trial: Trial, default: Trial) -> dict[str, float]:
    is_filled = ~np.isnan(trial.predicted)
    counts = {"hidden": len(is_filled), "n": is_filled.sum()}
    if not is_filled.any():
        return counts
    observed = trial.observed[is_filled]
    return {
        **counts,
        **scores(observed, trial.predicted[is_filled]).loc[0, ["r2", "rmse", "mape"]],
        "default_rmse": scores(observed, default.completed[is_filled])["rmse"].item(),
        "rmse_all": scores(trial.observed, trial.completed)["rmse"].item(),
    }
