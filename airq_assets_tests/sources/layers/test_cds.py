from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets_tests.loopback import Reply
from airq_assets_tests.sources.layers.cds_server import JOB, KEY, RESULT_FILE, SUBMIT, CdsServer, refusal
from airq_assets_tests.sources.layers.making import DAY, make_layer, value_at


@pytest.fixture
def service(monkeypatch, tmp_path, waits):
    with CdsServer(monkeypatch, tmp_path) as service:
        yield service


@pytest.fixture
def layer(service, tmp_path):
    return lambda **table: make_layer(tmp_path, **{"source": "cds", "variable": "t2m"} | table)


def hour_of_month(time, *_):
    return (time - np.datetime64("2023-09-01")) / np.timedelta64(1, "h")


def at(delivery, band="x"):
    return value_at(delivery, 45.5, 10.5, band)


def kept(tmp_path):
    return sorted(path.name for path in (tmp_path / "downloads").rglob("*") if path.is_file())


def test_local_days_come_from_one_request_a_month(service, layer):
    service.weather["t2m"] = hour_of_month
    source = layer(timezone="Asia/Shanghai", start=date(2023, 9, 1), end=DAY)
    assert [at(source.read(day)) for day in source.config.days()] == pytest.approx([3.5, 27.5, 51.5])
    (dataset, august), (_, september) = service.jobs
    assert dataset == "reanalysis-era5-single-levels"
    assert (august["month"], august["day"], september["day"]) == (["08"], ["31"], ["01", "02", "03"])
    assert september["area"] == [47.0, 8.75, 44.0, 12.25]
    assert (len(september["time"]), september["product_type"]) == (24, ["reanalysis"])
    assert not any("PRIVATE-TOKEN" in request.headers for request in service.asked(RESULT_FILE))


def test_final_hours_are_never_asked_for_twice(service, layer):
    assert layer().read(DAY).is_final
    longer = layer(end=date(2023, 9, 5))
    for day in longer.config.days():
        longer.read(day)
    assert [inputs["day"] for _, inputs in service.jobs] == [["03"], ["04", "05"]]


@pytest.mark.parametrize("dataset", ["era5", "era5-land"])
def test_totals_wind_speed_humidity_and_extremes(service, layer, dataset):
    service.weather |= {"tp": hour_of_month, "sp": hour_of_month}
    service.weather["u10"] = lambda time, *_: 3 - 6 * (hour_of_month(time) % 2)
    names = ["tp", "wind_speed", "relative_humidity", "sp_min", "sp_max"]
    delivery = layer(dataset=dataset, variable=names, timezone="America/New_York").read(DAY)
    expected = [sum(range(54, 78)), 5, 52.5, 53, 76]
    assert [at(delivery, f"x_{name}") for name in names] == pytest.approx(expected, abs=0.1)
    assert ("product_type" in service.jobs[0][1]) == (dataset == "era5")


@pytest.mark.parametrize("names", [["t_850", "t_500", "r_850"], ["t_850", "r_850"]])
def test_pressure_levels(service, layer, names):
    service.weather["t"] = service.weather["r"] = lambda time, latitude, longitude, level: level
    delivery = layer(dataset="era5-pressure-levels", variable=names).read(DAY)
    assert [at(delivery, f"x_{name}") for name in names] == [int(name[2:]) for name in names]


def test_preliminary_data_are_provisional_and_then_replaced(service, layer, tmp_path):
    service.preliminary_from = pd.Timestamp("2023-09-01")
    early = layer().read(DAY)
    service.preliminary_from, service.weather["t2m"] = pd.Timestamp.max, lambda *_: 280
    late = layer().read(DAY)
    assert (early.is_final, "ERA5T" in early.note, late.is_final, at(late)) == (False, True, True, 280)
    assert kept(tmp_path) == ["2023-09-03.nc"]


def test_preliminary_data_wait_until_final_ones_can_exist(service, layer):
    day, service.preliminary_from = date.today() - timedelta(10), pd.Timestamp("2000-01-01")
    assert not any(layer(start=day, end=day).read(day).is_final for _ in range(2))
    assert len(service.jobs) == 1


def test_missing_hours_are_not_published_if_recent_and_a_failure_if_old(service, layer, tmp_path):
    for day, error in ((date.today() - timedelta(8), NotPublishedError), (DAY, FetchError)):
        service.newest_hour = pd.Timestamp(day) + pd.Timedelta(hours=17)
        with pytest.raises(error, match="fewer than 24 hours"):
            layer(start=day, end=day).read(day)
    for day in (date.today() - timedelta(8), date.today() - timedelta(2)):
        with pytest.raises(NotPublishedError):
            layer(start=day, end=day).read(day)
    assert (len(service.asked(SUBMIT)), kept(tmp_path)) == (3, [])


def test_a_queued_job_is_resumed_after_a_restart(service, layer, waits):
    service.status = "accepted"
    source = layer(wait_hours=0.1, end=date(2023, 9, 4))
    for day in source.config.days():
        with pytest.raises(FetchError, match="still queued"):
            source.read(day)
    assert 360 <= sum(waits) < 420
    service.status = "successful"
    assert at(layer(end=date(2023, 9, 5)).read(DAY)) == pytest.approx(293.15)
    assert [inputs["day"] for _, inputs in service.jobs] == [["03", "04"], ["05"]]


def test_an_expired_job_is_submitted_again(service, layer):
    service.on(JOB, refusal(404, "job not found"), service.job)
    assert layer().read(DAY).is_final
    assert len(service.jobs) == 2


def test_a_job_that_a_full_queue_rejects_is_submitted_again(service, layer):
    rejection = refusal(400, "The job has been rejected", "Too many queued requests for this dataset")
    service.on(f"{JOB}/results", rejection, service.results)
    assert layer().read(DAY).is_final
    assert len(service.jobs) == 2


def test_a_request_that_is_too_large_is_halved(service, layer):
    service.most_days = 2
    layer(end=date(2023, 9, 6)).read(DAY)
    assert [inputs["day"] for _, inputs in service.jobs] == [["03", "04"], ["05", "06"]]


def test_passing_faults_are_retried_as_asked(service, layer, waits):
    service.on(SUBMIT, refusal(429, "rate limit exceeded", **{"Retry-After": "9"}), service.submit)
    service.on(JOB, Reply(status=502), service.job)
    service.on(RESULT_FILE, Reply(b"\x89HDF" * 50, is_cut=True), service.file)
    assert at(layer().read(DAY)) == pytest.approx(293.15)
    assert (waits, len(service.jobs)) == ([9, 2, 2], 1)


@pytest.mark.parametrize(
    ("path", "reply", "error", "message"),
    [
        (SUBMIT, refusal(401, "permission denied"), InputError, "CDSAPI_KEY"),
        (SUBMIT, refusal(403, "required licences not accepted", "see https://a.invalid/b"), InputError, "a.invalid/b"),
        (SUBMIT, Reply(status=500), FetchError, "500"),
        (SUBMIT, Reply("<html>Sign in</html>"), FetchError, "no usable answer"),
        (f"{JOB}/results", refusal(400, "The job has failed", "MARS returned no data"), FetchError, "MARS"),
        (RESULT_FILE, Reply(b"\x89HDF short"), FetchError, "damaged"),
        (RESULT_FILE, Reply("<html>Sign in</html>"), FetchError, "web page"),
    ],
)
def test_lasting_faults_are_errors_and_keep_no_data(service, layer, tmp_path, path, reply, error, message):
    service.on(path, reply)
    with pytest.raises(error, match=message) as raised:
        layer().read(DAY)
    assert KEY not in str(raised.value)
    assert len(service.asked(SUBMIT)) == 1
    assert all(name.endswith(".job") for name in kept(tmp_path))


def test_the_key_does_not_follow_a_redirect(service, layer, server):
    service.on(SUBMIT, Reply(status=307, headers={"Location": f"{server.url}/elsewhere"}))
    with pytest.raises(FetchError):
        layer().read(DAY)
    assert not any("PRIVATE-TOKEN" in request.headers for request in server.asked("/elsewhere"))
    assert server.requests


def test_probe_tries_the_key_and_submits_nothing(service, layer, monkeypatch, tmp_path):
    assert layer().probe([DAY] * 2) == 2 * layer().probe([DAY]) > 0
    monkeypatch.setenv("CDSAPI_KEY", "wrong")
    with pytest.raises(InputError, match="permission denied"):
        layer().probe([DAY])
    assert not service.jobs
    assert not (tmp_path / "downloads").exists()


def test_check_names_the_missing_account(tmp_path):
    source = make_layer(tmp_path, source="cds")
    with pytest.raises(InputError, match=r"needs a Copernicus.*Register at"):
        source.check([DAY])
    (tmp_path / ".cdsapirc").write_text("key: 1234:abcd\n")
    with pytest.raises(InputError, match="closed in 2024"):
        source.check([DAY])
    with pytest.raises(InputError, match="Did you mean 't2m'"):
        make_layer(tmp_path, source="cds", variable="2m_temperature")
