"""Fields that hint at what a gap hides, and how far to trust each, learned by hiding cells that were seen.

A guide helps by the way it differs between a gap and its surroundings. So the error of interpolating the day's
anomaly into a gap is regressed on the errors of interpolating each guide into the same gap.
"""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter

from airq_assets.gapfill.days import observed_days, spread_over
from airq_assets.gapfill.filler import Scene, delivered
from airq_assets.gapfill.hiding import UnderClouds
from airq_assets.gapfill.multiscale import Smoother, smoothed, zero_filled
from airq_assets.gapfill.usual import Usual

# The spaces keep these guides' names apart from any layer's.
LAGS = {"1 day away": 1, "2 days away": 2}
DETAIL_CELLS = (0, 1, 3, 9, 27)
DETAILS = tuple(f"detail under {cells} cells" for cells in DETAIL_CELLS[1:])
"""Parts of the usual pattern. A weight of -1 removes one that is only the noise of a short record."""
BOUNDS = {**dict.fromkeys(DETAILS, (-1.0, 0.3)), **dict.fromkeys(LAGS, (0.0, 1.0))}

LAG_NOISE = 64.0
"""Only the broad part of an anomaly lasts until the next day."""
TRIAL_DAYS = 48
FOLDS = 3
PENALTY = 0.2
LEAST_GAIN = 0.01
LEAST_LEVEL_GAIN = 0.1
"""The share of the squared error that another layer must remove to be used. A day has only one level to learn from."""


def details(usual: Usual) -> dict[str, np.ndarray]:
    """In the layer's units."""
    blurred = [gaussian_filter(usual.values, cells) for cells in DETAIL_CELLS]
    return {name: finer - coarser for name, (finer, coarser) in zip(DETAILS, pairwise(blurred), strict=True)}


def nearby_days(scene: Scene, usual: Usual, day: date, lag: int) -> np.ndarray:
    """The broad anomaly of the days so far before and after, pooled. 0 if both are absent."""
    total, counts = np.zeros((2, *scene.grid.shape), "float32")
    for other in (day - timedelta(lag), day + timedelta(lag)):
        if (values := scene.values(other)) is not None:
            total += zero_filled(usual.anomaly(values, other))
            counts += ~np.isnan(values)
    return Smoother(counts, LAG_NOISE)(total / np.maximum(counts, 1))


def other_layer(scene: Scene, usual: Usual, day: date, variable: str) -> np.ndarray:
    """Its anomaly. 0 if it is absent."""
    values = scene.other(variable, day)
    return np.zeros_like(usual.values) if values is None else smoothed(usual.anomaly(values, day))


def learn_weights(
    scene: Scene, days: Sequence[date], others: Mapping[str, Usual]
) -> tuple[dict[str, float], dict[str, float]]:
    """By guide: the weight of its pattern, and that of its level, which is all that sets the level of an empty day.

    They differ: temperature may mark the fronts within a day, and say nothing of one day against another.
    """
    trials = np.array(list(_trials(scene, days, others)))
    if len(trials) < FOLDS:
        return {}, {}
    names, patterns, levels = [*DETAILS, *LAGS, *others], trials[:, 0], trials[:, 1, len(DETAILS) :, len(DETAILS) :]
    return _select(patterns, names, LEAST_GAIN), _select(levels, names[len(DETAILS) :], LEAST_LEVEL_GAIN)


def _select(products: np.ndarray, names: Sequence[str], least_gain: float) -> dict[str, float]:
    """Ridge weights, adding other layers one by one while they help on days that they were not learned from."""
    chosen = [index for index, name in enumerate(names) if name in BOUNDS]
    while options := [index for index in range(len(names)) if index not in chosen]:
        error, best = min((_left_out_error(products, [*chosen, index]), index) for index in options)
        if error >= (1 - least_gain) * _left_out_error(products, chosen):
            break
        chosen.append(best)
    # Days that seem to alternate do so by chance. Their share goes back to the other guides.
    first = _ridge(products.sum(axis=0), chosen)
    chosen = [index for index, weight in zip(chosen, first, strict=True) if names[index] not in LAGS or weight > 0]
    weights = zip((names[index] for index in chosen), _ridge(products.sum(axis=0), chosen), strict=True)
    return {name: float(np.clip(weight, *BOUNDS.get(name, (-np.inf, np.inf)))) for name, weight in weights}


def _trials(scene: Scene, days: Sequence[date], others: Mapping[str, Usual]) -> Iterator[list[np.ndarray]]:
    """For each day put under another's clouds, cross-products of errors and of levels: the guides', then the day's."""
    for fold in range(FOLDS):
        tried = spread_over(days, TRIAL_DAYS)[fold::FOLDS]
        clouded = UnderClouds(scene, tried, days)
        if not (days_left := observed_days(clouded.values, days)):
            continue
        usual = Usual.fit(clouded.values, days_left)
        patterns = [pattern / usual.size for pattern in details(usual).values()]
        for day in tried:
            truth, seen = delivered(scene, day), ~np.isnan(delivered(clouded, day))
            hidden = np.flatnonzero(~seen & ~np.isnan(truth))
            if not len(hidden):
                continue
            fields = [
                *patterns,
                *(nearby_days(scene, usual, day, lag) for lag in LAGS.values()),
                *(other_layer(clouded, others[variable], day, variable) for variable in others),
                zero_filled(usual.anomaly(truth, day)),
            ]
            smoother = Smoother(seen)
            errors = np.array([(field - smoother(field)).take(hidden) for field in fields], float)
            errors *= usual.size.take(hidden) / usual.floor
            levels = np.array([field[~np.isnan(truth)].mean() for field in fields], float)
            yield [errors @ errors.T, np.outer(levels, levels) * np.mean(~np.isnan(truth))]


def _ridge(products: np.ndarray, chosen: list[int]) -> np.ndarray:
    gram = products[..., chosen, :][..., chosen]
    # The second term stops a guide that is 0 but for rounding from getting a weight.
    penalty = (PENALTY * gram + 1e-9 * products[..., -1:, -1:] + 1e-9) * np.eye(len(chosen))
    return np.linalg.solve(gram + penalty, products[..., chosen, -1:])[..., 0]


def _left_out_error(products: np.ndarray, chosen: list[int]) -> float:
    weights = np.zeros(products.shape[:2])
    weights[:, chosen], weights[:, -1] = _ridge(products.sum(axis=0) - products, chosen), -1
    return float(np.einsum("di,dij,dj->", weights, products, weights))
