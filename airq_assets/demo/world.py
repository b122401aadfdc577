"""The simulated world and its true concentrations, against which tests score the maps."""

from datetime import date, timedelta
from functools import lru_cache

import numpy as np

from airq_assets.demo.air import Air, make_air
from airq_assets.demo.fields import FIRST_DAY, GRID
from airq_assets.demo.land import make_land
from airq_assets.demo.weather import Weather, make_weather
from airq_assets.spatial.places import Places
from airq_assets.spatial.sampling import sample

DEFAULT_DAYS = 16
HOURLY_DAYS = 6
DAYS_KEPT = 32


class World:
    """The same seed gives the same world, and a longer period only adds days to it."""

    def __init__(self, seed: int = 0, days: int = DEFAULT_DAYS) -> None:
        self.seed = seed
        self.days = [FIRST_DAY + timedelta(offset) for offset in range(days)]
        self.land = make_land(seed)
        self._state = lru_cache(DAYS_KEPT)(self._simulate)

    def weather(self, day: date) -> Weather:
        return self._state(day)[0]

    def air(self, day: date) -> Air:
        return self._state(day)[1]

    def truth(self, pollutant: str, places: Places, day: date) -> np.ndarray:
        """The daily mean at the background level, in µg/m³. NaN beyond the world's edge."""
        return sample(self.air(day).ground[pollutant], GRID, places)

    def _simulate(self, day: date) -> tuple[Weather, Air]:
        weather = make_weather(self.seed, day, self.land.elevation_m)
        return weather, make_air(self.seed, day, self.land, weather)
