import numpy as np

from airq_assets.evaluation.explanation import explain_sample
from airq_assets.models import RECIPES
from airq_assets.models.recipe import places_of
from airq_assets_tests.evaluation.networks import network, predictors_of


def test_contributions_add_up_to_estimates_made_without_the_own_location():
    table = network(10, 6, twins=2)
    predictors = predictors_of(table)
    model = RECIPES.load("hybrid")().fit(table, predictors)
    explanation = explain_sample(model, table, predictors)
    expected = [
        model.predict(places_of(rows), rows["time"].to_numpy(), table.drop(rows.index), predictors).estimate
        for _, rows in table.groupby("longitude")
    ]
    totals = explanation.base + explanation.contributions.sum(axis=1)
    np.testing.assert_allclose(np.sort(totals), np.sort(np.concatenate(expected)), atol=0.01)


def test_a_recipe_without_predictors_has_no_explanation():
    table = network(5, 3)
    predictors = predictors_of(table)
    assert explain_sample(RECIPES.load("idw")().fit(table, predictors), table, predictors) is None
