"""Each series is the hours since some midnight, so an hour's value says which time it was taken from."""

from datetime import date

import numpy as np
import pytest

from airq_assets.spatial.geotiff import read_raster, write_raster
from airq_assets_tests.sources.layers.cds_server import CdsServer
from airq_assets_tests.sources.layers.earth_engine_server import EarthEngineServer
from airq_assets_tests.sources.layers.making import DAY, hours, make_layer, value_at, write_series

MIDDLES = np.arange(24) + 0.5
ZONES = {"UTC": 0, "Asia/Bangkok": 7, "Asia/Kolkata": 5.5, "Asia/Kathmandu": 5.75, "America/St_Johns": -3.5}


def since_midnight(times):
    """Of the UTC day with the local day's date."""
    return np.asarray((times - np.datetime64(DAY)) / np.timedelta64(1, "h"))


def by_hour(delivery, band="x"):
    grids = delivery.data.hours[band]
    return grids[:, grids.shape[1] // 2, grids.shape[2] // 2]


def read(folder, **table):
    return make_layer(folder, **{"path": "x.nc", "step": "hour"} | table).read(DAY)


def test_a_half_past_stamp_is_the_mean_of_its_own_hour(tmp_path):
    times = hours("2023-09-02 00:30", 72)
    write_series(tmp_path / "x.nc", times, aod=100 * (times == "2023-09-03 05:30"))
    np.testing.assert_array_equal(by_hour(read(tmp_path, timezone="Asia/Bangkok")), 100 * (np.arange(24) == 12))
    # India's hours begin at half past in UTC, so two of them share the hour from 05:00 UTC.
    shared = 50 * np.isin(np.arange(24), (10, 11))
    np.testing.assert_array_equal(by_hour(read(tmp_path, timezone="Asia/Kolkata")), shared)


@pytest.mark.parametrize("timezone", ZONES)
@pytest.mark.parametrize(("first", "step", "count"), [("00:30", "h", 72), ("00:00", "h", 72), ("00:00", "3h", 24)])
def test_an_hour_has_the_value_at_its_middle_and_the_day_is_as_in_a_daily_run(tmp_path, timezone, first, step, count):
    times = hours(f"2023-09-02 {first}", count, step)
    write_series(tmp_path / "x.nc", times, t2m=since_midnight(times))
    hourly, daily = read(tmp_path, timezone=timezone), read(tmp_path, timezone=timezone, step="day")
    np.testing.assert_allclose(by_hour(hourly), MIDDLES - ZONES[timezone], atol=1e-5)
    np.testing.assert_array_equal(hourly.data.bands["x"], daily.data.bands["x"])
    assert not daily.data.hours


@pytest.mark.parametrize("timezone", ["UTC", "Asia/Kolkata"])
def test_a_total_belongs_to_the_hour_that_ends_at_its_stamp(tmp_path, timezone):
    times = hours("2023-09-02", 72)
    write_series(tmp_path / "x.nc", times, rain=100 + since_midnight(times) - 0.5)
    delivery = read(tmp_path, timezone=timezone, variable="rain", accumulation="hourly")
    np.testing.assert_allclose(by_hour(delivery), 100 + MIDDLES - ZONES[timezone])


def test_statistics_and_filled_layers_stay_daily(tmp_path):
    times = hours("2023-09-03", 24)
    write_series(tmp_path / "x.nc", times, t2m=since_midnight(times))
    delivery = read(tmp_path, variable=["t2m_max", "t2m"])
    assert (list(delivery.data.hours), value_at(delivery, 45.5, 10.5, "x_t2m_max")) == (["x_t2m"], 23)
    assert by_hour(delivery, "x_t2m")[-2:].tolist() == [22.5, 23], "without a later stamp, the last one holds"
    assert not read(tmp_path, fill=True).data.hours

    write_raster(tmp_path / "stored.tif", delivery.data)
    stored = read_raster(tmp_path / "stored.tif")
    np.testing.assert_equal((stored.bands, stored.hours), (delivery.data.bands, delivery.data.hours))


def test_a_real_merra2_file_keeps_each_hours_value(shared_data, tmp_path):
    (path,) = (shared_data / "formats/grids/merra2").glob("*20230101_TOTEXTTAU*")
    day = date(2023, 1, 1)
    raster = make_layer(tmp_path, path=path, bbox=(77, 28, 78, 29), start=day, end=day, step="hour").read(day).data
    row, column = (raster.grid.north - 28.5) // 0.5, (77.5 - raster.grid.west) // 0.625
    assert raster.hours["x"][5, int(row), int(column)] == pytest.approx(0.251464, abs=1e-6)


@pytest.mark.parametrize(("dataset", "timezone"), [("era5", "UTC"), ("era5-land", "Asia/Kolkata")])
def test_the_cds_gives_instants_and_totals_by_the_hour(monkeypatch, tmp_path, waits, dataset, timezone):
    with CdsServer(monkeypatch, tmp_path) as service:
        service.weather["t2m"] = lambda time, *_: since_midnight(time)
        service.weather["tp"] = lambda time, *_: 100 + since_midnight(time) - 0.5
        table = {"source": "cds", "dataset": dataset, "timezone": timezone, "step": "hour"}
        for name, base in {"t2m": 0, "tp": 100}.items():
            delivery = make_layer(tmp_path, variable=name, **table).read(DAY)
            np.testing.assert_allclose(by_hour(delivery), base + MIDDLES - ZONES[timezone], atol=1e-3)


def test_earth_engine_gives_hourly_means_instants_and_totals_by_the_hour(monkeypatch, tmp_path, waits):
    with EarthEngineServer(monkeypatch, tmp_path) as service:
        for time in hours("2023-09-02 12:00", 40):
            now = float(since_midnight(time))
            service.add("NASA/GSFC/MERRA/slv/2", time, {"T10M": now + 0.5})
            service.add("NASA/GSFC/MERRA/aer/2", time + np.timedelta64(30, "m"), {"TOTEXTTAU": now + 0.5})
            service.add("ECMWF/ERA5/HOURLY", time, {"temperature_2m": now, "total_precipitation": now - 0.5})
        table = {"source": "earth-engine", "url": service.url, "timezone": "Asia/Kolkata", "step": "hour"}
        wanted = {"merra2-weather": ["T10M"], "merra2-aerosol": ["TOTEXTTAU"], "era5": ["t2m", "tp", "t2m_max"]}
        for dataset, names in wanted.items():
            delivery = make_layer(tmp_path, dataset=dataset, variable=names, **table).read(DAY)
            assert delivery.is_final
            assert len(delivery.data.hours) == len(names[:2])
            for band in delivery.data.hours:
                np.testing.assert_allclose(by_hour(delivery, band), MIDDLES - 5.5, err_msg=band)
