"""Universal kriging of one day's weather, with a trend in elevation."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from airq_assets.spatial.places import Places

RANGES_KM = (50, 200, 800)
NUGGETS = (0.02, 0.3)
FEWEST_STATIONS = 3
FEWEST_FOR_A_TREND = 6
LEAST_RELIEF_KM = 0.02
"""Standard deviation of the stations' heights. A trend fitted on less is noise, which mountains would magnify."""
PAIRS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Surface:
    stations_km: np.ndarray
    range_km: float
    weights: np.ndarray
    level: float
    per_km_of_height: float

    @classmethod
    def fit(cls, stations: Places, height_km: np.ndarray, values: np.ndarray) -> "Surface":
        """With the exponential covariance that best predicts each station from the others."""
        count, distance = len(values), cdist(stations.xyz_km, stations.xyz_km)
        has_trend = count >= FEWEST_FOR_A_TREND and height_km.std() >= LEAST_RELIEF_KM
        drift = np.column_stack([np.ones(count), height_km][: 1 + has_trend])
        fits = []
        for range_km, nugget in product(RANGES_KM, NUGGETS):
            covariance = np.exp(-distance / range_km) + nugget * np.eye(count)
            inverse = np.linalg.inv(np.block([[covariance, drift], [drift.T, np.zeros((drift.shape[1],) * 2)]]))
            solution = inverse[:, :count] @ values
            with np.errstate(divide="ignore", invalid="ignore"):
                left_out_errors = solution[:count] / inverse.diagonal()[:count]
            surface = cls(stations.xyz_km, range_km, solution[:count], solution[count], has_trend * solution[-1])
            fits.append((np.median(np.abs(left_out_errors)), surface))
        return min(fits, key=lambda fit: fit[0])[1]

    def at_sea_level(self, places: Places) -> np.ndarray:
        batches = np.array_split(places.xyz_km, len(places) * len(self.weights) // PAIRS_AT_ONCE + 1)
        kriged = [np.exp(-cdist(batch, self.stations_km) / self.range_km) @ self.weights for batch in batches]
        return self.level + np.concatenate(kriged)
