import numpy as np
import pandas as pd
import pytest

from airq_assets.demo.fields import GRID
from airq_assets.demo.monitors import make_readings, make_stations
from airq_assets.demo.world import World
from airq_assets.spatial.places import Places
from airq_assets.spatial.sampling import sample


@pytest.fixture(scope="module")
def world():
    return World(days=8)


def places_of(stations):
    return Places(stations["latitude"].to_numpy(), stations["longitude"].to_numpy())


@pytest.mark.parametrize("pollutant", ["no2", "pm25"])
def test_towns_and_still_days_are_polluted(world, pollutant):
    fields = np.array([world.air(day).ground[pollutant] for day in world.days])
    assert 0 < fields.min() < fields.max() < 150
    assert fields[:, world.land.people > 3000].mean() > 1.3 * fields[:, world.land.people < 30].mean()
    stillness = [world.weather(day).stillness for day in world.days]
    assert np.corrcoef(stillness, fields.mean(axis=(1, 2)))[0, 1] > 0.7


def test_background_monitors_read_the_truth_and_kerbside_ones_more(world):
    stations = make_stations(world).query("grade == 'reference'")
    means = make_readings(world, stations).query("no2 > -999").groupby("station_id")["no2"].mean()
    truth = np.mean([world.truth("no2", places_of(stations), day) for day in world.days], axis=0)
    ratio = (means / truth).groupby(stations["type"].to_numpy())
    assert ratio.mean()["background"] == pytest.approx(1, abs=0.06)
    assert ratio.std()["background"] > 0.05
    assert ratio.mean()["traffic"] > 1.25


def test_a_network_of_six_is_all_in_towns(world):
    stations = make_stations(world, 6)
    assert set(stations["type"]) == {"background"}
    assert sample(world.land.people, GRID, places_of(stations)).min() > 200


def test_a_smaller_world_is_part_of_a_larger_one(world):
    small = World(days=2)
    few, many = make_readings(small, make_stations(small, 6)), make_readings(world, make_stations(world, 9))
    shared = many[many["station_id"].isin(few["station_id"]) & (many["time"] < str(world.days[2]))]
    pd.testing.assert_frame_equal(few, shared.reset_index(drop=True))


def test_another_seed_is_another_world(world):
    day = world.days[0]
    assert not np.allclose(World(seed=1).air(day).ground["no2"], world.air(day).ground["no2"], rtol=0.2)
