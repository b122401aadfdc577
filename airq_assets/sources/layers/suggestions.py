"""Good live layers for a place, for `airq init`."""

from collections.abc import Sequence
from math import ceil, sqrt

from airq_assets.sources.layers.lattice import METRES_PER_DEGREE
from airq_assets.spatial.grid import Bounds

MOST_DAILY_CELLS = 2_000_000
"""About 8 MB a layer and day."""
NIGHT_LIGHTS_LATITUDES = (-65, 75)

Suggestion = tuple[str, dict[str, object]]
"""A comment, and the layer's table."""


def suggest_layers(bounds: Bounds, pollutants: Sequence[str], is_open_ended: bool) -> dict[str, Suggestion]:
    """All are from Earth Engine, so one account is enough."""
    west, south, east, north = bounds
    scale = 1000 * ceil(sqrt((east - west) * (north - south) / MOST_DAILY_CELLS) * METRES_PER_DEGREE / 1000)
    daily: dict[str, object] = {"scale": scale} if scale > 1000 else {}
    layers: dict[str, Suggestion] = {}

    def add(name: str, comment: str, dataset: str, **keys: object) -> None:
        layers[name] = comment, {"source": "earth-engine", "dataset": dataset, **keys}

    if "no2" in pollutants:
        add("no2_column", "TROPOMI's NO2 column, from July 2018. Out within hours.", "tropomi-no2", **daily)
    if "pm25" in pollutants:
        add("aod", "Aerosol optical depth from MODIS. About 3 days late.", "maiac-aod", **daily)
        add("fires", "Active fires from MODIS. Out within a day.", "fires", scale=max(scale, 5000))
        if is_open_ended:
            add("cams", "Modelled PM2.5 and aerosol optical depth, from June 2016. Out by morning.", "cams")
        else:
            add(
                "merra2",
                "Modelled PM2.5, from 1980. 3 to 8 weeks late.",
                "merra2-aerosol",
                variable=["pm25", "TOTEXTTAU"],
            )
    if is_open_ended:
        comment = "Modelled concentrations and boundary layer, from August 2025. About a day late."
        add("geos_cf", comment, "geos-cf", variable=[*pollutants, "blh", "temperature"])
    weather = ["t2m", "relative_humidity", "wind_speed", "blh", "tp"]
    add("weather", "ERA5. About 6 days late: the newest maps are made without it at first.", "era5", variable=weather)
    add("elevation", "Copernicus DEM.", "elevation")
    add("population", "People per km², also used for exposure.", "population")
    add("land", "Shares of land cover, from ESA WorldCover.", "land-cover", variable=["built", "trees", "crops"])
    if NIGHT_LIGHTS_LATITUDES[0] < south and north < NIGHT_LIGHTS_LATITUDES[1]:
        add("night_lights", "A proxy for traffic and industry, from 2014. Monthly.", "night-lights", **daily)
    return layers
