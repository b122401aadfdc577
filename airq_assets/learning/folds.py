"""Ways to group monitors, and to deal the groups into folds. Labels are integers from 0, without gaps."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

SAME_LOCATION_KM = 0.15
USUAL_BLOCK_KM = 100.0
FEWEST_GROUPS = 3
"""With one group held out, two are left to interpolate between."""


def locations(xyz_km: np.ndarray) -> np.ndarray:
    """One label for monitors that stand together, since either would give away the other's reading."""
    first, second = KDTree(xyz_km).query_pairs(SAME_LOCATION_KM, output_type="ndarray").T
    links = coo_array((np.ones(len(first)), (first, second)), shape=(len(xyz_km), len(xyz_km)))
    return connected_components(links, directed=False)[1]


def deal(groups: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """A fold for each item. Folds get equally many whole groups, so few groups make few folds."""
    names, group = np.unique(groups, return_inverse=True)
    return (rng.permutation(len(names)) % folds)[group]


def blocks(xyz_km: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The square block of each of some distinct locations, on a grid with a random origin.

    Blocks are about 100 km wide. They shrink for a small network, to give each fold three while they still hold
    three locations on average, and grow for a sparse one, until they hold two.
    """
    x, y, z = xyz_km.T
    radius, longitude = np.linalg.norm(xyz_km, axis=1), np.arctan2(y, x)
    north_km = radius * np.arcsin(z / radius)
    # The Earth's radius is one number: rounding must not tell apart the widths of one row of blocks.
    earth_km = radius.mean()
    shift_north, shift_east = rng.random(2)

    def cut(width_km: float) -> np.ndarray:
        row = np.floor(north_km / width_km + shift_north)
        narrowing = np.cos((row + 0.5 - shift_north) * width_km / earth_km)
        column = np.floor(longitude * earth_km * narrowing / width_km + shift_east)
        return np.unique(row + 1j * column, return_inverse=True)[1]

    count = len(xyz_km)
    wanted = np.clip(cut(USUAL_BLOCK_KM).max() + 1, min(3 * folds, count // 3), count // 2)
    for width_km in USUAL_BLOCK_KM * 2 ** np.arange(4, -12, -0.25):
        block = cut(width_km)
        if block.max() + 1 >= max(wanted, FEWEST_GROUPS):
            break
    return block
