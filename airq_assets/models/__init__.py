"""Recipes: ways from readings and predictors to estimates, behind one interface."""

from typing import TYPE_CHECKING

from airq_assets.registry import Registry

if TYPE_CHECKING:
    from airq_assets.models.recipe import Recipe

RECIPES: "Registry[Recipe]" = Registry(
    "recipe",
    {
        "hybrid": "airq_assets.models.hybrid.recipe:Hybrid",
        "kriging": "airq_assets.models.kriging:Kriging",
        "idw": "airq_assets.models.idw:InverseDistance",
    },
)
BASELINES = ("kriging", "idw")
"""Scored beside every other recipe."""
