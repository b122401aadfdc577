"""PM2.5 as MERRA-2's own components give it, before anything is learned from monitors."""

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Feature, Predictors
from airq_assets.models.recipe import places_of

COMPONENTS = {"DUSMASS25": 1, "SSSMASS25": 1, "BCSMASS": 1, "OCSMASS": 1, "SO4SMASS": 132.14 / 96.06}
"""GMAO's sum, which takes sulfate as ammonium sulfate and has no nitrate."""
MOST_IN_KG = 1e-3
"""MERRA-2's files are in kg/m³ and the presets in µg/m³, a billion times more."""


def merra2_pm25(readings: pd.DataFrame, predictors: Predictors) -> np.ndarray | None:
    """In µg/m³ at each reading. None unless every component is among the predictors, by its name in MERRA-2."""
    total, places, times = np.zeros(len(readings)), places_of(readings), readings["time"].to_numpy()
    for component, factor in COMPONENTS.items():
        names = [feature.variable for feature in predictors.features if feature.variable.upper().endswith(component)]
        if not names:
            return None
        total += factor * predictors.sample(Feature(names[0]), places, times)
    return total if (total > MOST_IN_KG).any() else total * 1e9
