"""Regions as groups of stations, which overlap in training and fade into each other on the map."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans, vq
from scipy.spatial import KDTree

MOST_CLUSTERS = 7
STATIONS_PER_CLUSTER = 100
FEWEST_STATIONS = 20
"""A smaller region borrows the nearest others."""
LEAST_MARGIN_KM = 10.0


@dataclass(frozen=True)
class Regions:
    names: tuple[str, ...]
    members: tuple[np.ndarray, ...]
    """The positions of each region's own stations."""
    margin_km: float

    @classmethod
    def fit(cls, xyz_km: np.ndarray, labels: np.ndarray | None) -> Self:
        """Without labels, the stations are clustered."""
        if labels is None:
            count = int(np.clip(len(xyz_km) // STATIONS_PER_CLUSTER, 1, MOST_CLUSTERS))
            labels = np.char.add("cluster ", (1 + vq(xyz_km, kmeans(xyz_km, count, seed=0)[0])[0]).astype(str))
        names = tuple(np.unique(labels).tolist())
        members = tuple(xyz_km[labels == name] for name in names)
        radius = np.median([np.sqrt(own.var(axis=0).sum()) for own in members])
        return cls(names, members, max(float(radius) / 2, LEAST_MARGIN_KM))

    def with_neighbours(self, xyz_km: np.ndarray) -> np.ndarray:
        """Which of these stations each region is trained on: shape (regions, stations)."""
        km = self._km(xyz_km)
        enough = np.sort(km, axis=1)[:, :FEWEST_STATIONS][:, -1:]
        return km <= np.maximum(enough, self.margin_km)

    def weights(self, xyz_km: np.ndarray) -> np.ndarray:
        """Continuous, and adding up to 1: a region fades out as it becomes a margin farther off than the nearest."""
        km = self._km(xyz_km)
        weights = np.maximum(1 - (km - km.min(axis=0)) / self.margin_km, 0) ** 2
        return weights / weights.sum(axis=0)

    def _km(self, xyz_km: np.ndarray) -> np.ndarray:
        return np.array([tree.query(xyz_km)[0] for tree in self._trees])

    @cached_property
    def _trees(self) -> list[KDTree]:
        return [KDTree(own) for own in self.members]
