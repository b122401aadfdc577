"""Gridded inputs: satellite, weather and land."""

from typing import TYPE_CHECKING

from airq_assets.registry import Registry

if TYPE_CHECKING:
    from airq_assets.sources.layers.layer import LayerSource

LAYER_SOURCES: "Registry[LayerSource]" = Registry(
    "layer source",
    {
        "file": "airq_assets.sources.layers.file:FileLayer",
    },
)
