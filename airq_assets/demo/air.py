"""A day's pollution: emissions carried by the wind, mixed upward, trapped in valleys and washed out by rain."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from airq_assets.demo.fields import from_spectrum, generator, random_field, to_spectrum, wavenumbers
from airq_assets.demo.land import Land
from airq_assets.demo.weather import Weather

KM_PER_HOUR = 3.6
WEEKDAY_TRAFFIC = (1.0, 1.03, 1.03, 1.04, 1.06, 0.84, 0.7)
OZONE_LIMIT = 110
"""NO2 levels off toward this many µg/m³, as the ozone that makes it runs out."""


@dataclass(frozen=True)
class Air:
    ground: dict[str, np.ndarray]
    """The daily mean away from kerbs and stacks, by pollutant, in µg/m³."""
    no2_column: np.ndarray
    """In the early afternoon, in 1e15 molecules per cm²."""
    aod: np.ndarray


def make_air(seed: int, day: date, land: Land, weather: Weather) -> Air:
    rng = generator(seed, "air", day)
    traffic = WEEKDAY_TRAFFIC[day.weekday()]
    nox = to_spectrum(land.emissions["no2"] * traffic)
    soot = to_spectrum(land.emissions["pm25"] * (1 + 0.04 * (15 - weather.temperature_c)))
    dilution = 700 / weather.mixing_height_m
    trapping = 1 + weather.stillness * (land.valley - 0.6)
    # Fresh emissions have not yet mixed upward, so they weigh far more at the ground than in a column.
    fresh = _plume(weather.winds, hours=0.15, spread=5)

    no2 = 6.5 * from_spectrum(nox * fresh) + 17 * from_spectrum(nox * _plume(weather.winds, hours=4, spread=45))
    no2 = (no2.clip(min=0) + 1.6) * dilution**0.6 * trapping * np.exp(0.11 * random_field(rng, 30))

    washout = np.exp(-weather.rain_mm / 22)
    haze = weather.haze * np.exp(0.17 * random_field(rng, 140, 1.5) - land.elevation_m / 2200)
    smoke = 2.2 * from_spectrum(soot * fresh) + 11 * from_spectrum(soot * _plume(weather.winds, hours=9, spread=45))
    pm25 = (haze + smoke.clip(min=0) * dilution**0.6) * washout * trapping * np.exp(0.08 * random_field(rng, 25))

    overhead = from_spectrum(nox * _plume(weather.winds[2:3], hours=2, spread=45)).clip(min=0)
    swelling = (1 - weather.humidity) ** -0.45
    # Dust aloft shows in the AOD and never reaches a monitor.
    aloft = rng.lognormal(-3.2, 0.6) * np.exp(0.45 * random_field(rng, 90, 1.5))
    return Air(
        ground={"no2": no2 / (1 + no2 / OZONE_LIMIT), "pm25": pm25},
        no2_column=8 * overhead + 0.7 * np.exp(0.25 * random_field(rng, 110, 2.0)),
        aod=0.0065 * pm25 / trapping / dilution * swelling + aloft,
    )


def _plume(winds: np.ndarray, hours: float, spread: float) -> np.ndarray:
    """The steady state of advection, diffusion (km²/h) and decay, as a filter, averaged over these winds."""
    east, north = wavenumbers()
    loss = 1 + hours * spread * (east**2 + north**2)
    drifts = (hours * KM_PER_HOUR * winds).tolist()
    return sum(1 / (loss + 1j * (east * eastward + north * northward)) for eastward, northward in drifts) / len(winds)
