import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from airq_assets.learning.selection import select_predictors


@pytest.fixture
def columns():
    return np.random.default_rng(0).normal(size=(4, 500))


def test_of_a_collinear_pair_the_better_correlated_stays(columns):
    a, b, blur, noise = columns
    table = pd.DataFrame({"blurred": a + 0.4 * blur, "a": a, "b": b})
    target = a + b + 0.1 * noise
    assert select_predictors(table, target, max_vif=5) == ["a", "b"]
    assert select_predictors(table, target, max_vif=10) == ["blurred", "a", "b"]


def test_the_p_value_is_that_of_a_linear_model(columns):
    x, target = columns[0, :30], columns[1, :30] + 0.3 * columns[0, :30]
    p = linregress(x, target).pvalue
    assert select_predictors(pd.DataFrame({"x": x}), target, 5, max_p=1.01 * p) == ["x"]
    assert select_predictors(pd.DataFrame({"x": x}), target, 5, max_p=0.99 * p) == []


def test_constant_empty_and_repeated_columns_go_and_a_gappy_one_stays(columns):
    a, b = columns[:2]
    table = pd.DataFrame({"a": a, "again": a, "flat": 0.1, "empty": np.nan, "gappy": np.where(a > 1, np.nan, b)})
    assert select_predictors(table, a + b, 5, 0.05) in (["a", "gappy"], ["again", "gappy"])


def test_more_predictors_than_rows_leave_fewer(columns):
    table = pd.DataFrame(columns[:, 1:20]).add_prefix("x")
    assert len(select_predictors(table, columns[:, 0], 5, 0.05)) < 3
