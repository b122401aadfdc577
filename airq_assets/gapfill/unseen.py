"""The usual value of cells that were seldom or never seen, such as those beyond a sensor's view."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from airq_assets.gapfill.multiscale import Smoother, smoothed
from airq_assets.gapfill.pyramid import restored
from airq_assets.gapfill.usual import PRIOR_DAYS, Usual
from airq_assets.gapfill.working import WORKING_CELLS

SURROUNDINGS_NOISE = 1000.0
PENALTY = 0.05


def with_land_pattern(usual: Usual, static_layers: Sequence[np.ndarray]) -> Usual:
    """Give them the towns and hills that the static layers, on the working grid, predict where cells were seen."""
    statics = [_standardised(layer) for layer in static_layers if not np.isnan(layer).all()]
    if not statics:
        return usual
    coarse = usual.reduced(WORKING_CELLS)
    seen, surroundings = coarse.counts > 0, Smoother(np.minimum(coarse.counts, 1), SURROUNDINGS_NOISE)
    contrasts = np.array([(layer - surroundings(layer))[seen] for layer in statics], float)
    centred = coarse.values - coarse.values[seen].mean()
    target = ((centred - surroundings(centred)) / coarse.size)[seen]
    gram = contrasts @ contrasts.T
    slopes = np.linalg.solve(gram + (PENALTY * gram + 1) * np.eye(len(gram)), contrasts @ target)
    pattern = np.tensordot(slopes.astype("float32"), statics, 1)
    missed = restored(pattern - Smoother(coarse.counts)(pattern), usual.values.shape)
    return replace(usual, values=usual.values + PRIOR_DAYS / (usual.counts + PRIOR_DAYS) * usual.size * missed)


def _standardised(values: np.ndarray) -> np.ndarray:
    """Without gaps, and with long tails, such as population's, drawn in."""
    scores = np.arcsinh((values - np.nanmean(values)) / (np.nanstd(values) or 1))
    return np.where(np.isnan(scores), smoothed(scores), scores)
