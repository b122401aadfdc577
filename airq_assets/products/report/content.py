"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date
from typing import Any

import pandas as pd

from airq_assets.config import POLLUTANT_LABELS
from airq_assets.evaluation.metrics import Metrics
from airq_assets.evaluation.schemes import SCHEMES
from airq_assets.models.recipe import Explanation
from airq_assets.spatial.grid import Raster
from airq_assets.spatial.places import Places

FEW_READINGS = 30
"""A smaller group is too noisy to draw or to warn about. The tables still list it."""


@dataclass(frozen=True)
class MeanMaps:
    means: Raster
    """Bands are named by their days. The first is the mean of all, and any others are seasons."""
    monitors: Places


@dataclass(frozen=True)
class FilledLayer:
    name: str
    method: str
    coverage_before: float
    coverage_after: float
    day: date
    example: Raster
    """That day, as stored: the filled values, and then 1 where they were observed."""


@dataclass(frozen=True)
class Hours:
    predictions: pd.DataFrame
    """Held-out hours, with their local `time`."""
    metrics: Metrics


@dataclass(frozen=True)
class Holdings:
    """The part of a report that changes with each new day."""

    name: str
    pollutant: str | None
    """`no2`, `pm25`, or the name of a table's target."""
    is_simulated: bool
    _: KW_ONLY
    mean_maps: MeanMaps | None = None
    dropped: pd.DataFrame | None = None
    """`source, reason, readings`, of this pollutant only."""
    layers: pd.DataFrame | None = None
    """`layer, description, coverage` (0 to 1) and, optionally, `fill`."""

    @property
    def quantity(self) -> str:
        return POLLUTANT_LABELS.get(self.pollutant or "", self.pollutant or "concentration")


@dataclass(frozen=True)
class ReportContent(Holdings):
    recipe: str
    predictions: pd.DataFrame
    metrics: Metrics
    model_summary: dict[str, Any]
    explanation: Explanation | None
    credits: Sequence[str] = ()
    filled_layers: Sequence[FilledLayer] = ()
    gapfill_comparison: pd.DataFrame | None = None
    """The rows of `compare_fillers`, with a `layer` column."""
    gapfill_effect: pd.DataFrame | None = None
    """`layer, method, scheme, rmse, r2` of the model at monitors. The method `none` is no filling."""
    hours: Hours | None = None
    """Of an hourly model, whose `predictions` and `metrics` are of daily means."""

    @property
    def schemes(self) -> list[str]:
        """The user's own folds, or airq's schemes with `site` and `block` first."""
        present = list(self.metrics.headline["scheme"].unique())
        return [name for name in SCHEMES if name in present] or present

    def scores(self, scheme: str) -> pd.Series:
        """The recipe's row of the headline."""
        return self.metrics.headline.set_index(["scheme", "method"]).loc[scheme, self.recipe]

    def breakdown(self, name: str, scheme: str, method: str | None = None) -> pd.DataFrame:
        table = self.metrics.breakdowns[name]
        table = table[table["scheme"] == scheme]
        return table if method is None else table[table["method"] == method]
