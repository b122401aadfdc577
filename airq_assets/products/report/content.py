"""What a report is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from airq_assets.config import POLLUTANT_LABELS
from airq_assets.evaluation.metrics import Metrics
from airq_assets.evaluation.schemes import SCHEMES
from airq_assets.models.recipe import Explanation
from airq_assets.spatial.grid import Raster

FEW_READINGS = 30
"""A smaller group is too noisy to draw or to warn about. The tables still list it."""


@dataclass(frozen=True)
class ReportContent:
    name: str
    pollutant: str | None
    """`no2`, `pm25`, or the name of a table's target."""
    is_simulated: bool
    recipe: str
    predictions: pd.DataFrame
    metrics: Metrics
    model_summary: dict[str, Any]
    explanation: Explanation | None
    mean_map: Raster | None = None
    """Its first band is drawn."""
    dropped: pd.DataFrame | None = None
    """`source, reason, readings`, of this pollutant only."""
    credits: Sequence[str] = ()
    layers: pd.DataFrame | None = None
    """`layer, description, coverage` (0 to 1) and, optionally, `fill`."""

    @property
    def quantity(self) -> str:
        return POLLUTANT_LABELS.get(self.pollutant or "", self.pollutant or "concentration")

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
