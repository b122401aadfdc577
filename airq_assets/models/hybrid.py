"""The default recipe. In this first form it is kriging, explained by its one input."""

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Predictors
from airq_assets.models.kriging import Kriging
from airq_assets.models.recipe import Explanation
from airq_assets.spatial.places import Places


class Hybrid(Kriging):
    def explain(self, places: Places, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> Explanation:
        values = pd.DataFrame({"nearby monitors": self.predict(places, times, readings, predictors).estimate})
        base = float(self._state.means.mean())
        return Explanation(base, values - base, values)
