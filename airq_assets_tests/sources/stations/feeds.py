"""Synthetic stand-ins for the station feeds, as scripts for a loopback server."""

import gzip
import io
import zipfile
from datetime import date

import pandas as pd

from airq_assets_tests.loopback import Reply

AQS_MONITOR = "State Code,County Code,Site Num,Parameter Code,POC,Latitude,Longitude"
AQS_DAILY = f"{AQS_MONITOR},Date Local,Units of Measure,Sample Duration,Event Type,Observation Count,Arithmetic Mean"
EEA_POINTS = """\
Air Quality Station EoI Code,Sampling Point Id,Air Quality Station Type,Latitude,Longitude,Air Pollutant,\
Operational Activity Begin,Operational Activity End
CZ1,P.hour,traffic,50,14.5,NO2,01/01/2004 00:00:00,
CZ2,P.day,background,50,14,NO2,01/01/2020 00:00:00,
CZ3,P.far,,49,18,NO2,01/01/2004 00:00:00,
CZ4,P.closed,,50,14.2,NO2,01/01/2004 00:00:00,07/07/2016 23:59:59
CZ5,P.ozone,,50,14.3,O3,01/01/2004 00:00:00,
"""


def zipped(*lines):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "\n".join(lines))
    return Reply(content.getvalue())


def airnow_hour(request):
    stamp = pd.to_datetime(request.path[-14:-4], format="%Y%m%d%H")
    header = "AQSID,SiteName,Latitude,Longitude,GMTOffset,ValidDate,ValidTime,NO2_AQI,PM25,PM25_Unit,NO2,NO2_Unit"
    row = f'"840010020003","Zé, a",50,14.5,-5,{stamp:%m/%d/%Y,%H:%M},80,,,5,PPB'
    return Reply(f"{header}\n{row}\n".encode("cp863"))


def serve_eea(server, day):
    """Each point has a reading of ten times the dataset's number on that day. Returns the source's table."""

    def listing(request):
        names = (request.json["aggregationType"], "far")
        urls = [f"{server.url}/{request.json['dataset']}/P.{name}.parquet" for name in names]
        return Reply("\r\n".join(["ParquetFileUrl", *urls]))

    def series(request):
        dataset, period, start = int(request.path[1]), request.path.split(".")[1], pd.Timestamp(day)
        row = {"Samplingpoint": f"CZ/P.{period}", "Pollutant": 8, "Start": start, "AggType": period}
        row |= {"End": start + pd.Timedelta(1, period), "Value": 10.0 * dataset, "Unit": "ug.m-3"}
        table = pd.DataFrame([row | {"Validity": 1, "Verification": 5 - 2 * dataset}])
        return Reply(table.to_parquet(use_deprecated_int96_timestamps=True))

    server.on("/points", zipped(EEA_POINTS))
    server.on("/ParquetFile/urls", listing)
    server.on(r"/\d/P\.(hour|day)\.parquet", series)
    return {"source": "eea", "url": server.url, "metadata_url": f"{server.url}/points"}


def openaq_location(latitude=50, longitude=14.5):
    place = {"id": 7, "isMonitor": True, "coordinates": {"latitude": latitude, "longitude": longitude}}
    place |= {"datetimeFirst": {"utc": "2020-01-01"}, "datetimeLast": {"utc": str(date.today())}}
    return place | {"sensors": [{"id": 70, "parameter": {"name": "no2"}}, {"id": 71, "parameter": {"name": "o3"}}]}


def openaq_archive_file(ppm_by_stamp):
    rows = [f"7,70,x,{stamp}+00:00,50,14.5,no2,ppm,{ppm}" for stamp, ppm in ppm_by_stamp.items()]
    text = "\n".join(["location_id,sensors_id,location,datetime,lat,lon,parameter,units,value", *rows])
    return Reply(gzip.compress(text.encode()))
