"""Figures of what the model's estimates are made of."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from airq_assets.models.recipe import Explanation
from airq_assets.products.report.canvas import COLOURS, INK, UNITS, Picture, add_scale, finish, new_axes, shortened

MOST_PREDICTORS = 12
CONTRIBUTION = f"Contribution ({UNITS})"


def ranking(explanation: Explanation) -> pd.Series:
    """The mean size of the largest contributions, largest first."""
    return explanation.contributions.abs().mean().nlargest(MOST_PREDICTORS)


def importance(explanation: Explanation, is_simulated: bool) -> Picture:
    sizes = ranking(explanation)
    axes = _row_axes(sizes.index, right=0.45)
    axes.bar_label(axes.barh(range(len(sizes)), sizes, 0.65, color=COLOURS[0]), fmt="%.2f", padding=3, size=9)
    axes.set_xlabel(f"Mean absolute contribution ({UNITS})")
    return finish(axes, "SHAP importance", is_simulated)


def beeswarm(explanation: Explanation, is_simulated: bool) -> Picture:
    names = ranking(explanation).index
    rng = np.random.default_rng(0)
    x = explanation.contributions[names].to_numpy().T
    shades = explanation.values[names].rank(pct=True).to_numpy().T
    # Dots spread across their row in proportion to how many lie at that contribution.
    bins = np.digitize(x, np.linspace(x.min(), x.max(), 80))
    crowding = np.array([np.bincount(row)[row] / np.bincount(row).max() for row in bins])
    y = np.arange(len(names))[:, None] + 0.38 * crowding * rng.uniform(-1, 1, x.shape)

    axes = _row_axes(names, right=0.65)
    axes.axvline(0, color=INK, linewidth=0.6)
    is_known = np.isfinite(shades)
    axes.scatter(x[~is_known], y[~is_known], 4, "#b8c0c8", lw=0, rasterized=True)
    dots = axes.scatter(x[is_known], y[is_known], 4, shades[is_known], vmin=0, vmax=1, lw=0, rasterized=True)
    scale = add_scale(axes, dots, "")
    scale.set_ticks([0, 1], labels=["low", "high"])
    scale.set_label("Predictor's value", labelpad=-16)
    axes.set_xlabel(CONTRIBUTION)
    return finish(axes, "SHAP values", is_simulated)


def dependence(explanation: Explanation, name: str, is_simulated: bool) -> Picture:
    axes = new_axes(2.8)
    axes.axhline(0, color=INK, linewidth=0.6)
    x, y = explanation.values[name], explanation.contributions[name]
    axes.plot(x, y, "o", color=COLOURS[0], markersize=3.2, markeredgewidth=0, alpha=0.45, rasterized=True)
    axes.set(xlabel=f"{shortened(name, 36)} (in its own units)", ylabel=CONTRIBUTION)
    return finish(axes, f"Effect of {shortened(name, 32)}", is_simulated)


def _row_axes(names: pd.Index, right: float) -> Axes:
    axes = new_axes(1.2 + 0.25 * max(len(names), 4), left=1.85, right=right)
    axes.set_yticks(range(len(names)), [shortened(name, 28) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return axes
