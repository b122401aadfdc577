"""Agencies' real files, against values that were computed from them independently."""

import pandas as pd
import pytest

from airq_assets.config import POLLUTANTS
from airq_assets.sources.stations.clocks import in_utc
from airq_assets.sources.stations.daily_means import build_marts
from airq_assets.sources.stations.inspection import COLUMNS, inspect_stations
from airq_assets.sources.stations.loading import load
from airq_assets.sources.stations.readings import write_readings
from airq_assets.sources.stations.settings import FileSettings

SITES = {
    "china_sites_*": "china_station_list_2020-01-01.csv",
    "eea_SPO*": "eea_DataExtract_CZ.csv",
    "airnow_Hourly*": "airnow_monitoring_site_locations.dat",
    **dict.fromkeys(["aqs_*", "airnow_daily*", "thai_*", "air4thai_44t*", "cpcb_*", "openaq_archive*"]),
}


def read(folder, pattern, sites=None):
    settings = FileSettings(path=folder / pattern, sites=sites and folder / sites)
    return in_utc(load(sorted(folder.glob(pattern)), settings, POLLUTANTS), None)


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "formats/stations"


@pytest.fixture(scope="module")
def marts(folder, tmp_path_factory):
    frame = pd.concat(read(folder, pattern, sites) for pattern, sites in SITES.items())
    path = tmp_path_factory.mktemp("samples") / "readings.parquet"
    write_readings(frame.assign(source="file"), path)
    return build_marts([path], frame["date"].unique().astype("datetime64[D]").tolist(), "UTC").tables


@pytest.mark.parametrize(
    ("station", "pollutant", "period", "mean", "days"),
    [
        ("010730023", "no2", "2021-01-05", 28.94, 1),
        ("010790002", "pm25", "1998-01", 11.87, 9),
        ("371830014", "pm25", "2022-02-04", 4.66, 1),
        ("370630015", "pm25", "2018-07-11", 16.7, 1),
        ("CZ0ALEG", "no2", "2023-03-02", 75.16, 1),
        ("CZ0ALEG", "no2", "2023-08-01", 18.63, 1),
        ("CZ0ALEG", "no2", "2023-08-05", None, 0),
        ("1003A", "no2", "2019-01-01", 44.04, 1),
        ("1003A", "pm25", "2019-01-01", 31.46, 1),
        ("1002A", "no2", "2019-01-01", None, 0),
        ("10000", "no2", "2018-10", None, 0),
        # Its 363 rows average 29.05, but 30 June is there twice, with 15.
        ("35T", "pm25", "2021", (29.05 * 363 - 15) / 362, 362),
        ("35T", "pm25", "2019", 36.21, 365),
        ("44t", "pm25", "2024-02-01", 20.04, 1),
        ("Silk Board, Bengaluru - KSPCB", "no2", "2022-03-02", 38.93, 1),
        ("chandkheda_ahmedabad", "no2", "2026-01-05", 18.07, 1),
        ("chandkheda_ahmedabad", "pm25", "2026-01-05", 50.80, 1),
    ],
)
def test_daily_means(marts, station, pollutant, period, mean, days):
    means = marts["station_days"].query("station_id == @station and pollutant == @pollutant")
    values = means["value"][means["date"].astype(str).str.startswith(period)]
    assert (len(values), values.mean() if days else None) == (days, pytest.approx(mean, abs=0.006))


def test_sites_and_hours(marts):
    stations = marts["stations"].groupby("station_id").first()
    assert list(stations.loc["CZ0ALEG", ["latitude", "type"]]) == [50.0724, "traffic"]
    assert list(stations.loc[["1003A", "000020104"], "longitude"]) == [116.434, -63.1306]
    hours = marts["station_hours"].query("pollutant == 'no2'").groupby(["station_id", "date"])["value"].mean()
    assert hours["10000"].to_dict() == {pd.Timestamp("2018-10-17"): 47}
    assert hours["000020104"].to_dict() == {pd.Timestamp("2022-12-31"): pytest.approx(1.9 * 1.8804)}


def test_replies(folder):
    latest = read(folder, "air4thai_latest.json").query("flag == ''")
    assert latest[["station_id", "pollutant", "value"]].to_numpy().tolist() == [["119t", "no2", 0]]
    assert list(read(folder, "openaq_v3_hours.json")["value"]) == [6, 7.5]
    recorded = read(folder, "openaq_v3_measurements_full_page.yml")
    start = recorded["start"] - pd.to_timedelta(recorded["offset_minutes"].astype(float), "min")
    assert list(recorded["minutes"]) == [30] * 5
    assert recorded["value"][start.dt.floor("h") == "2023-03-01 06:00"].mean() == pytest.approx(1.01)


def test_inspect_keeps_stations_without_coordinates(folder):
    means = inspect_stations(folder / "thai_pcd_PM2.5(2021).xlsx")
    assert list(means) == COLUMNS
    assert means["latitude"].isna().all()
    assert means.astype({"date": str}).set_index(["station_id", "date"]).at[("35T", "2021-03-13"), "value"] == 107
