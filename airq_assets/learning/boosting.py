"""XGBoost's trees, kept in its own format inside an array."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import xgboost

SETTINGS = {"eta": 0.1, "subsample": 0.8, "colsample_bynode": 0.7, "min_child_weight": 5, "lambda": 10, "nthread": 1}
FEWEST_ROUNDS = 30


@dataclass(frozen=True)
class Boosted:
    columns: tuple[str, ...]
    raw: np.ndarray

    @classmethod
    def fit(
        cls, table: pd.DataFrame, target: np.ndarray, columns: Sequence[str], effort: float = 1.0, **settings: object
    ) -> Self:
        """More rows get more and deeper trees: 300 of depth 8 for 40,000. `effort` scales their number."""
        rounds = int(np.clip(effort * 1.5 * np.sqrt(len(target)), FEWEST_ROUNDS, 600))
        depth = int(np.clip(np.log2(len(target)) - 7, 4, 10))
        data = xgboost.DMatrix(table[list(columns)].to_numpy(), target, nthread=1)
        chosen: Mapping[str, object] = SETTINGS | {"max_depth": depth} | settings
        booster = xgboost.train(dict(chosen), data, rounds)
        return cls(tuple(columns), np.frombuffer(booster.save_raw("ubj"), np.uint8))

    def predict(self, table: pd.DataFrame) -> np.ndarray:
        if table.empty:
            return np.empty(0)
        return self._booster.inplace_predict(table[list(self.columns)].to_numpy()).astype(float)

    def shap_values(self, table: pd.DataFrame) -> tuple[float, pd.DataFrame]:
        """The base, and each column's exact contribution."""
        data = xgboost.DMatrix(table[list(self.columns)].to_numpy(), nthread=1)
        values = self._booster.predict(data, pred_contribs=True).astype(float)
        return float(values[0, -1]), pd.DataFrame(values[:, :-1], columns=list(self.columns))

    @cached_property
    def _booster(self) -> xgboost.Booster:
        # Folds and tiles already use every core.
        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.raw))
