"""The real clients, against synthetic stand-ins for the providers."""

from datetime import date, timedelta

import pandas as pd
import pytest
import yaml

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets.sources.stations import openaq
from airq_assets_tests.loopback import Reply
from airq_assets_tests.sources.stations import feeds
from airq_assets_tests.sources.stations.feeds import zipped

OLD = date(2023, 7, 2)
RECENT = date.today() - timedelta(2)


def test_aqs(server, sources):
    server.on("/daily_42602_2023.zip", zipped(feeds.AQS_DAILY, "1,2,3,42602,1,50,14.5,2023-07-02,ppb,1 HOUR,None,21,5"))
    (source,) = sources({"source": "aqs", "url": server.url})
    delivery = source.read(OLD)
    assert delivery.is_final
    assert delivery.data[["station_id", "hours", "value"]].to_numpy().tolist() == [["010020003", 21, 5]]
    assert source.read(OLD + timedelta(1)).data.empty
    assert len(server.requests) == 1
    with pytest.raises(NotPublishedError):
        source.read(RECENT)
    with pytest.raises(FetchError, match="404"):
        source.read(date(2020, 1, 1))


def test_aqs_hours_come_with_the_filter_samples_and_across_the_new_year(server, sources):
    header = f"{feeds.AQS_MONITOR},Units of Measure,Date Local,Time Local,Date GMT,Time GMT,Sample Measurement"
    last_hour = "1,2,3,42602,1,50,14.5,Parts per billion,2022-12-31,23:00,2023-01-01,05:00,7"
    server.on("/daily_42602_2022.zip|/hourly_42602_2023.zip", lambda request: zipped(header))
    server.on("/hourly_42602_2022.zip", zipped(header, last_hour))
    server.on("/daily_42602_2023.zip", zipped(feeds.AQS_DAILY, "1,2,4,42602,1,50,14,2023-01-01,ppb,24 HOUR,None,1,5"))
    (source,) = sources({"source": "aqs", "url": server.url}, timezone="America/New_York")
    source.config = source.config.model_copy(
        update={"period": source.config.period.model_copy(update={"step": "hour"})}
    )
    readings = source.read(date(2023, 1, 1)).data
    assert readings[["minutes", "value"]].to_numpy().tolist() == [[60, 7], [1440, 5]]
    assert set(readings["start"]) == {pd.Timestamp("2023-01-01 05:00")}


def test_airnow(server, sources):
    server.on(r"/2023/2023070[12]/HourlyAQObs_\d{10}\.dat", feeds.airnow_hour)
    (source,) = sources({"source": "airnow", "url": server.url})
    readings = source.read(OLD).data
    assert list(readings["start"]) == list(pd.date_range("2023-07-01 23:00", periods=24, freq="h"))
    assert (set(readings["value"]), set(readings["station_id"])) == ({5}, {"010020003"})
    with pytest.raises(NotPublishedError):
        source.read(RECENT)
    with pytest.raises(FetchError, match="0 of the 24"):
        source.read(date(2022, 1, 1))
    (later,) = sources({"source": "airnow", "url": server.url, "start": OLD})
    assert later.read(date(2022, 1, 1)).data is None
    assert later.census([date(2022, 1, 1), OLD])["stations"].tolist() == [0, 1]


def test_eea_prefers_verified_data_and_fetches_daily_series(server, sources):
    day = date(date.today().year - 1, 7, 2)
    (source,) = sources(feeds.serve_eea(server, day))
    readings = source.read(day).data[["station_id", "type", "minutes", "value"]].to_numpy().tolist()
    assert readings == [["CZ1", "traffic", 60, 20], ["CZ2", "background", 1440, 20]]
    assert server.asked("/ParquetFile/urls")[0].json["countries"] == ["CZ"]
    assert source.read(day + timedelta(5)).data.empty
    assert len(server.asked(r".*\.parquet")) == 4


def test_an_empty_list_from_the_eea_is_a_failure_and_not_an_empty_day(server, sources):
    (source,) = sources(feeds.serve_eea(server, OLD))
    server.on("/ParquetFile/urls", Reply("ParquetFileUrl\r\n"))
    with pytest.raises(FetchError, match="lists no file"):
        source.read(OLD)


def test_probes_and_counts_store_nothing(server, sources, open_aq, tmp_path):
    monitors = ["1,2,3,42602,1,50,14.5", "1,2,3,42602,2,50,14.5", "1,2,4,42602,1,30,14.5", "1,2,5,44201,1,50,14"]
    server.on("/annual_conc_by_monitor_.*", zipped(feeds.AQS_MONITOR, *monitors))
    server.on("/daily_42602_.*", Reply(bytes(1000)))
    server.on(".*HourlyAQObs.*", feeds.airnow_hour)
    tables = [{"source": name, "url": server.url} for name in ("aqs", "airnow")]
    aqs, airnow, eea = sources(*tables, feeds.serve_eea(server, OLD))
    days = [date(2019, 12, 31), date(2020, 1, 1)]
    counts = [source.census(days)["stations"].tolist() for source in (aqs, airnow, eea, open_aq())]
    assert counts == [[1, 1], [1, 1], [1, 2], [1, 1]]
    server.on(r".*(\.parquet|\.dat)", Reply(bytes(1000)))
    assert [source.probe(days) for source in (aqs, airnow, eea, open_aq())] == [2000, 48_000, 2000, 3000]
    assert not server.asked(".*far.*")
    assert not list(tmp_path.iterdir())


def test_running_means_do_not_count_as_stations(server, sources, open_aq):
    place = feeds.openaq_location() | {"provider": {"name": "Air4Thai"}}
    place["sensors"].append({"id": 72, "parameter": {"name": "pm25"}})
    server.on("/v3/locations", paged([place]))
    (source,) = sources({"source": "openaq", "url": f"{server.url}/v3"}, pollutants=("no2", "pm25"))
    assert source.census([OLD]).to_numpy().tolist() == [["no2", 2023, 1], ["pm25", 2023, 0]]


def measurement(start, minutes):
    end = start + timedelta(minutes=minutes)
    period = {"datetimeFrom": {"utc": f"{start}Z", "local": f"{start}+00:00"}, "datetimeTo": {"utc": f"{end}Z"}}
    return {"value": 0.01, "parameter": {"name": "no2", "units": "ppm"}, "period": period}


def paged(results):
    def reply(request):
        limit, page = int(request.query["limit"]), int(request.query["page"])
        return Reply({"meta": {"found": limit}, "results": results[(page - 1) * limit : page * limit]})

    return reply


@pytest.fixture
def open_aq(server, sources, monkeypatch):
    monkeypatch.setenv(openaq.KEY_VARIABLE, "dummy")
    monkeypatch.setattr(openaq, "PAGE_SIZE", 2)
    server.on("/v3/locations", Reply(status=429, headers={"x-ratelimit-reset": 9}), paged([feeds.openaq_location()]))
    table = {"source": "openaq", "url": f"{server.url}/v3", "archive_url": server.url}
    return lambda **keys: sources(table | keys, timezone="UTC")[0]


def test_openaq_api_pages_until_a_short_page(server, open_aq, waits):
    hours = pd.date_range(RECENT, periods=4, freq="h")
    server.on("/v3/sensors/70/measurements", paged([measurement(hour, 60) for hour in hours]))
    delivery = open_aq().read(RECENT)
    assert (list(delivery.data["start"]), set(delivery.data["unit"]), delivery.is_final) == (
        list(hours),
        {"ppm"},
        False,
    )
    assert [request.query["page"] for request in server.asked(".*measurements")] == ["1", "2", "3"]
    assert server.requests[0].query["bbox"].startswith("12.")
    assert waits == [9]


def test_a_recorded_full_page_is_followed_by_the_next(server, open_aq, shared_data, monkeypatch):
    monkeypatch.setattr(openaq, "PAGE_SIZE", 5)
    recording = yaml.safe_load((shared_data / "formats/stations/openaq_v3_measurements_full_page.yml").read_bytes())
    page = recording["http_interactions"][0]["response"]["body"]["string"]
    server.on("/v3/sensors/70/measurements", Reply(page), paged([]))
    open_aq().fetch([RECENT])
    assert [request.query["page"] for request in server.asked(".*measurements")] == ["1", "2"]


def archive(server, *stamps):
    path = "/records/csv.gz/locationid=7/year=2023/month=07/location-7-20230702.csv.gz"
    server.on(path, feeds.openaq_archive_file(dict.fromkeys(stamps, 0.01)))


def test_openaq_archive_needs_no_key_and_its_stamps_end_the_hour(server, open_aq, monkeypatch):
    monkeypatch.delenv(openaq.KEY_VARIABLE)
    archive(server, "2023-07-02T01:00", "2023-07-03T00:00")
    with pytest.raises(InputError, match=openaq.KEY_VARIABLE):
        open_aq().check([OLD])
    for _ in range(2):
        readings = open_aq(locations=[7], grade="low-cost").read(OLD).data
        assert (list(readings["start"].dt.hour), set(readings["grade"])) == ([0, 23], {"low-cost"})
    assert len(server.asked(".*20230702.*")) == 1


def test_openaq_daily_series_are_not_left_out(server, open_aq):
    archive(server, "2023-07-03T00:00")
    server.on("/v3/sensors/70/measurements", paged([measurement(pd.Timestamp(OLD), 1440)]))
    assert 1440 in set(open_aq().read(OLD).data["minutes"])
    assert {request.headers["X-API-Key"] for request in server.asked("/records/.*")} == {None}


PLACES = {"aqs": (-85, 33, -84, 34), "eea": (5.9, 49.5, 6.3, 49.9), "openaq": (-0.3, 51.4, 0, 51.6)}


@pytest.mark.live
@pytest.mark.parametrize("name", [*PLACES, "airnow"])
def test_the_real_provider_has_readings(sources, name):
    (source,) = sources({"source": name}, bbox=PLACES.get(name, PLACES["aqs"]), timezone="UTC")
    assert source.read(OLD).data.query("flag == ''")["value"].between(0, 500).mean() > 0.9
