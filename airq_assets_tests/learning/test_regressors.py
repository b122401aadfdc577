import numpy as np
import pytest
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from airq_assets.learning.regressors import LEARNERS, Regressor


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_learner_takes_any_units_and_missing_values(learner):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 1500))
    predictors = np.column_stack([1e15 * a, 280 + 1e-3 * b, np.ones_like(a), np.full_like(a, np.nan)])
    predictors[::100, 0] = np.nan
    target = 1e-5 * (3 + a + b**2)
    model = Regressor.fit(learner, predictors[:1200], target[:1200])
    unexplained = np.mean((model.predict(predictors[1200:]) - target[1200:]) ** 2) / target.var()
    assert unexplained < (0.3 if learner in ("linear", "lasso") else 0.06)


def test_a_saved_file_cannot_bring_in_other_code(tmp_path):
    Regressor.fit("linear", np.eye(3), np.arange(3.0)).save(tmp_path)
    skops.io.dump(print, tmp_path / "estimator.skops")
    with pytest.raises(UntrustedTypesFoundException):
        Regressor.load(tmp_path)
