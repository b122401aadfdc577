from datetime import date

import netCDF4
import numpy as np
import pytest

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets_tests.loopback import Reply
from airq_assets_tests.sources.layers.making import DAY, make_layer, value_at

SEARCH, FILE = "/search/granules.umm_json", r"/data/.*"


@pytest.fixture(scope="module")
def omi_file(tmp_path_factory):
    """Synthetic, in OMNO2d's layout. The column is the latitude, and west of 10.5° E is fill."""
    path, fill = tmp_path_factory.mktemp("omi") / "omi.he5", np.float32(-1.2676506e30)
    column = np.repeat(np.arange(-89.875, 90, 0.25)[:, None] * 1e15, 1440, axis=1)
    column[:, : 4 * 190 + 2] = fill
    with netCDF4.Dataset(path, "w") as file:
        group = file.createGroup("HDFEOS/GRIDS/ColumnAmountNO2/Data Fields")
        axes = [group.createDimension(f"phony_dim_{axis}", size) for axis, size in enumerate(column.shape)]
        group.createVariable("ColumnAmountNO2TropCloudScreened", "f4", axes, zlib=True)[:] = column
    return path.read_bytes()


def listed(host, *stamps):
    links = [{"Type": "GET DATA", "URL": f"{host}/data/OMI-Aura_L3-OMNO2d_{stamp}.he5"} for stamp in stamps]
    return Reply({"items": [{"umm": {"RelatedUrls": [link]}} for link in links]})


@pytest.fixture
def source(server, omi_file, tmp_path, monkeypatch):
    monkeypatch.setenv("EARTHDATA_TOKEN", "dummy-token")
    server.on(FILE, Reply(omi_file))
    server.on(SEARCH, listed(server.url, "2023m0903_v004-2024m0101t000000"), listed(server.url))
    return make_layer(tmp_path, source="earthdata", dataset="omi-no2", url=server.url)


def test_the_days_own_file_is_found_on_any_page_and_read_south_up(server, source):
    pages = [["2023m0902_v004-2023m0903t000000"], ["2023m0903_v004-2024m0101t000000"], []]
    server.on(SEARCH, lambda request: listed(server.url, *pages[int(request.query["page_num"]) - 1]))
    delivery = source.read(DAY)
    assert value_at(delivery, 45.125, 10.875) == pytest.approx(45.125)
    assert np.isnan(value_at(delivery, 45.125, 10.125))
    search, (download,) = server.asked(SEARCH)[0], server.asked(FILE)
    assert (search.query["version"], search.query["temporal[]"]) == ("004", "2023-09-03T00:00:00Z,2023-09-03T23:59:59Z")
    assert (search.headers["Authorization"], download.headers["Authorization"]) == (None, "Bearer dummy-token")
    assert download.path.endswith(delivery.note)
    assert "d_2023m0903" in delivery.note


def test_not_published_differs_from_nothing_observed(server, source):
    server.on(SEARCH, listed(server.url))
    with pytest.raises(NotPublishedError):
        source.read(DAY)
    server.on(SEARCH, listed(server.url), listed(server.url, "2023m0920_v004-2024m0101t000000"))
    assert source.read(DAY).data is None
    assert source.read(date(2004, 6, 1)).data is None


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (Reply(status=401), InputError, "EARTHDATA_TOKEN"),
        (Reply("<html>Accept the EULA</html>"), FetchError, "login page.*GESDISC"),
        (Reply(b"\x89HDF damaged"), FetchError, "damaged"),
        (Reply(b"\x89HDF" * 99, is_cut=True), FetchError, "5 attempts"),
        (Reply(status=404), FetchError, "404"),
    ],
)
def test_faults_are_never_an_empty_day(server, source, reply, error, message):
    server.on(FILE, reply)
    with pytest.raises(error, match=message):
        source.read(DAY)


def test_the_token_goes_to_no_other_host(server, source):
    server.on(SEARCH, listed("http://127.0.0.1:1", "2023m0903_v004-2024m0101t000000"))
    with pytest.raises(FetchError, match="gets no token"):
        source.read(DAY)


def test_check_and_probe(server, source, monkeypatch):
    assert source.probe([DAY]) > 1e6
    assert server.asked(FILE)
    monkeypatch.delenv("EARTHDATA_TOKEN")
    with pytest.raises(InputError, match="needs a NASA Earthdata account"):
        source.check([DAY])
