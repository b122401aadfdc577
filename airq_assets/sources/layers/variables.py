"""What a name in `variable` asks for: a variable or one derived from others, and its daily statistic."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

import numpy as np

STATISTICS = ("mean", "sum", "min", "max")
MAGNUS_SLOPE, MAGNUS_KELVIN, FREEZING_KELVIN = 17.625, 243.04, 273.15
"""Vapour pressure over water, after Alduchov and Eskridge (1996)."""


def relative_humidity(temperature: np.ndarray, dew_point: np.ndarray) -> np.ndarray:
    """In per cent, from kelvin."""
    air, dew = (kelvin - FREEZING_KELVIN for kelvin in (temperature, dew_point))
    return np.minimum(100 * np.exp(MAGNUS_SLOPE * (dew / (MAGNUS_KELVIN + dew) - air / (MAGNUS_KELVIN + air))), 100)


@dataclass(frozen=True)
class Wanted:
    inputs: tuple[str, ...]
    formula: Callable[..., np.ndarray] = np.asarray
    """Applied at each time step: the speed of the mean wind is less than the mean speed."""
    units: str | None = None
    statistic: str | None = None

    @staticmethod
    def named(name: str, available: Container[str]) -> "Wanted | None":
        if name in available:
            return Wanted((name,))
        for derived in DERIVED.get(name, ()):
            if all(needed in available for needed in derived.inputs):
                return derived
        stem, _, statistic = name.rpartition("_")
        if statistic in STATISTICS and (wanted := Wanted.named(stem, available)):
            return replace(wanted, statistic=statistic)
        return None


DERIVED = {
    "wind_speed": [Wanted(pair, np.hypot, "m s-1") for pair in (("u10", "v10"), ("U10M", "V10M"), ("u", "v"))],
    "relative_humidity": [Wanted(("t2m", "d2m"), relative_humidity, "%")],
}
