"""Figures of the cross-validated errors."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullLocator, PercentFormatter

from airq_assets.evaluation.groupings import NO_MONITOR
from airq_assets.products.report.canvas import (
    COLOURS,
    INK,
    MARKERS,
    UNITS,
    Picture,
    add_scale,
    finish,
    new_axes,
    shortened,
)
from airq_assets.products.report.content import FEW_READINGS, ReportContent


def density(content: ReportContent, scheme: str) -> Picture:
    table = content.predictions
    rows = table.loc[(table["scheme"] == scheme) & (table["method"] == content.recipe), ["observed", "predicted"]]
    values = rows.to_numpy()
    low = min(values.min(), 0)
    high = max(np.quantile(values, 0.9995) * 1.1, low + 1)
    bins = int(np.clip(np.sqrt(len(values)), 20, 80))
    counts = np.histogram2d(values[:, 1], values[:, 0], bins, [(low, high)] * 2)[0]

    axes = new_axes(4.2, right=0.9)
    norm = LogNorm(1, max(counts.max(), 10))
    image = axes.imshow(counts, "viridis", norm, origin="lower", extent=(low, high, low, high), interpolation="none")
    add_scale(axes, image, "Readings", format="{x:,.0f}").ax.yaxis.set_minor_locator(NullLocator())
    row = content.scores(scheme)
    axes.axline((0, 0), slope=1, color=INK, linewidth=0.8, label="1:1")
    if np.isfinite(row["slope"]):
        label = f"fitted line, slope {row['slope']:.2f}"
        axes.axline((0, row["intercept"]), slope=row["slope"], color=COLOURS[5], lw=1.8, linestyle="--", label=label)
    beyond = len(values) - int(counts.sum())
    axes.legend(loc="upper left", title=f"{beyond:,} beyond the axes" if beyond else None, alignment="left")
    axes.set(xlabel=f"Observed ({UNITS})", ylabel=f"Predicted ({UNITS})", xlim=(low, high), ylim=(low, high))
    return finish(axes, f"Predicted against observed: {shortened(scheme, 18)}", content.is_simulated)


def error_by_distance(content: ReportContent, scheme: str) -> Picture:
    axes = _rmse_by(content, "distance", scheme)
    axes.set_xlabel("Distance to the nearest monitor (km)")
    return finish(axes, f"Error by distance: {shortened(scheme, 18)}", content.is_simulated)


def error_by_month(content: ReportContent, scheme: str) -> Picture:
    axes = _rmse_by(content, "month", scheme)
    axes.set_xlabel("Month")
    return finish(axes, f"Error by month: {shortened(scheme, 18)}", content.is_simulated)


def bias_by_level(content: ReportContent, scheme: str, of: str) -> Picture:
    """`of` is `observed` or `predicted`."""
    axes = new_axes()
    axes.axhline(0, color=INK, linewidth=0.8)
    for number, (method, rows) in enumerate(content.breakdown(f"{of}_tenth", scheme).groupby("method", sort=False)):
        _line(axes, rows[f"mean_{of}"].to_numpy(), rows["bias"].to_numpy(), number, str(method))
    axes.set(xlabel=f"{of.capitalize()}, mean of each tenth ({UNITS})", ylabel=f"Predicted − observed ({UNITS})")
    axes.legend()
    return finish(axes, f"Bias by {of} level: {shortened(scheme, 18)}", content.is_simulated)


def interval_figure(content: ReportContent, column: str) -> Picture:
    """`column` is `coverage` or `interval_width`."""
    axes = new_axes()
    for number, scheme in enumerate(content.schemes):
        rows = content.breakdown("predicted_tenth", scheme, content.recipe)
        _line(axes, rows["mean_predicted"].to_numpy(), rows[column].to_numpy(), number, shortened(scheme))
    axes.set_xlabel(f"Predicted, mean of each tenth ({UNITS})")
    axes.legend()
    if column == "interval_width":
        axes.set(ylabel=f"Upper − lower ({UNITS})", ylim=(0, None))
        return finish(axes, "Width of the 90% interval", content.is_simulated)
    axes.set(ylabel="Readings inside the interval", ylim=(min(axes.get_ylim()[0], 0.7), 1.005))
    axes.axhline(0.9, color=INK, linewidth=0.8)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    return finish(axes, "Coverage of the 90% interval", content.is_simulated)


def _rmse_by(content: ReportContent, breakdown: str, scheme: str) -> Axes:
    axes = new_axes()
    table = content.breakdown(breakdown, scheme)
    if (is_large := table["n"] >= FEW_READINGS).any():
        table = table[is_large]
    for number, (method, rows) in enumerate(table.groupby("method", sort=False)):
        _line(axes, np.arange(len(rows)), rows["rmse"].to_numpy(), number, str(method))
    labels = [name.removesuffix(" km").replace("over ", ">").replace(NO_MONITOR, "none") for name in rows["group"]]
    axes.set_xticks(range(len(labels)), labels, size=8.5)
    axes.set(ylabel=f"RMSE ({UNITS})", ylim=(0, 1.1 * table["rmse"].max() or 1))
    axes.legend(loc="lower right", ncols=3)
    return axes


def _line(axes: Axes, x: np.ndarray, y: np.ndarray, number: int, label: str) -> None:
    style = number % len(COLOURS)
    # The first line is the report's subject, and stays on top.
    width, order = (2, 3) if number == 0 else (1.2, 2)
    axes.plot(x, y, color=COLOURS[style], marker=MARKERS[style], ms=4, lw=width, zorder=order, label=label)
    axes.grid(True, axis="y")
