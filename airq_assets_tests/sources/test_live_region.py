"""A synthetic region that has only live sources, from stand-ins for the providers through to maps."""

# Fixtures are imported, and then named as arguments.
# ruff: noqa: F811

import os
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from airq_assets_tests.loopback import Reply, server, waits  # noqa: F401
from airq_assets_tests.region import Region, concentration, day, towns
from airq_assets_tests.sources.commands import airq  # noqa: F401
from airq_assets_tests.sources.layers import cds_server, earth_engine_server
from airq_assets_tests.sources.stations import feeds

DAYS = [day(number) for number in range(1, 9)]
FAILING, LATE = DAYS[1], DAYS[-1]
OPENAQ_KEY = "dummy-openaq-key"
CONFIG = """\
name = "synthetic"
pollutants = ["no2"]
simulated = true
region = {{bbox = [10.0, 45.0, 11.5, 46.0], resolution = 0.05, timezone = "UTC"}}
period = {{start = {start}, end = {end}}}
stations = [{{source = "aqs", url = "{feeds}"}}, {{source = "openaq", url = "{feeds}/v3", archive_url = "{feeds}"}}]
layers.column = {{source = "earth-engine", dataset = "tropomi-no2", scale = 5000, url = "{engine}"}}
layers.height = {{source = "earth-engine", dataset = "elevation", scale = 5000, url = "{engine}"}}
layers.weather = {{source = "cds", variable = ["t2m", "tp"], url = "{cds}/api"}}
evaluation = {{schemes = ["site"], folds = 3}}
"""


def serve_stations(server):
    sites = np.random.default_rng(0).uniform((45, 10), (46, 11.5), (24, 2)).round(4)
    rows = [
        f"1,1,{number},42602,1,{y},{x},{each},ppb,1 HOUR,None,24,{concentration(y, x, each) / 1.8804:.3f}"
        for number, (y, x) in enumerate(sites)
        for each in DAYS
    ]
    server.on("/daily_42602_2022.zip", feeds.zipped(feeds.AQS_DAILY, *rows))
    server.on("/v3/locations", Reply({"results": [feeds.openaq_location(45.5, 10.7)]}))

    def archive(request):
        first = pd.Timestamp(request.path[-15:-7])
        ppm = concentration(45.5, 10.7, first) / 1880.4
        return feeds.openaq_archive_file({first + timedelta(hours=n): ppm * (1 + n % 2 / 99) for n in range(1, 25)})

    server.on("/records/.*", archive)


def publish_column(engine, each, product="OFFL"):
    def column(x, y):
        return np.where(np.sin(4 * x + 3 * y + each.toordinal()) > 0.5, np.nan, concentration(y, x, each) * 3e-6)

    engine.add(f"COPERNICUS/S5P/{product}/L3_NO2", f"{each} 12:30", {"tropospheric_NO2_column_number_density": column})


@pytest.fixture
def engine(airq, monkeypatch, tmp_path):
    with earth_engine_server.EarthEngineServer(monkeypatch, tmp_path) as service:
        service.add("COPERNICUS/DEM/GLO30_2024_1", None, {"DEM": lambda x, y: 500 - 400 * towns(y, x)})
        yield service


@pytest.fixture
def cds(airq, monkeypatch, tmp_path):
    with cds_server.CdsServer(monkeypatch, tmp_path) as service:
        yield service


@pytest.mark.slow
def test_live_sources_through_to_maps(airq, server, engine, cds, monkeypatch, tmp_path):
    region, printed = Region(tmp_path), []
    region.config.write_text(CONFIG.format(start=DAYS[0], end=LATE, feeds=server.url, engine=engine.url, cds=cds.url))
    monkeypatch.setenv("OPENAQ_API_KEY", OPENAQ_KEY)
    serve_stations(server)
    for each in DAYS[:-1]:
        publish_column(engine, each)
    # The offline product's newest day may be incomplete, so the near-real-time one stands in for it.
    publish_column(engine, DAYS[-2], "NRTI")

    def run(*options, command="run"):
        for service in (server, engine, cds):
            service.requests.clear()
        status, *output = airq(command, region.config, *options)
        printed.extend(output)
        return status

    assert run(command="check") == 0, printed[-1]
    assert not region.store.exists()

    # The failing day's request is the one whose range ends at the next midnight and starts at its own.
    span = [str(int(pd.Timestamp(FAILING + timedelta(days)).timestamp() * 1000)).encode() for days in (0, 1)]
    engine.on(
        earth_engine_server.PIXELS,
        lambda request: Reply(status=500) if all(edge in request.body for edge in span) else engine.answer(request),
    )
    assert run() == 1
    assert str(FAILING) in printed[-1]
    assert set(region.maps()) == set(DAYS) - {FAILING}, printed[-1]
    assert (region.tags(LATE)["status"], region.tags(LATE)["lacked"]) == ("provisional", "column")

    engine.on(earth_engine_server.PIXELS, engine.answer)
    publish_column(engine, LATE)
    publish_column(engine, LATE + timedelta(4))
    assert run() == 0, printed[-1]
    assert (len(engine.asked(earth_engine_server.PIXELS)), server.requests, cds.requests) == (3, [], [])
    assert {(region.tags(each)["status"], region.tags(each)["lacked"]) for each in DAYS} == {("final", "nothing")}
    assert region.query("select count(*) from station_days") == [(25 * len(DAYS),)]
    latitude, longitude = np.meshgrid(45.975 - 0.05 * np.arange(20), 10.025 + 0.05 * np.arange(30), indexing="ij")
    for each, bands in region.maps().items():
        truth = concentration(latitude, longitude, each)
        assert np.abs(bands[0] - truth).mean() < np.abs(truth.mean() - truth).mean() / 2

    for options in ((), ("--force",)):
        assert run(*options) == 0, printed[-1]
        assert server.requests + engine.requests + cds.requests == []

    private_key = pd.read_json(os.environ["GOOGLE_APPLICATION_CREDENTIALS"], typ="series")["private_key"]
    secrets = [OPENAQ_KEY, cds_server.KEY, earth_engine_server.TOKEN, private_key.splitlines()[1]]
    written = {path: path.read_bytes() for path in region.store.rglob("*") if path.is_file()}
    assert any("dagster" in path.parts for path in written)
    written["output"] = "".join(printed).encode()
    assert [name for name, content in written.items() if any(secret.encode() in content for secret in secrets)] == []
