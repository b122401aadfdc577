import pytest


@pytest.mark.slow
def test_methods_are_compared_on_request_and_the_model_is_left_alone(region):
    region.edit_config("folds = 3", 'folds = 3\nfillers = ["anomaly", "nearest", "two-step"]')
    made, summary = region.run()
    assert not summary.problems()
    assert not {"models/no2", "scores/no2", "rasters/no2"} & set(made)

    step = region.pipeline().step("filler_comparison/column")
    clouds = step.table("comparison").query("scheme == 'clouds'").set_index("method")
    assert clouds.loc["anomaly", "rmse"] < clouds.loc["nearest", "rmse"]
    assert "role" in clouds.loc["two-step", "note"]
    effect = step.table("no2").set_index(["method", "scheme"])["rmse"]
    assert set(effect.index) == {(way, scheme) for way in ("none", "anomaly", "nearest") for scheme in ("site", "day")}
    [(own,)] = region.query("select rmse from cv_scores where method = 'hybrid'")
    assert effect["anomaly", "site"] == pytest.approx(own, rel=1e-3)
    assert effect["none", "site"] != effect["anomaly", "site"]
    assert "nearest" in (region.store / "reports/no2/index.html").read_text(encoding="utf-8")
