"""The learners that published methods share, behind one wrapper that takes any units and is saved as data."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LassoCV, LinearRegression, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import LinearSVR
from xgboost import XGBRegressor


class AdditiveSplines:
    """A penalised cubic spline of each predictor. It keeps only the knots, as SciPy's splines do not save as data."""

    def fit(self, predictors: np.ndarray, target: np.ndarray) -> Self:
        lowest = predictors.min(axis=0)
        self.knots = np.linspace(lowest, np.maximum(predictors.max(axis=0), lowest + 1), 10)
        self.ridge = Ridge().fit(self._basis(predictors), target)
        return self

    def predict(self, predictors: np.ndarray) -> np.ndarray:
        return self.ridge.predict(self._basis(predictors))

    def _basis(self, predictors: np.ndarray) -> np.ndarray:
        return SplineTransformer(knots=self.knots).fit(self.knots).transform(predictors)


LEARNERS: dict[str, Callable[[int], Any]] = {
    "random-forest": lambda rows: RandomForestRegressor(
        60, max_features=0.5, min_samples_leaf=3, max_samples=min(rows, 50_000), random_state=0
    ),
    "xgboost": lambda rows: XGBRegressor(n_estimators=200, max_depth=8, learning_rate=0.1, subsample=0.8),
    "gbm": lambda rows: HistGradientBoostingRegressor(max_iter=200, early_stopping=False, random_state=0),
    # An exact kernel would cost the square of the rows.
    "svm": lambda rows: make_pipeline(
        Nystroem(n_components=min(rows, 300), random_state=0),
        LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False),
    ),
    "neural-network": lambda rows: MLPRegressor(
        hidden_layer_sizes=(32,), activation="tanh", alpha=0.01, learning_rate_init=0.01,
        batch_size=min(rows, 500), max_iter=60, random_state=0,
    ),
    "gam": lambda rows: AdditiveSplines(),
    "lasso": lambda rows: LassoCV(cv=min(rows, 10)),
    "linear": lambda rows: LinearRegression(),
}  # fmt: skip
"""Each makes an unfitted, seeded estimator for so many rows."""

TRUSTED_TYPES = [
    f"{__name__}.AdditiveSplines",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.tree._tree.Tree",
]
"""What the learners hold beyond the types that skops trusts by itself. A file with any other is refused."""


class Regressor:
    """A learner on standardised predictors and target. A missing predictor counts as its mean."""

    def __init__(self, estimator: Any, centres: np.ndarray, scales: np.ndarray) -> None:
        self.estimator = estimator
        self.centres, self.scales = centres, scales
        """Of each predictor and, last, of the target."""

    @classmethod
    def fit(cls, learner: str, predictors: np.ndarray, target: np.ndarray) -> Self:
        columns = np.ma.masked_invalid(np.column_stack([predictors, target]).astype(float))
        centres, scales = columns.mean(axis=0).filled(0), columns.std(axis=0).filled(0)
        model = cls(LEARNERS[learner](len(target)), centres, np.where(scales > 0, scales, 1))
        # The number of passes is a budget, so reaching it is no fault.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.estimator.fit(model._standardised(predictors), (target - centres[-1]) / model.scales[-1])
        return model

    def predict(self, predictors: np.ndarray) -> np.ndarray:
        return self.centres[-1] + self.scales[-1] * self.estimator.predict(self._standardised(predictors))

    def _standardised(self, predictors: np.ndarray) -> np.ndarray:
        return np.nan_to_num((predictors - self.centres[:-1]) / self.scales[:-1])

    def save(self, folder: Path) -> None:
        import skops.io

        np.save(folder / "scaling.npy", [self.centres, self.scales])
        if isinstance(self.estimator, XGBRegressor):
            self.estimator.save_model(folder / "estimator.ubj")
        else:
            skops.io.dump(self.estimator, folder / "estimator.skops")

    @classmethod
    def load(cls, folder: Path) -> Self:
        import skops.io

        if (folder / "estimator.ubj").exists():
            estimator = XGBRegressor()
            estimator.load_model(folder / "estimator.ubj")
        else:
            estimator = skops.io.load(folder / "estimator.skops", trusted=TRUSTED_TYPES)
        return cls(estimator, *np.load(folder / "scaling.npy"))
