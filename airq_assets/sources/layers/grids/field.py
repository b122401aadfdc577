"""One variable of one file, whatever the format. Its values stay on disk until they are asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from airq_assets.errors import InputError
from airq_assets.spatial.grid import Grid

Accumulation = Literal["none", "hourly", "running"]
"""`hourly` is the total of the hour that ends at the stamp, and `running` the total since 00:00 UTC."""
Reader = Callable[[np.ndarray, slice, slice], np.ndarray]
"""Time steps, rows and columns to an array with those three axes."""

USUAL_FILL_VALUES = (-999, -999.9, -9999, -9999.9, -99999, -999999, -28672, -32767, -32768, 1e15, 1e20)
"""Files often use these without saying so, and none is a plausible measurement."""
LARGEST_VALUE = 1e29
IRREGULARITY = 0.1
"""In cells. It admits rounded coordinates and Gaussian latitudes."""


@dataclass(frozen=True)
class Layout:
    """How a file's rows and columns make a north-up grid."""

    grid: Grid
    rows: np.ndarray
    columns: np.ndarray
    """The file's index for each row or column of the grid, or -1 where it has none."""


@dataclass(frozen=True, eq=False)
class Field:
    path: Path
    units: str
    layout: Layout
    times: np.ndarray | None
    reader: Reader
    """In the file's own order of rows and columns."""
    accumulation: Accumulation = "none"
    is_integer: bool = False
    has_legend: bool = False
    """The file marks its values as class codes."""
    is_extra_level: bool = False
    """Read only if it is asked for by name."""
    is_alias: bool = False
    """The level nearest the ground, under its second name."""
    is_preliminary: np.ndarray | None = None
    """For each time step of ERA5."""

    def read(self, steps: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
        """A window of the grid at some time steps, NaN where missing."""
        down, across = self.layout.rows[rows], self.layout.columns[columns]
        present = across >= 0
        if not present.any():
            return np.full((len(steps), len(down), len(across)), np.nan, np.float32)
        top, left = down.min(), across[present].min()
        try:
            block = self.reader(steps, slice(top, down.max() + 1), slice(left, across.max() + 1))
        except (OSError, RuntimeError) as error:
            raise InputError(f"{self.path}: damaged or cut short ({error})") from None
        block = block[:, ::-1] if down[0] > down[-1] else block
        if not np.array_equal(across, np.arange(left, left + len(across))):
            block = np.where(present, block[:, :, np.where(present, across - left, 0)], np.nan)
        return block


def unpack(stored: np.ndarray, declared: Iterable[float], factor: float = 1, offset: float = 0) -> np.ndarray:
    """Stored numbers as values, with NaN for fill values whether they are declared or not."""
    fills = list(declared)
    # Packing uses the whole range of its type, so there only the declared fill value is one.
    if not (fills and (factor, offset) != (1, 0)):
        fills += USUAL_FILL_VALUES
        if not declared and stored.dtype.kind in "iu" and stored.itemsize > 1:
            fills.append(np.iinfo(stored.dtype).max)
    with np.errstate(over="ignore"):
        values = stored.astype(np.result_type(stored.dtype, np.float32))
        missing = np.isin(values, np.array(fills).astype(values.dtype)) | (np.abs(values) > LARGEST_VALUE)
    values[missing] = np.nan
    return values if (factor, offset) == (1, 0) else values * np.float64(factor) + np.float64(offset)


def lay_out(
    path: Path, crs: str, is_geographic: bool, x: np.ndarray, y: np.ndarray, cell: tuple[float, float]
) -> Layout:
    """From the centres of a file's cells. `cell` is a width and a height, used along an axis of one cell."""
    if is_geographic:
        if np.abs(y).max() > 90.001 or np.abs(x).max() > 360.001:
            raise InputError(f"{path}: its coordinates are not degrees of longitude and latitude. Is its CRS right?")
        if x.max() > 180.001:
            x = (x + 180) % 360 - 180
    west, width, columns = _axis(path, x, cell[0])
    north, height, rows = _axis(path, -y, cell[1])
    if (rows < 0).any() or (np.abs(np.diff(rows)) != 1).any():
        raise InputError(f"{path}: its rows are not evenly spaced. Resample it to a regular grid")
    return Layout(Grid(crs, west, -north, width, height, len(columns), len(rows)), rows, columns)


def _axis(path: Path, centres: np.ndarray, lone_size: float) -> tuple[float, float, np.ndarray]:
    """The low edge, the cell size and the file's index of each cell."""
    distinct = np.unique(centres.round(9))
    size = lone_size
    if len(distinct) > 1:
        gaps = np.diff(distinct)
        size = (distinct[-1] - distinct[0]) / (gaps / np.sort(gaps)[(len(gaps) - 1) // 2]).round().sum()
    position = (centres - distinct[0]) / size
    cells = position.round()
    # One gap is where a file crosses the antimeridian.
    if not np.abs(position - cells).max() <= IRREGULARITY or (np.diff(np.unique(cells)) > 1).sum() > 1:
        raise InputError(f"{path}: its cells are not evenly spaced. Resample it to a regular grid")
    order = np.full(int(cells.max()) + 1, -1)
    order[cells.astype(int)] = np.arange(len(centres))
    return round(float(centres.min() - size / 2), 9), float(f"{size:.10g}"), order
