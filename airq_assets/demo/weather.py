"""Each day's weather: still, clear spells that trap pollution, and the windy, wet fronts that end them."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from airq_assets.demo.fields import FIRST_DAY, generator, random_field

SPIN_UP_DAYS = 5
DAYS_BETWEEN_FRONTS = 8


@dataclass(frozen=True)
class Weather:
    stillness: float
    """From 0 in a front to 1 under high pressure."""
    haze: float
    """The regional PM2.5 that has built up, in µg/m³."""
    winds: np.ndarray
    """Eastward and northward m/s in each quarter of the day."""
    mixing_height_m: np.ndarray
    temperature_c: np.ndarray
    humidity: np.ndarray
    rain_mm: np.ndarray
    cloudiness: np.ndarray
    """The sky is overcast where this is positive."""

    @property
    def wind_speed(self) -> float:
        return float(np.hypot(*self.winds.T).mean())


def make_weather(seed: int, day: date, elevation_m: np.ndarray) -> Weather:
    stillness, haze, heading = _air_mass(seed, day)
    rng = generator(seed, "weather", day)
    speeds = (6.5 - 5.2 * stillness) * rng.lognormal(0, 0.2, 4)
    headings = heading + np.cumsum(rng.normal(0, 0.3 + 0.5 * stillness, 4))
    front = random_field(rng, 130, 2.0)
    cloudiness = 0.7 * front + 0.6 * random_field(rng, 25, 0.8) + elevation_m / 1800 + 0.75 - 1.7 * stillness
    return Weather(
        stillness=stillness,
        haze=haze,
        winds=speeds[:, None] * np.column_stack([np.cos(headings), np.sin(headings)]),
        mixing_height_m=(1050 - 620 * stillness) * np.exp(0.1 * front + 0.08 * random_field(rng, 70, 2.0)),
        temperature_c=17 - 4 * stillness + rng.normal(0, 1.2) - 0.8 * front - 0.0065 * elevation_m,
        humidity=(0.8 - 0.22 * stillness + 0.06 * front + rng.normal(0, 0.04)).clip(0.3, 0.95),
        rain_mm=5 * (front + 0.7 - 3 * stillness).clip(min=0),
        cloudiness=cloudiness,
    )


def _air_mass(seed: int, day: date) -> tuple[float, float, float]:
    """The day's stillness, haze and wind heading, each of which follows from the days before."""
    rng = generator(seed, "air mass")
    phase, haze, heading = rng.uniform(0, 2 * np.pi), 8.0, 0.0
    for _ in range((day - FIRST_DAY + timedelta(SPIN_UP_DAYS)).days):
        phase += 2 * np.pi / DAYS_BETWEEN_FRONTS * rng.uniform(0.5, 1.5)
        stillness = float(np.clip(0.52 + 0.4 * np.sin(phase) + rng.normal(0, 0.1), 0, 1))
        haze = haze * (0.15 + 0.62 * stillness) + (2.5 + 5.5 * stillness) * rng.lognormal(0, 0.2)
        heading = 0.5 * heading + rng.normal(0, 1.0)
    return stillness, haze, heading
