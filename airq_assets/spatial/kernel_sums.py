"""Weighted sums, over stations, of functions of distance: the form of every kriged field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numba
import numpy as np

from airq_assets.spatial.places import EARTH_RADIUS_KM, Places

TABLE_STEPS = 8192
STEPS_PER_ROOT_KM = (TABLE_STEPS - 2) / np.sqrt(2 * EARTH_RADIUS_KM)
TABLE_KM = (np.arange(TABLE_STEPS) / STEPS_PER_ROOT_KM) ** 2
"""A kernel is given by its values at these distances, so a mixture of many costs no more than one."""

DEGREE = 5
NODES = np.polynomial.chebyshev.chebpts1(DEGREE + 1)
FROM_NODES = np.linalg.inv(np.vander(NODES, increasing=True))
FAR_RADII = 2.0
"""Seen from a box, stations this many of its radii from its centre are smooth enough to be interpolated."""
FEW_STATIONS = 24
FEW_PLACES = 1200
MATRIX_ENTRIES = 250_000


@dataclass(frozen=True)
class KernelSum:
    kernel: np.ndarray
    weights: np.ndarray
    """A row for each field and a column for each station."""


Summation = Callable[[Sequence[KernelSum], np.ndarray, Places], list[np.ndarray]]


def table_position(km: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The step of `TABLE_KM` below each distance, and the share of the way to the next."""
    position = np.sqrt(km) * STEPS_PER_ROOT_KM
    step = np.minimum(position.astype(int), TABLE_STEPS - 2)
    return step, position - step


def kernel_matrices(kernels: Sequence[np.ndarray], first_km: np.ndarray, second_km: np.ndarray) -> np.ndarray:
    """Each kernel between two sets of Earth-centred points: shape (kernels, first, second)."""
    return _look_up(np.stack(kernels), first_km, np.ascontiguousarray(second_km.T))


def sum_exactly(sums: Sequence[KernelSum], xyz_km: np.ndarray, places: Places) -> list[np.ndarray]:
    """For each sum, an array of shape (fields, places)."""
    return _split(sums, _direct(sums, xyz_km, np.arange(len(xyz_km)), places.xyz_km))


def sum_quickly(sums: Sequence[KernelSum], xyz_km: np.ndarray, places: Places) -> list[np.ndarray]:
    """`sum_exactly` for many places that lie close together, to about four digits.

    The places' bounding box is quartered until few stations are near it. The sum over the others is kept at
    Chebyshev nodes and handed down by interpolation.
    """

    def descend(part: Places, stations: np.ndarray, parent: _Box | None, inherited: np.ndarray) -> np.ndarray:
        box = _Box(part.latitude, part.longitude)
        is_far = box.is_far(xyz_km[stations])
        near, at_nodes = stations[~is_far], _direct(sums, xyz_km, stations[is_far], box.nodes.xyz_km)
        if parent is not None:
            at_nodes += parent.interpolate(inherited, box.nodes)
        if len(near) > FEW_STATIONS and len(part) > FEW_PLACES and len(quarters := box.quarters(part)) > 1:
            values = np.hstack([descend(part[rows], near, box, at_nodes) for rows in quarters])
            return values.take(np.argsort(np.concatenate(quarters), kind="stable"), axis=1)
        values = box.interpolate(at_nodes, part)
        if len(near):
            values += _direct(sums, xyz_km, near, part.xyz_km)
        return values

    if len(xyz_km) <= len(NODES) ** 2 or len(places) <= len(NODES) ** 2:
        return sum_exactly(sums, xyz_km, places)
    return _split(sums, descend(places, np.arange(len(xyz_km)), None, np.empty(0)))


class _Box:
    def __init__(self, latitude: np.ndarray, longitude: np.ndarray) -> None:
        low, high = np.array([latitude.min(), longitude.min()]), np.array([latitude.max(), longitude.max()])
        self._middle, self._half = (low + high) / 2, np.maximum((high - low) / 2, 1e-6)
        north, east = self._middle[:, None] + self._half[:, None] * NODES
        self.nodes = Places(np.repeat(north, len(NODES)), np.tile(east, len(NODES)))

    def is_far(self, xyz_km: np.ndarray) -> np.ndarray:
        centre = self.nodes.xyz_km.mean(axis=0)
        radius = np.linalg.norm(self.nodes.xyz_km - centre, axis=1).max()
        return np.linalg.norm(xyz_km - centre, axis=1) > FAR_RADII * radius

    def quarters(self, places: Places) -> list[np.ndarray]:
        quarter = 2 * (places.latitude > self._middle[0]) + (places.longitude > self._middle[1])
        return [np.flatnonzero(quarter == number) for number in np.flatnonzero(np.bincount(quarter))]

    def interpolate(self, at_nodes: np.ndarray, places: Places) -> np.ndarray:
        """From a row of values at the nodes for each field."""
        coefficients = FROM_NODES @ at_nodes.reshape(-1, len(NODES), len(NODES)) @ FROM_NODES.T
        north = (places.latitude - self._middle[0]) / self._half[0]
        east = (places.longitude - self._middle[1]) / self._half[1]
        return _polynomials(coefficients, north, east)


def _direct(sums: Sequence[KernelSum], xyz_km: np.ndarray, stations: np.ndarray, targets: np.ndarray) -> np.ndarray:
    result = np.empty((sum(len(item.weights) for item in sums), len(targets)))
    weights, step = [item.weights[:, stations] for item in sums], MATRIX_ENTRIES // max(len(stations), 1) + 1
    for start in range(0, len(targets), step):
        matrices = kernel_matrices([item.kernel for item in sums], xyz_km[stations], targets[start : start + step])
        for rows, matrix, part in zip(weights, matrices, _split(sums, result), strict=True):
            np.matmul(rows, matrix, out=part[:, start : start + step])
    return result


def _split(sums: Sequence[KernelSum], fields: np.ndarray) -> list[np.ndarray]:
    return np.split(fields, np.cumsum([len(item.weights) for item in sums[:-1]], dtype=int))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _look_up(kernels: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    count = second.shape[1]
    result = np.empty((len(kernels), len(first), count))
    step, beyond = np.empty(count, np.uint32), np.empty(count)
    for row in range(len(first)):
        x, y, z = first[row]
        for column in range(count):
            squared = (second[0, column] - x) ** 2 + (second[1, column] - y) ** 2 + (second[2, column] - z) ** 2
            position = np.sqrt(np.sqrt(squared)) * STEPS_PER_ROOT_KM
            step[column] = min(np.uint32(np.int32(position)), np.uint32(TABLE_STEPS - 2))
            beyond[column] = position - np.floor(position)
        for kernel in range(len(kernels)):
            table, following, values = kernels[kernel], kernels[kernel, 1:], result[kernel, row]
            for column in range(count):
                low = table[step[column]]
                values[column] = low + beyond[column] * (following[step[column]] - low)
    return result


@numba.njit(cache=True, nogil=True, fastmath=True)
def _polynomials(coefficients: np.ndarray, north: np.ndarray, east: np.ndarray) -> np.ndarray:
    """`polyval2d` for each field, without its large temporaries. The loops over powers unroll."""
    result = np.empty((len(coefficients), len(north)))
    for field in range(len(coefficients)):
        of_field, values = coefficients[field], result[field]
        for place in range(len(north)):
            total = 0.0
            for row in range(DEGREE, -1, -1):
                along = 0.0
                for column in range(DEGREE, -1, -1):
                    along = along * east[place] + of_field[row, column]
                total = total * north[place] + along
            values[place] = total
    return result
