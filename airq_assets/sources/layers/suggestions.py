"""Good live layers for a place and period, for `airq init`."""

from collections.abc import Sequence
from datetime import date, timedelta
from math import ceil, sqrt

from airq_assets.sources.layers.earth_engine.presets import PRESETS
from airq_assets.sources.layers.earthdata import FIRST_DAY as FIRST_OMI_DAY
from airq_assets.sources.layers.lattice import METRES_PER_DEGREE
from airq_assets.sources.source import Suggestion
from airq_assets.spatial.grid import Bounds

MOST_DAILY_CELLS = 2_000_000
"""About 8 MB a layer and day."""
NIGHT_LIGHTS_LATITUDES = (-65, 75)


def suggest_layers(bounds: Bounds, pollutants: Sequence[str], first: date, last: date) -> dict[str, Suggestion]:
    """Only those with data in the period. All but OMI are from Earth Engine, so one account is usually enough."""
    west, south, east, north = bounds
    scale = 1000 * ceil(sqrt((east - west) * (north - south) / MOST_DAILY_CELLS) * METRES_PER_DEGREE / 1000)
    daily: dict[str, object] = {"scale": scale} if scale > 1000 else {}
    layers: dict[str, Suggestion] = {}

    def add(name: str, comment: str, dataset: str, **keys: object) -> None:
        if _days_held(dataset, first, last) > 0:
            layers[name] = comment, {"source": "earth-engine", "dataset": dataset, **keys}

    is_recent = last > date.today() - timedelta(PRESETS["merra2-aerosol"].delay_days)
    if "no2" in pollutants:
        if first < PRESETS["tropomi-no2"].collections[0].first and last >= FIRST_OMI_DAY:
            comment = "OMI's NO2 column, from October 2004. It needs a NASA Earthdata account."
            layers["omi_no2"] = comment, {"source": "earthdata", "dataset": "omi-no2"}
        add("no2_column", "TROPOMI's NO2 column, from July 2018. Out within hours.", "tropomi-no2", **daily)
    if "pm25" in pollutants:
        add("aod", "Aerosol optical depth from MODIS. About 3 days late.", "maiac-aod", **daily)
        add("fires", "Active fires from MODIS. Out within a day.", "fires", scale=max(scale, 5000))
        if is_recent:
            add("cams", "Modelled PM2.5 and aerosol optical depth, from June 2016. Out by morning.", "cams")
        if not is_recent or first < PRESETS["cams"].collections[0].first:
            comment = "Modelled PM2.5, from 1980. 3 to 8 weeks late."
            add("merra2", comment, "merra2-aerosol", variable=["pm25", "TOTEXTTAU"])
    if is_recent or "no2" in pollutants:
        versions = ("geos-cf",) if is_recent else ("geos-cf", "geos-cf-v1")
        dataset = max(versions, key=lambda version: _days_held(version, first, last))
        comment = f"Modelled concentrations and boundary layer, from {PRESETS[dataset].collections[0].first}."
        add("geos_cf", comment, dataset, variable=[*pollutants, "blh", "temperature"])
    weather = ["t2m", "relative_humidity", "wind_speed", "blh", "tp"]
    add("weather", "ERA5. About 6 days late: the newest maps are made without it at first.", "era5", variable=weather)
    add("elevation", "Copernicus DEM.", "elevation")
    add("population", "People per km², also used for exposure.", "population")
    add("land", "Shares of land cover, from ESA WorldCover.", "land-cover", variable=["built", "trees", "crops"])
    if NIGHT_LIGHTS_LATITUDES[0] < south and north < NIGHT_LIGHTS_LATITUDES[1]:
        add("night_lights", "A proxy for traffic and industry, from 2014. Monthly.", "night-lights", **daily)
    return layers


def _days_held(dataset: str, first: date, last: date) -> int:
    held = PRESETS[dataset].collections[0]
    return (min(last, held.last) - max(first, held.first)).days + 1
