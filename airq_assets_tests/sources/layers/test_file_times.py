from datetime import date, timedelta

import eccodes
import numpy as np
import pytest

from airq_assets.errors import InputError
from airq_assets_tests.sources.layers.making import DAY, hours, make_layer, value_at, write_series, write_tif

TOTAL = {"units": "m", "GRIB_stepType": "accum"}


def values(source, *days, band="x"):
    deliveries = (source.read(day if isinstance(day, date) else date(2023, *day)) for day in days)
    return [delivery.data and value_at(delivery, 45.5, 10.5, band) for delivery in deliveries]


@pytest.mark.parametrize("timezone", ["America/Los_Angeles", "Pacific/Auckland"])
@pytest.mark.parametrize("clock", ["00:00", "12:00", "23:30"])
def test_the_stamp_of_a_daily_grid_names_the_local_day(tmp_path, timezone, clock):
    write_series(tmp_path / "a.nc", [f"2023-09-0{day} {clock}" for day in (1, 2, 3, 5)], v=[1, 2, 3, 5])
    source = make_layer(tmp_path, path="a.nc", timezone=timezone)
    assert values(source, (9, 3), (9, 4), (9, 5), (9, 6)) == [3, None, 5, None]


@pytest.mark.parametrize(
    ("timezone", "first_hour"), [("UTC", 24), ("Asia/Shanghai", 16), ("America/New_York", 29), ("Asia/Kolkata", 19)]
)
@pytest.mark.parametrize("path", ["all.nc", "day_{date:%Y%m%d}.nc", "day_*.nc"])
def test_hours_in_utc_become_local_standard_days(tmp_path, timezone, first_hour, path):
    times = hours("2023-09-02", 72)
    write_series(tmp_path / "all.nc", times, v=np.arange(72))
    for first in (0, 24, 48):
        write_series(tmp_path / f"day_{times[first]:%Y%m%d}.nc", times[first : first + 24], v=np.arange(24) + first)
    source = make_layer(tmp_path, path=path, timezone=timezone, variable=["v", "v_min", "v_max", "v_sum"])
    found = [values(source, DAY, band=band)[0] for band in ("x_v", "x_v_min", "x_v_max", "x_v_sum")]
    assert found == [first_hour + 11.5, first_hour, first_hour + 23, 24 * (first_hour + 11.5)]


def test_a_file_for_each_hour(tmp_path):
    for index, time in enumerate(hours("2023-09-02", 12, "6h")):
        write_tif(tmp_path / f"{time:%Y%m%d_%H}.tif", index)
    assert values(make_layer(tmp_path, path="{date:%Y%m%d_%H}.tif", timezone="Asia/Shanghai"), DAY) == [4.5]


def test_a_day_with_hours_missing_is_not_passed_off_as_whole(tmp_path):
    write_series(tmp_path / "a.nc", hours("2023-09-02", 60).delete(30), v=1)
    assert values(make_layer(tmp_path, path="a.nc"), (9, 2), (9, 3), (9, 4)) == [1, None, None]


def test_a_satellite_gives_the_mean_of_the_hours_that_it_saw(tmp_path):
    write_series(tmp_path / "a.nc", hours("2023-09-03 08:00", 4), v=[1, np.nan, 2, 6])
    assert values(make_layer(tmp_path, path="a.nc", fill=True), DAY) == [3]


def test_two_overpass_files_of_a_day_are_averaged(tmp_path):
    write_tif(tmp_path / "terra_20230903.tif", 1)
    write_tif(tmp_path / "aqua_20230903.tif", 3)
    assert values(make_layer(tmp_path, path="*_{date:%Y%m%d}.tif"), DAY) == [2]


def test_running_totals_are_not_summed(tmp_path):
    times = hours("2023-09-02", 72)
    running = ((times.hour - 1) % 24 + 1) * 0.001
    write_series(tmp_path / "land.nc", times, cell=0.1, attrs=TOTAL, tp=running)
    write_series(tmp_path / "regridded.nc", times, attrs=TOTAL, tp=running)
    for table in ({"path": "land.nc"}, {"path": "regridded.nc", "accumulation": "running"}):
        assert values(make_layer(tmp_path, timezone="Asia/Bangkok", **table), DAY) == pytest.approx([0.024])
    with pytest.raises(InputError, match="like a running total"):
        make_layer(tmp_path, path="regridded.nc").read(DAY)


def test_hourly_totals_on_the_land_grid_fail_loudly(tmp_path):
    write_series(tmp_path / "a.nc", hours("2023-09-03", 25), cell=0.1, attrs=TOTAL, tp=np.arange(25) % 2 * 0.001)
    with pytest.raises(InputError, match='accumulation = "hourly"'):
        make_layer(tmp_path, path="a.nc").read(DAY)
    assert values(make_layer(tmp_path, path="a.nc", accumulation="hourly"), DAY) == pytest.approx([0.012])


def test_real_era5_rain_ends_at_its_stamp_and_files_join(shared_data, tmp_path):
    path = shared_data / "formats/grids/era5-new-cds/data_stream*.nc"
    source = make_layer(tmp_path, path=path, bbox=(78, 17, 79, 18), variable=["tp", "wind_speed"])
    assert value_at(source.read(DAY), 17.5, 78.5, "x_tp") == pytest.approx(0.023407, rel=1e-4)
    last = source.read(date(2023, 9, 7))
    assert np.isnan(last.data.bands["x_tp"]).all()
    assert np.isfinite(last.data.bands["x_wind_speed"]).all()
    assert "tp" in last.note


@pytest.mark.parametrize(
    ("pattern", "variable", "day", "latitude", "longitude", "expected"),
    [
        ("omi/*", None, date(2025, 9, 3), 19.125, 73.125, 2.32609e15),
        ("omi/OMI-Aura_L3-OMNO2d_{date:%Ym%m%d}_*", None, date(2025, 9, 3), 19.125, 72.875, -6.96409e14),
        ("era5-old-cds/packed_t2m.nc", None, date(2019, 1, 1), 13, 77.5, 293.911),
        ("era5-old-cds/expver_monthly.nc", "u100", date(2021, 10, 20), 43, 7, -2.56),
        ("era5-grib/instant_and_accum.grib", "t2m", date(2020, 6, 23), 13.165, -59.543, 300.604),
        ("tropomi/openeo_daily_jombang.nc", None, date(2023, 10, 2), -7.452, 112.082, 3.75627e-5),
        ("tropomi/NO2_box_2_2_{date:%Y%m%d}.nc", None, date(2025, 8, 1), -2.124, 106.105, 2.61787e-5),
    ],
)
def test_real_files_as_layers(shared_data, tmp_path, pattern, variable, day, latitude, longitude, expected):
    table = {"path": shared_data / "formats/grids" / pattern} | ({"variable": variable} if variable else {})
    source = make_layer(tmp_path, bbox=(longitude, latitude, longitude + 0.1, latitude + 0.1), **table)
    source.check([day])
    assert value_at(source.read(day), latitude, longitude) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("path", ["evi_{date:%Y%m%d}.tif", "evi_*.tif", "evi.nc", "evi_{date:%Y%j}.nc"])
def test_a_composite_holds_until_the_next_but_not_for_ever(tmp_path, path):
    times = hours("2023-08-13", 3, "16D")
    write_series(tmp_path / "evi.nc", times, v=[0, 1, 2])
    for index, time in enumerate(times):
        write_tif(tmp_path / f"evi_{time:%Y%m%d}.tif", index)
        write_series(tmp_path / f"evi_{time:%Y%j}.nc", [time], v=index)
    days = (8, 12), (8, 13), (8, 28), (8, 29), (9, 29), (12, 1)
    assert values(make_layer(tmp_path, path=path), *days) == [None, 0, 0, 1, 2, None]


def test_files_named_by_month_or_year(tmp_path):
    write_tif(tmp_path / "2023/m_202309.tif", 9)
    write_tif(tmp_path / "y_2020.tif", 20)
    write_series(tmp_path / "mid_202309.nc", ["2023-09-16"], v=16)
    write_series(tmp_path / "daily_2023.nc", hours("2023-09-01", 3, "D"), v=[1, 2, 3])
    assert values(make_layer(tmp_path, path="{date:%Y}/m_{date:%Y%m}.tif"), (8, 31), (9, 30)) == [None, 9]
    assert values(make_layer(tmp_path, path="y_{date:%Y}.tif"), DAY) == [20]
    assert values(make_layer(tmp_path, path="mid_{date:%Y%m}.nc"), DAY) == [16]
    write_series(tmp_path / "from_20230901.nc", hours("2023-09-01", 3, "D"), v=[1, 2, 3])
    assert values(make_layer(tmp_path, path="from_{date:%Y%m%d}.nc"), DAY) == [3]
    assert values(make_layer(tmp_path, path="daily_{date:%Y}.nc"), DAY, (9, 4)) == [3, None]


def test_rare_days_of_a_satellite_are_not_taken_for_composites(tmp_path):
    for day in (1, 9):
        write_tif(tmp_path / f"2023090{day}.tif", day)
    for table in ({"fill": True}, {"cadence": "daily"}):
        assert values(make_layer(tmp_path, path="{date:%Y%m%d}.tif", **table), (9, 1), DAY) == [1, None]


def test_a_day_goes_stale_only_when_its_own_file_changes(tmp_path):
    days = [DAY + timedelta(offset) for offset in range(3)]
    for day in days[::2]:
        write_tif(tmp_path / f"{day}.tif", 1)
    source = make_layer(tmp_path, path="{date}.tif")
    before = list(map(source.signature, days))
    assert values(source, *days) == [1, None, 1]
    write_tif(tmp_path / f"{days[1]}.tif", 2)
    source.prepare(days)
    assert [source.signature(day) == old for day, old in zip(days, before, strict=True)] == [True, False, True]
    assert values(source, *days) == [1, 2, 1]


def test_a_file_that_was_read_can_be_replaced(tmp_path):
    source = make_layer(tmp_path, path="a.nc")
    for value in (1, 2):
        write_series(tmp_path / "a.nc", ["2023-09-03"], v=value)
        source.prepare([DAY])
        assert values(source, DAY) == [value]


def test_a_damaged_day_spoils_no_other(tmp_path):
    for day in (3, 5):
        write_series(tmp_path / f"2023090{day}.nc", [f"2023-09-0{day}"], v=day)
    (tmp_path / "20230904.nc").write_bytes(b"\x89HDF")
    source = make_layer(tmp_path, path="{date:%Y%m%d}.nc")
    with pytest.raises(InputError, match=r"20230904\.nc"):
        source.read(date(2023, 9, 4))
    assert values(source, DAY, (9, 5)) == [3, 5]


def test_a_file_whose_time_contradicts_its_name_is_refused(tmp_path):
    write_series(tmp_path / "20230903.nc", ["2023-09-03"], v=1)
    write_series(tmp_path / "20230904.nc", ["2023-09-03"], v=1)
    with pytest.raises(InputError, match=r"20230904\.nc: .*2023-09-03"):
        make_layer(tmp_path, path="{date:%Y%m%d}.nc").read(date(2023, 9, 4))


def test_grib_totals_from_several_forecast_runs(tmp_path):
    grid = {"Ni": 5, "Nj": 5, "iDirectionIncrementInDegrees": 0.25, "jDirectionIncrementInDegrees": 0.25}
    for axis, first, last in (("latitude", 46.0, 45.0), ("longitude", 10.0, 11.0)):
        grid |= {f"{axis}OfFirstGridPointInDegrees": first, f"{axis}OfLastGridPointInDegrees": last}
    with (tmp_path / "a.grib").open("wb") as file:
        for index, run in enumerate(hours("2023-09-02 18:00", 3, "12h")):
            for step in range(1, 13):
                message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib1")
                time = {"dataDate": int(f"{run:%Y%m%d}"), "dataTime": 100 * run.hour, "timeRangeIndicator": 4}
                eccodes.codes_set_key_vals(message, grid | time | {"paramId": 228, "P1": step - 1, "P2": step})
                eccodes.codes_set_values(message, np.full(25, float((12 * index + step) % 5)))
                eccodes.codes_write(message, file)
    assert values(make_layer(tmp_path, path="a.grib"), DAY, (9, 4)) == [sum(hour % 5 for hour in range(7, 31)), None]
    assert [path.name for path in tmp_path.glob("a.*")] == ["a.grib"]


def test_the_one_stamp_of_a_static_file_is_ignored(tmp_path):
    write_series(tmp_path / "a.nc", ["2025-01-01"], v=7)
    for table in ({"role": "elevation"}, {"cadence": "static"}):
        assert values(make_layer(tmp_path, path="a.nc", **table), DAY) == [7]
    with pytest.raises(InputError, match='cadence = "static"'):
        make_layer(tmp_path, path="a.nc").check([DAY])
