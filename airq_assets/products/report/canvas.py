"""The look that all of a report's figures share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure

UNITS = "µg/m³"
INK = "#1d2733"
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
"""Okabe and Ito's, which stay distinct with any colour vision."""
MARKERS = "os^Dvp"
STYLE: dict[Any, Any] = {
    # Text stays text, so that the browser finds a font for any script, and a $ in a name is no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "airq",
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "axes.edgecolor": "#8894a0",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6eaee",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}
WIDTH_INCHES = 4.8
"""Narrow enough for its text to be read on a phone."""


@dataclass(frozen=True)
class Picture:
    title: str
    svg: bytes


@contextmanager
def report_style() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_axes(height: float = 3.5, left: float = 0.7, right: float = 0.15, bottom: float = 0.6) -> Axes:
    """Sizes are in inches. Margins are fixed, because an automatic layout draws each figure twice."""
    figure = Figure((WIDTH_INCHES, height))
    box = left / WIDTH_INCHES, bottom / height, 1 - (left + right) / WIDTH_INCHES, 1 - (bottom + 0.4) / height
    axes = figure.add_axes(box)
    axes.locator_params(nbins=5)
    return axes


def add_scale(axes: Axes, colours: ScalarMappable, label: str, **options: Any) -> Colorbar:
    """A colour bar in a right margin of 0.9 inches."""
    return axes.figure.colorbar(colours, axes.inset_axes((1.03, 0, 0.04, 1)), label=label, **options)


def finish(axes: Axes, title: str, is_simulated: bool) -> Picture:
    figure = axes.figure
    assert isinstance(figure, Figure)
    title += " (simulated)" * is_simulated
    figure.text(0.01, 1 - 0.08 / figure.get_figheight(), title, va="top", size=11, weight="bold")
    svg = BytesIO()
    figure.savefig(svg, format="svg", dpi=200, metadata={"Date": None})
    return Picture(title, svg.getvalue())


def shortened(name: str, length: int = 26) -> str:
    """Keeps both ends, since names of predictors often differ only in one."""
    name = " ".join(name.split())
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"
