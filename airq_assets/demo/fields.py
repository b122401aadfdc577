"""Where the simulated world is, and the random fields that it is made of."""

from datetime import date
from functools import cache
from zlib import crc32

import numpy as np
from scipy import fft

from airq_assets.spatial.grid import WGS84, Grid

BBOX = (-24.0, -32.0, -22.0, -30.5)
"""Open sea in the South Atlantic, so that no map can pass for a real place's."""
GRID = Grid(WGS84, west=-24.25, north=-30.25, cell_width=0.01, cell_height=0.01, width=250, height=200)
"""The world reaches a quarter of a degree beyond the mapped region."""
FIRST_DAY = date(2024, 5, 1)
UTC_OFFSET_HOURS = -2
PADDED_SHAPE = (288, 360)
"""Fourier transforms wrap around: the padding keeps opposite edges of the world apart."""


def generator(seed: int, *purpose: object) -> np.random.Generator:
    """Each part of the world draws its own numbers, so that more days or monitors leave the rest as it was."""
    return np.random.default_rng([seed, crc32(" ".join(map(str, purpose)).encode())])


@cache
def wavenumbers() -> tuple[np.ndarray, np.ndarray]:
    """Eastward and northward, in radians per km."""
    east = 2 * np.pi * fft.rfftfreq(PADDED_SHAPE[1], GRID.cell_km[1])
    north = -2 * np.pi * fft.fftfreq(PADDED_SHAPE[0], GRID.cell_km[0])
    return east[None, :].astype("float32"), north[:, None].astype("float32")


def to_spectrum(values: np.ndarray) -> np.ndarray:
    return fft.rfft2(values.astype("float32"), PADDED_SHAPE)


def from_spectrum(spectrum: np.ndarray) -> np.ndarray:
    return fft.irfft2(spectrum, PADDED_SHAPE)[: GRID.height, : GRID.width].astype("float32")


def random_field(rng: np.random.Generator, size_km: float, smoothness: float = 1.0) -> np.ndarray:
    """A Matérn field of mean 0 and variance 1, with patches some `size_km` across."""
    amplitude = _amplitude(size_km, smoothness)
    noise = rng.random((*amplitude.shape, 2), np.float32).view(np.complex64)[..., 0] - (0.5 + 0.5j)
    field = from_spectrum(amplitude * noise)
    return (field - field.mean()) / field.std()


@cache
def _amplitude(size_km: float, smoothness: float) -> np.ndarray:
    east, north = wavenumbers()
    return (1 + (east**2 + north**2) * (size_km / 2) ** 2) ** (-(smoothness + 1) / 2)


def random_cell(rng: np.random.Generator, appeal: np.ndarray) -> tuple[int, int]:
    """Row and column, drawn in proportion to each cell's appeal."""
    return divmod(rng.choice(appeal.size, p=(appeal / appeal.sum()).ravel()), GRID.width)


def km_from(row: float, column: float) -> np.ndarray:
    """Every cell's distance from a point."""
    rows, columns = np.ogrid[: GRID.height, : GRID.width]
    return np.hypot((rows - row) * GRID.cell_km[0], (columns - column) * GRID.cell_km[1])
