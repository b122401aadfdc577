import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr

from airq_assets.config import load_config
from airq_assets.demo.files import write_demo
from airq_assets.errors import InputError


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("demo") / "new folder", days=6)


def stamps(folder):
    return {path: (path.stat().st_mtime_ns, path.stat().st_ino) for path in folder.rglob("*") if path.is_file()}


def test_config_names_exactly_the_files_written(demo):
    config = load_config(demo)
    named = {demo.parent / table.path for table in (*config.stations, *config.layers.values())}
    assert named == set((demo.parent / "inputs").iterdir())
    assert len(config.days()) == 6
    assert config.store.resolve() == demo.parent.resolve()


def test_everything_says_simulated(demo):
    config, inputs = load_config(demo), demo.parent / "inputs"
    assert config.simulated
    assert "simulated" in config.name
    assert pd.read_csv(inputs / "simulated_stations.csv")["station_id"].str.startswith("simulated").all()
    for path in inputs.glob("*.nc"):
        assert "simulated" in xr.load_dataset(path).attrs["source"]
    for path in inputs.glob("*.tif"):
        with rasterio.open(path) as file:
            assert "simulated" in file.tags()["source"]


def test_readings_have_the_faults_of_real_feeds(demo):
    readings = pd.read_csv(demo.parent / "inputs" / "simulated_stations.csv")
    assert readings.duplicated().any()
    assert (readings[["no2", "pm25"]] == -999).any().all()
    unique = readings.drop_duplicates()
    days = unique.groupby(["station_id", unique["time"].str[:10]])
    assert days.size().min() < 18
    assert max(days[pollutant].value_counts().max() for pollutant in ("no2", "pm25")) >= 12
    assert set(readings["type"]) == {"background", "traffic", "industrial"}
    assert set(readings["grade"]) == {"reference", "low-cost"}
    west, south, east, north = load_config(demo).region.bbox
    inside = readings["longitude"].between(west, east) & readings["latitude"].between(south, north)
    assert 0.85 < inside.mean() < 1


def test_gaps_are_cloud_shaped(demo):
    missing = np.isnan(xr.load_dataset(demo.parent / "inputs" / "simulated_aod_morning.nc")["aod"].to_numpy())
    assert 0.3 < missing.mean() < 0.85
    assert (missing[:, 1:] == missing[:, :-1]).mean() > 0.9


def test_weather_covers_each_local_day_whole(demo):
    config = load_config(demo)
    times = xr.load_dataset(demo.parent / "inputs" / "simulated_weather.nc").indexes["time"]
    assert times[0] == config.region.day_start(config.period.start)
    assert len(times) == 8 * len(config.days())


def test_second_call_touches_nothing_and_mends_a_damaged_file(tmp_path):
    write_demo(tmp_path, days=1, stations=6)
    before = stamps(tmp_path)
    damaged = tmp_path / "inputs" / "simulated_roads.tif"
    content = damaged.read_bytes()
    damaged.write_bytes(b"")
    write_demo(tmp_path, days=1, stations=6)
    assert [path for path, stamp in stamps(tmp_path).items() if stamp != before[path]] == [damaged]
    assert damaged.read_bytes() == content


def test_its_own_config_is_replaced(tmp_path):
    write_demo(tmp_path, days=1, stations=6)
    assert len(load_config(write_demo(tmp_path, days=2, stations=6)).days()) == 2


@pytest.mark.parametrize("is_edited_demo", [False, True])
def test_someone_elses_config_is_kept(tmp_path, demo, is_edited_demo):
    (tmp_path / "airq.toml").write_text((demo.read_text() if is_edited_demo else "") + "[model]\n")
    before = stamps(tmp_path)
    with pytest.raises(InputError, match=r"airq\.toml: not the demo's config"):
        write_demo(tmp_path)
    assert stamps(tmp_path) == before


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write the demo"):
        write_demo(tmp_path / "file", days=1, stations=6)
