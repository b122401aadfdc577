"""Gridded inputs: satellite, weather and land."""

from typing import TYPE_CHECKING

from airq_assets.registry import Registry

if TYPE_CHECKING:
    from airq_assets.sources.layers.layer import LayerSource

LAYER_SOURCES: "Registry[LayerSource]" = Registry(
    "layer source",
    {
        "file": "airq_assets.sources.layers.file:FileLayer",
        "cds": "airq_assets.sources.layers.cds.source:CdsLayer",
        "earth-engine": "airq_assets.sources.layers.earth_engine.source:EarthEngineLayer",
        "earthdata": "airq_assets.sources.layers.earthdata:EarthdataLayer",
        "weather-stations": "airq_assets.sources.layers.weather_stations:WeatherStationLayer",
    },
)
