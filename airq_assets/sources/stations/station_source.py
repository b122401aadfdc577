"""What station sources do beyond other sources."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING

from airq_assets.sources.source import Source

if TYPE_CHECKING:
    import pandas as pd


class StationSource(Source["pd.DataFrame"]):
    """`read` gives the readings whose period starts in the local day, in the schema of `readings.SCHEMA`."""

    def census(self, days: Sequence[date]) -> "pd.DataFrame | None":
        """Columns `pollutant, year, stations`, or None where counting needs a large download. Writes nothing."""
        return None
