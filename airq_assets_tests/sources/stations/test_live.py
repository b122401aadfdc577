"""The real clients, against synthetic stand-ins for the providers."""

import gzip
import io
import zipfile
from datetime import date, timedelta

import pandas as pd
import pytest

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets.sources.stations import openaq
from airq_assets.sources.stations.suggestions import suggest_stations
from airq_assets_tests.loopback import Reply

OLD = date(2023, 7, 2)
RECENT = date.today() - timedelta(2)


def zipped(text):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", text)
    return Reply(content.getvalue())


def test_aqs(server, sources):
    header = "State Code,County Code,Site Num,Parameter Code,POC,Latitude,Longitude,Date Local,Units of Measure,"
    header += "Sample Duration,Event Type,Observation Count,Arithmetic Mean\n"
    server.on("/daily_42602_2023.zip", zipped(header + "1,2,3,42602,1,50,14.5,2023-07-02,ppb,1 HOUR,None,21,5\n"))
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


def test_airnow(server, sources):
    def hour(request):
        stamp = pd.to_datetime(request.path[-14:-4], format="%Y%m%d%H")
        header = "AQSID,SiteName,Latitude,Longitude,GMTOffset,ValidDate,ValidTime,NO2_AQI,PM25,PM25_Unit,NO2,NO2_Unit"
        return Reply(f'{header}\n"007","Zé, a",50,14.5,-5,{stamp:%m/%d/%Y,%H:%M},80,,,5,PPB\n'.encode("cp863"))

    server.on(r"/2023/2023070[12]/HourlyAQObs_\d{10}\.dat", hour)
    (source,) = sources({"source": "airnow", "url": server.url})
    readings = source.read(OLD).data
    assert list(readings["start"]) == list(pd.date_range("2023-07-01 23:00", periods=24, freq="h"))
    assert set(readings["value"]) == {5}
    with pytest.raises(NotPublishedError):
        source.read(RECENT)
    with pytest.raises(FetchError, match="0 of the 24"):
        source.read(date(2022, 1, 1))


def test_eea_prefers_verified_data_and_fetches_daily_series(server, sources):
    day = date(date.today().year - 1, 7, 2)
    points = "Air Quality Station EoI Code,Sampling Point Id,Air Quality Station Type,Latitude,Longitude\n"
    server.on("/points", zipped(points + "CZ1,P.hour,traffic,50,14.5\nCZ2,P.day,background,50,14\nCZ3,P.far,,49,18\n"))

    def listing(request):
        names = [
            f"{server.url}/{request.json['dataset']}/P.{name}.parquet"
            for name in (request.json["aggregationType"], "far")
        ]
        return Reply("\r\n".join(["ParquetFileUrl", *names]))

    def series(request):
        dataset, period = int(request.path[1]), request.path.split(".")[1]
        start = pd.Timestamp(day)
        row = {
            "Samplingpoint": f"CZ/P.{period}",
            "Pollutant": 8,
            "Start": start,
            "End": start + pd.Timedelta(1, period),
        }
        row |= {
            "Value": 10.0 * dataset,
            "Unit": "ug.m-3",
            "AggType": period,
            "Validity": 1,
            "Verification": 5 - 2 * dataset,
        }
        return Reply(pd.DataFrame([row]).to_parquet())

    server.on("/ParquetFile/urls", listing)
    server.on(r"/\d/P\.(hour|day)\.parquet", series)
    (source,) = sources({"source": "eea", "url": server.url, "metadata_url": f"{server.url}/points"})
    readings = source.read(day).data[["station_id", "type", "minutes", "value"]].to_numpy().tolist()
    assert readings == [["CZ1", "traffic", 60, 20], ["CZ2", "background", 1440, 20]]
    assert server.asked("/ParquetFile/urls")[0].json["countries"] == ["CZ"]
    assert source.read(day + timedelta(5)).data.empty
    assert len(server.asked(r".*\.parquet")) == 4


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
    place = {"id": 7, "isMonitor": True, "coordinates": {"latitude": 50, "longitude": 14.5}}
    place |= {"datetimeFirst": {"utc": "2020-01-01"}, "datetimeLast": {"utc": str(date.today())}}
    place["sensors"] = [{"id": 70, "parameter": {"name": "no2"}}, {"id": 71, "parameter": {"name": "o3"}}]
    server.on("/v3/locations", Reply(status=429, headers={"x-ratelimit-reset": 9}), paged([place]))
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
    assert open_aq().census([OLD]).to_numpy().tolist() == [["no2", 2023, 1]]


def archive(server, *stamps):
    rows = [f"7,70,x,{stamp}+00:00,50,14.5,no2,ppm,0.01" for stamp in stamps]
    text = "\n".join(["location_id,sensors_id,location,datetime,lat,lon,parameter,units,value", *rows])
    path = "/records/csv.gz/locationid=7/year=2023/month=07/location-7-20230702.csv.gz"
    server.on(path, Reply(gzip.compress(text.encode())))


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


@pytest.mark.parametrize("name", PLACES)
def test_suggestions(name):
    assert suggest_stations(PLACES[name], ["no2"], False) == [{"source": name}]


@pytest.mark.live
@pytest.mark.parametrize("name", [*PLACES, "airnow"])
def test_the_real_provider_has_readings(sources, name):
    (source,) = sources({"source": name}, bbox=PLACES.get(name, PLACES["aqs"]), timezone="UTC")
    assert source.read(OLD).data.query("flag == ''")["value"].between(0, 500).mean() > 0.9
