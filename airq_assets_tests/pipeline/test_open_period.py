"""A period without an end, as the days go by."""

from airq_assets import config
from airq_assets.pipeline.status import days_by_state
from airq_assets_tests.region import Region, day


def test_days_turn_final_and_keep_their_model(tmp_path, monkeypatch):
    region = Region.create(tmp_path, days=14, is_open=True)

    def run_on(today, **request):
        monkeypatch.setattr(config.Region, "today", lambda self: day(today))
        made, summary = region.run(**request)
        assert not summary.problems()
        return made, days_by_state(region.pipeline().maps[0])

    _, states = run_on(13)
    assert states["final"][0] == day(1) and states["provisional"][-1] == day(12)
    assert region.tags(day(12))["status"] == "provisional"
    assert region.query("select status from map_days where date = '2022-03-12'") == [("provisional",)]
    [(rmse, coverage)] = region.query("select avg(rmse), avg(coverage) from map_days")
    assert 1 < rmse < 5 and coverage > 0.75

    made, later = run_on(14)
    assert made["readings/file"] == [day(13)]
    assert made["rasters/no2"] == [*states["provisional"], day(13)]
    assert "models/no2" not in made
    assert len(later["final"]) == len(states["final"]) + 1

    run_on(14, refit=True)
    assert {region.tags(when)["model"] for when in later["final"]} == {"v1"}
    assert {region.tags(when)["model"] for when in later["provisional"]} == {"v2"}
