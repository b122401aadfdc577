import json
from datetime import date, timedelta

import numpy as np
import pytest

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets.sources.layers.earth_engine import queries
from airq_assets.sources.layers.earth_engine.account import find_account
from airq_assets_tests.loopback import Reply
from airq_assets_tests.sources.layers.earth_engine_server import PIXELS, TOKEN, VALUES, EarthEngineServer, refusal
from airq_assets_tests.sources.layers.making import DAY, hours, make_layer, value_at

OFFLINE, NEAR_REAL_TIME = "COPERNICUS/S5P/OFFL/L3_NO2", "COPERNICUS/S5P/NRTI/L3_NO2"
NO2, MAIAC = "tropospheric_NO2_column_number_density", "MODIS/061/MCD19A2_GRANULES"
LATER = "2023-09-20"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """One server for all tests, since signing in is the slow part."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("account")
        with EarthEngineServer(patch, folder) as service:
            yield service, folder / "key.json"


@pytest.fixture
def service(running, monkeypatch, waits):
    service, key = running
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(key))
    service.assets = {OFFLINE: [], NEAR_REAL_TIME: []}
    service.requests.clear()
    for path in (PIXELS, VALUES):
        service.on(path, service.answer)
    return service


@pytest.fixture
def layer(service, tmp_path):
    return lambda **table: make_layer(tmp_path, source="earth-engine", **{"url": service.url, "scale": 10_000} | table)


def at(delivery, band="x"):
    return value_at(delivery, 45.53, 10.53, band)


def test_tropomi_is_the_mean_of_the_local_days_orbits(service, layer):
    for time, column in [
        ("02 15:59", 9e-4),
        ("02 16:00", 3e-4),
        ("03 05:30", -1e-4),
        ("03 07:00", -2e-3),
        ("03 16:00", 9e-4),
    ]:
        service.add(OFFLINE, f"2023-09-{time}", {NO2: column}, PROCESSOR_VERSION="2.5.0")
    service.add(OFFLINE, LATER, {NO2: 1})
    source = layer(dataset="tropomi-no2", timezone="Asia/Shanghai")
    delivery = source.read(DAY)
    assert at(delivery) == pytest.approx(6.02214)
    assert (delivery.is_final, delivery.note) == (True, f"{OFFLINE}, processor 2.5.0")
    assert (source.fill, source.is_static, delivery.data.units) == (True, False, {"x": "1e15 molecules/cm2"})


def test_near_real_time_stands_in_until_the_offline_day_is_whole(service, layer):
    source = layer(dataset="tropomi-no2")
    with pytest.raises(NotPublishedError):
        source.read(DAY)
    service.add(NEAR_REAL_TIME, "2023-09-03 12:00", {NO2: 1e-4})
    service.add(OFFLINE, "2023-09-03 10:00", {NO2: 2e-4})
    early = source.read(DAY)
    service.add(OFFLINE, LATER, {NO2: 1})
    late = source.read(DAY)
    assert [at(early), at(late)] == pytest.approx([6.02214, 12.04428])
    assert (early.is_final, late.is_final) == (False, True)
    assert "NRTI" in early.note


def test_masked_pixels_stay_missing_and_zero_stays_zero(service, layer):
    service.add(OFFLINE, "2023-09-03 12:00", {NO2: lambda longitude, _: np.where(longitude < 10.5, np.nan, 0)})
    service.add(OFFLINE, LATER, {NO2: 1})
    delivery = layer(dataset="tropomi-no2").read(DAY)
    assert np.isnan(value_at(delivery, 45.5, 10.25))
    assert value_at(delivery, 45.5, 10.75) == 0


def test_a_gap_in_the_archive_and_days_before_launch_are_final_and_empty(service, layer):
    for collection in (OFFLINE, NEAR_REAL_TIME):
        service.add(collection, LATER, {NO2: 1})
    for day in (DAY, date(2015, 1, 1)):
        delivery = layer(dataset="tropomi-no2").read(day)
        assert (delivery.data, delivery.is_final) == (None, True)
    assert not service.asked(PIXELS)


def flags(cloud=1, quality=0, model=0):
    return cloud | quality << 8 | model << 13


@pytest.mark.parametrize(
    ("qa", "by_default", "if_strict"),
    [
        (flags(), True, True),
        (flags(cloud=2, quality=11), True, False),
        (flags(quality=4, model=1), True, False),
        (flags(quality=4), False, False),
        (flags(quality=7, model=1), False, False),
        (flags(cloud=3), False, False),
    ],
)
def test_maiac_keeps_smoke_unless_strict(service, layer, qa, by_default, if_strict):
    service.add(MAIAC, "2023-09-03 10:00", {"Optical_Depth_055": 2500, "AOD_QA": qa})
    for table, is_kept in (({}, by_default), ({"quality": "strict"}, if_strict)):
        delivery = layer(dataset="maiac-aod", scale=50_000, **table).read(DAY)
        assert at(delivery) == pytest.approx(2.5 if is_kept else np.nan, nan_ok=True)


def test_recent_overpasses_are_provisional_until_later_ones_are_in(service, layer):
    day = date.today() - timedelta(5)
    finals = []
    for later in (0, 2, 4):
        service.add(MAIAC, f"{day + timedelta(later)} 10:00", {"Optical_Depth_055": 100, "AOD_QA": 1})
        finals.append(layer(dataset="maiac-aod").read(day).is_final)
    assert finals == [False, False, True]


def test_terra_and_aqua_are_apart_or_fail_loudly(service, layer):
    service.add(MAIAC, "2023-09-03 10:00", {"Optical_Depth_055": 100, "AOD_QA": 1}, SATELLITE="T")
    service.add(MAIAC, "2023-09-03 13:00", {"Optical_Depth_055": 300, "AOD_QA": 1}, SATELLITE="A")
    values = [at(layer(dataset=f"maiac-aod{suffix}").read(DAY)) for suffix in ("-terra", "-aqua", "")]
    assert values == pytest.approx([0.1, 0.3, 0.2])
    service.add(MAIAC, "2023-09-03 11:00", {"Optical_Depth_055": 100, "AOD_QA": 1})
    with pytest.raises(FetchError, match="Terra's or Aqua's"):
        layer(dataset="maiac-aod-terra").read(DAY)


def test_merra2_needs_all_24_hours(service, layer):
    masses = dict.fromkeys(["BCSMASS", "DUSMASS25", "OCSMASS", "SO2SMASS", "SO4SMASS", "SSSMASS25"], 1e-9)
    source = layer(dataset="merra2-aerosol", variable="pm25")
    for time in hours("2023-09-03 00:30", 47):
        service.add("NASA/GSFC/MERRA/aer/2", time, masses)
    delivery = source.read(DAY)
    assert at(delivery) == pytest.approx(4 + 132.14 / 96.06)
    assert (delivery.data.grid.cell_width, (delivery.data.grid.north + 0.25) % 0.5) == (0.625, 0)
    with pytest.raises(NotPublishedError, match="23 images"):
        source.read(date(2023, 9, 4))
    service.add("NASA/GSFC/MERRA/aer/2", LATER, masses)
    assert source.read(date(2023, 9, 4)).data is None


def test_era5_has_hourly_wind_speed_humidity_extremes_and_totals_that_end_at_their_stamp(service, layer):
    for index, time in enumerate(hours("2023-09-03", 25)):
        winds = {"u_component_of_wind_10m": 3 * (-1) ** index, "v_component_of_wind_10m": 4 * (-1) ** index}
        air = {"temperature_2m": 293.15, "dewpoint_temperature_2m": 283.15, "surface_pressure": index}
        service.add("ECMWF/ERA5_LAND/HOURLY", time, winds | air | {"total_precipitation_hourly": index})
    names = ["wind_speed", "u10", "relative_humidity", "sp_max", "tp"]
    delivery = layer(dataset="era5-land", variable=names).read(DAY)
    assert [at(delivery, f"x_{name}") for name in names] == pytest.approx([5, 0, 52.5, 23, sum(range(25))], abs=0.1)


def test_geos_cf_no2_is_in_micrograms(service, layer):
    for time in hours("2023-09-03", 24):
        service.add("NASA/GEOS-CF/v1/rpl/tavg1hr", time, {"NO2": 1e-9, "PS": 101_325, "T": 298.15})
    assert at(layer(dataset="geos-cf-v1", variable="no2").read(DAY)) == pytest.approx(1.88, abs=0.001)
    with pytest.raises(InputError, match="from 2025-08-04"):
        layer(dataset="geos-cf").check([DAY])


def test_cams_takes_one_forecast_run_for_each_hour(service, layer):
    for run in hours("2023-09-02", 4, "12h"):
        for ahead, time in enumerate(hours(run, 16, "3h")):
            bands = {"particulate_matter_d_less_than_25_um_surface": 1e-8 if ahead < 4 else 1}
            service.add("ECMWF/CAMS/NRT", time, bands, model_forecast_hour=3 * ahead)
    assert at(layer(dataset="cams", variable="pm25").read(DAY)) == pytest.approx(10)
    generic = layer(collection="ECMWF/CAMS/NRT", cadence="hourly", variable="any")
    with pytest.raises(FetchError, match="several images for one hour"):
        generic.read(DAY)


def test_a_composite_holds_until_the_next_and_is_fetched_once(service, layer):
    for time, evi in (("2023-08-13", 2000), ("2023-08-29", 4000)):
        service.add("MODIS/061/MOD13A2", time, {"EVI": evi, "SummaryQA": 0})
    source = layer(dataset="evi")
    deliveries = [source.read(date(2023, *day)) for day in ((8, 28), (8, 29), (9, 13), (9, 14))]
    assert [at(delivery) for delivery in deliveries] == pytest.approx([0.2, 0.4, 0.4, 0.4])
    assert [delivery.is_final for delivery in deliveries] == [True, True, True, False]
    assert len(service.asked(PIXELS)) == 2
    assert source.read(date(2023, 8, 12)).data is None


def test_land_cover_gives_shares_of_classes(service, layer):
    service.add("ESA/WorldCover/v200", None, {"Map": lambda longitude, _: np.where(longitude % 0.1 < 0.025, 50, 10)})
    source = layer(dataset="land-cover", variable=["built", "trees", "water"])
    delivery = source.read(DAY)
    assert source.is_static
    assert [at(delivery, band) for band in ("x_built", "x_trees", "x_water")] == pytest.approx([0.25, 0.75, 0])


def test_population_is_a_density_of_the_periods_epoch(service, layer):
    for year, people in ((2015, 1), (2020, 2), (2025, 3)):
        service.add("JRC/GHSL/P2023A/GHS_POP", f"{year}-01-01", {"population_count": people})
    source = layer(dataset="population")
    assert (at(source.read(DAY)), source.role, source.is_static) == (200, "population", True)


def test_no_detection_is_no_fire_and_the_stamp_names_the_day(service, layer):
    service.add("FIRMS", "2023-09-03", {"T21": lambda longitude, _: np.where(longitude < 10.55, 330, np.nan)})
    delivery = layer(dataset="fires", timezone="America/Denver").read(DAY)
    assert [at(delivery), value_at(delivery, 45.5, 10.95)] == pytest.approx([0.5, 0])


def test_any_image_by_its_id_is_tiled_under_the_size_limit(service, layer, monkeypatch):
    monkeypatch.setattr(queries, "REQUEST_BYTES", 5 * 20 * 20)
    service.add("users/me/own", None, {"b1": lambda longitude, latitude: longitude + 100 * latitude})
    raster = layer(image="users/me/own", variable="b1", factor=2).read(DAY).data
    centres = raster.grid.centres(*np.indices(raster.grid.shape))
    np.testing.assert_allclose(raster.bands["x"], 2 * (centres.longitude + 100 * centres.latitude), rtol=1e-6)
    sizes = [request.json["grid"]["dimensions"] for request in service.asked(PIXELS)]
    assert len(sizes) == 4
    assert max(size["width"] * size["height"] for size in sizes) == 400


@pytest.fixture
def elevation(service, layer):
    service.add("COPERNICUS/DEM/GLO30_2024_1", None, {"DEM": 120})
    return layer(dataset="elevation", scale=50_000)


def test_passing_faults_are_retried_as_asked(service, elevation, waits):
    cut = Reply(b"x" * 1000, is_cut=True)
    service.on(PIXELS, refusal(429, **{"Retry-After": "7"}), refusal(503), cut, service.answer)
    assert at(elevation.read(DAY)) == 120
    assert waits == [7, 4, 8]


@pytest.mark.parametrize(
    ("reply", "error", "attempts"),
    [
        (refusal(401), InputError, 1),
        (refusal(403), InputError, 1),
        (refusal(500), FetchError, 5),
        (Reply(b"x" * 1000, is_cut=True), FetchError, 5),
        (Reply("<html>Sign in</html>"), FetchError, 1),
        (Reply(b""), FetchError, 1),
    ],
)
def test_lasting_faults_are_errors_without_secrets(service, elevation, reply, error, attempts):
    service.on(PIXELS, reply)
    with pytest.raises(error, match=r"layers\.x") as raised:
        elevation.read(DAY)
    assert len(service.asked(PIXELS)) == attempts
    assert TOKEN not in str(raised.value)


def test_a_token_does_not_follow_a_redirect(service, elevation, server):
    server.on("/elsewhere", Reply(status=400))
    service.on(PIXELS, Reply(status=307, headers={"Location": f"{server.url}/elsewhere"}))
    with pytest.raises(FetchError):
        elevation.read(DAY)
    assert "Authorization" not in server.requests[0].headers


def test_probe_tries_the_asset_and_estimates_the_download(service, layer):
    assert layer(dataset="tropomi-no2").probe([DAY] * 10) == 10 * 4 * 36 * 28
    assert not service.asked(PIXELS)
    with pytest.raises(InputError, match="users/me/typo"):
        layer(image="users/me/typo", variable="b1").probe([DAY])


def test_a_refused_key_says_how_to_get_one(tmp_path, monkeypatch):
    with EarthEngineServer(monkeypatch, tmp_path) as service:
        service.on("/token", Reply({"error": "invalid_grant"}, 400))
        with pytest.raises(InputError, match=r"refused.*earthengine authenticate"):
            make_layer(tmp_path, source="earth-engine", dataset="elevation", url=service.url).probe([DAY])


def test_the_account_comes_only_from_its_usual_files(tmp_path):
    with pytest.raises(InputError, match=r"needs an Earth Engine account.*earthengine authenticate"):
        make_layer(tmp_path, source="earth-engine", dataset="elevation").check([DAY])
    (tmp_path / ".config/earthengine").mkdir(parents=True)
    (tmp_path / ".config/earthengine/credentials").write_text(json.dumps({"refresh_token": "secret", "project": "p"}))
    assert find_account("layers.x", "chosen").project == "chosen"
    assert "secret" not in repr(find_account("layers.x", None))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"dataset": "tropomi_no2"}, "Did you mean 'tropomi-no2'"),
        ({"dataset": "era5", "variable": "t2"}, "Did you mean 't2m'"),
        ({}, "give one of"),
        ({"collection": "a/b", "variable": "c"}, "cadence"),
        ({"dataset": "era5", "scale": 0.01}, "in metres"),
        ({"dataset": "era5", "url": "http://example.invalid"}, "https"),
    ],
)
def test_bad_keys(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        make_layer(tmp_path, source="earth-engine", **table)
