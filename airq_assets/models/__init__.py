"""Recipes: ways from readings and predictors to estimates, behind one interface."""

from typing import TYPE_CHECKING

from airq_assets.registry import Registry

if TYPE_CHECKING:
    from airq_assets.models.recipe import Recipe


class _Recipes(Registry["Recipe"]):
    def load(self, name: str, where: str = "airq") -> "type[Recipe]":
        """Any recipe that uses predictors gets a model for each era of them."""
        from airq_assets.models.eras import with_eras

        recipe = super().load(name, where)
        return recipe if name in BASELINES else with_eras(name, recipe)


RECIPES = _Recipes(
    "recipe",
    {
        "hybrid": "airq_assets.models.hybrid.recipe:Hybrid",
        "kriging": "airq_assets.models.kriging:Kriging",
        "idw": "airq_assets.models.idw:InverseDistance",
        "high-value-xgboost": "airq_assets.models.published.high_value:HighValueXGBoost",
        "plain-xgboost": "airq_assets.models.published.high_value:PlainXGBoost",
        "neural-convolution": "airq_assets.models.published.neural_convolution:NeuralConvolution",
        "lagged-regional": "airq_assets.models.published.lagged_regional:LaggedRegional",
        "forest-ensemble": "airq_assets.models.published.forest_ensemble:ForestEnsemble",
    },
)
BASELINES = ("kriging", "idw")
"""Scored beside every other recipe."""
LAGGED = ("neural-convolution", "lagged-regional")
"""These also read the layers and readings of the day before."""
