"""Downloaded hours, kept as one file for each whole UTC day so that none is asked for twice."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from airq_assets.errors import FetchError, InputError
from airq_assets.sources.layers.cds.datasets import TOTALS, Dataset
from airq_assets.sources.layers.grids.field import Accumulation, Field
from airq_assets.sources.layers.grids.opening import open_fields
from airq_assets.sources.layers.timing import HOUR
from airq_assets.store.atomic import atomic

SURELY_FINAL = timedelta(days=125)
"""Final ERA5 replaces a month at most three months after it ends."""


@dataclass(frozen=True)
class Hours:
    folder: Path
    dataset: Dataset
    names: Sequence[str]
    where: str

    def path(self, day: date, is_final: bool) -> Path:
        return self.folder / f"{day}{'' if is_final else '.preliminary'}.nc"

    def has(self, day: date, is_final: bool) -> bool:
        return self.path(day, is_final).exists()

    def fields(self, day: date) -> list[tuple[str, Field]]:
        total: Accumulation = "running" if self.dataset.is_land else "hourly"
        found = open_fields(self.path(day, self.has(day, is_final=True)))
        return [(name, replace(field, accumulation=total if name in TOTALS else "none")) for name, field in found]

    def keep(self, download: Path, days: Sequence[date]) -> None:
        """A request that runs past the newest hour succeeds with fewer hours, so only whole days are kept."""
        try:
            found = dict(open_fields(download))
            if absent := [name for name in self.names if name not in found or found[name].times is None]:
                raise InputError(f"it lacks {', '.join(absent)}")
            for day in days:
                self._keep_day({name: found[name] for name in self.names}, day)
        except InputError as error:
            raise FetchError(f"{self.where}: the CDS sent an unusable file: {error}") from None

    def _keep_day(self, fields: dict[str, Field], day: date) -> None:
        import xarray as xr

        hours = np.datetime64(day, "s") + np.arange(24) * HOUR
        arrays, is_final = {}, True
        for name, field in fields.items():
            steps = np.flatnonzero(np.isin(np.asarray(field.times), hours))
            if not np.array_equal(np.asarray(field.times)[steps], hours):
                return
            values = field.read(steps, slice(None), slice(None)).astype(np.float32)
            arrays[name] = ("time", "lat", "lon"), values, {"units": field.units}
            marks = field.is_preliminary
            is_final &= date.today() - day > SURELY_FINAL if marks is None else not marks[steps].any()
        grid = field.layout.grid
        latitude = grid.north - (np.arange(grid.height) + 0.5) * grid.cell_height
        longitude = grid.west + (np.arange(grid.width) + 0.5) * grid.cell_width
        with atomic(self.path(day, is_final)) as partial:
            dataset = xr.Dataset(arrays, {"time": hours, "lat": latitude, "lon": longitude})
            dataset.to_netcdf(
                partial, engine="netcdf4", encoding={name: {"zlib": True, "complevel": 1} for name in arrays}
            )
        if is_final:
            self.path(day, is_final=False).unlink(missing_ok=True)
