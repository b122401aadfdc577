"""Fields that hint at what a gap hides, and how far to trust each, learned by hiding cells that were seen.

A guide helps by the way it differs between a gap and its surroundings. So the error of interpolating the day's
anomaly into a gap is regressed on the errors of interpolating each guide into the same gap.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter

from airq_assets.gapfill.days import spread_over
from airq_assets.gapfill.filler import Scene, delivered
from airq_assets.gapfill.hiding import UnderClouds
from airq_assets.gapfill.multiscale import Smoother, smoothed, zero_filled
from airq_assets.gapfill.pyramid import reduced
from airq_assets.gapfill.usual import Usual

WORKING_CELLS = 250_000
"""Guides are broad, so a larger grid's are worked out on blocks of cells."""
LAGS = {"1 day away": 1, "2 days away": 2}
LAG_NOISE = 64.0
DETAIL_CELLS = (0, 1, 3, 9, 27)
DETAILS = tuple(f"detail under {cells} cells" for cells in DETAIL_CELLS[1:])
"""Parts of the usual pattern. A weight of -1 removes one that is only the noise of a short record."""
TRIAL_DAYS = 48
FOLDS = 3
PENALTIES = (0.03, 0.1, 0.3, 1, 3, 10)
LEAST_GAIN = 0.003


def working(values: np.ndarray | None) -> np.ndarray | None:
    """On the working grid, or None if no cell was seen."""
    return None if values is None or np.isnan(values).all() else reduced(values, WORKING_CELLS)


def details(usual: Usual) -> dict[str, np.ndarray]:
    """In the layer's units."""
    blurred = [gaussian_filter(usual.values, cells) for cells in DETAIL_CELLS]
    return {name: finer - coarser for name, (finer, coarser) in zip(DETAILS, pairwise(blurred), strict=True)}


def nearby_days(scene: Scene, usual: Usual, day: date, lag: int) -> np.ndarray | None:
    """The broad anomaly of the days so far before and after, pooled."""
    anomalies = [
        usual.anomaly(values, other)
        for other in (day - timedelta(lag), day + timedelta(lag))
        if (values := working(scene.values(other))) is not None
    ]
    if not anomalies:
        return None
    counts = np.sum([~np.isnan(anomaly) for anomaly in anomalies], axis=0, dtype="float32")
    return Smoother(counts, LAG_NOISE)(sum(map(zero_filled, anomalies)) / np.maximum(counts, 1))


def other_layer(scene: Scene, usual: Usual, day: date, variable: str) -> np.ndarray | None:
    values = working(scene.other(variable, day))
    return None if values is None else smoothed(usual.anomaly(values, day))


def learn_weights(scene: Scene, record: Mapping[date, np.ndarray], others: Mapping[str, Usual]) -> dict[str, float]:
    """The weight of each guide that helps on days that it was not learned from. `record` is on the working grid."""
    names = [*DETAILS, *LAGS, *others]
    products = np.array(list(_trials(scene, record, others)))
    if len(products) < FOLDS:
        return {}
    return {names[index]: float(weight) for index, weight in _select(products).items()}


def _trials(scene: Scene, record: Mapping[date, np.ndarray], others: Mapping[str, Usual]) -> Iterator[np.ndarray]:
    """For each day put under another's clouds, the cross-products of the guides' errors and, last, the day's own."""
    days = list(record)
    for fold in range(min(FOLDS, len(days))):
        tried = spread_over(days, TRIAL_DAYS)[fold::FOLDS]
        clouded = UnderClouds(scene, tried, days)
        left = {**record, **{day: reduced(delivered(clouded, day), WORKING_CELLS) for day in tried}}
        if all(np.isnan(values).all() for values in left.values()):
            continue
        usual = Usual.fit(left.get, days)
        patterns = [pattern / usual.size for pattern in details(usual).values()]
        for day in tried:
            seen = ~np.isnan(left[day])
            hidden = np.flatnonzero(~seen & ~np.isnan(record[day]))
            if not len(hidden):
                continue
            smoother = Smoother(seen)
            fields = [
                *patterns,
                *(nearby_days(scene, usual, day, lag) for lag in LAGS.values()),
                *(other_layer(clouded, others[variable], day, variable) for variable in others),
                zero_filled(usual.anomaly(record[day], day)),
            ]
            errors = np.array([np.zeros(len(hidden)) if x is None else (x - smoother(x)).take(hidden) for x in fields])
            errors = errors.astype(float) * usual.size.take(hidden)
            yield errors @ errors.T


def _select(products: np.ndarray) -> dict[int, float]:
    """Forward selection for a ridge regression, scored by leaving out one day at a time."""
    total = products.sum(axis=0)
    chosen: list[int] = []
    error = total[-1, -1]
    while True:
        options = [index for index in range(len(total) - 1) if index not in chosen and total[index, index] > 0]
        best = min(((_left_out_error(products, [*chosen, index]), index) for index in options), default=None)
        if best is None or best[0] >= error * (1 - LEAST_GAIN):
            return dict(zip(chosen, _ridge(total, chosen), strict=True))
        error = best[0]
        chosen.append(best[1])


PENALTY = 0.1


def _ridge(products: np.ndarray, chosen: list[int]) -> np.ndarray:
    gram = products[..., chosen, :][..., chosen] * (1 + PENALTY * np.eye(len(chosen)))
    scale = np.sqrt(np.einsum("...ii->...i", gram))[..., None] + 1e-30
    return (np.linalg.pinv(gram / scale / scale.mT) @ (products[..., chosen, -1:] / scale) / scale)[..., 0]


def _left_out_error(products: np.ndarray, chosen: list[int]) -> float:
    weights = np.zeros(products.shape[:2])
    weights[:, chosen], weights[:, -1] = _ridge(products.sum(axis=0) - products, chosen), -1
    return float(np.einsum("di,dij,dj->", weights, products, weights))
