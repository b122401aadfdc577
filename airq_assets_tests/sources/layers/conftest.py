import pytest

from airq_assets_tests.loopback import server, waits  # noqa: F401
from airq_assets_tests.sources.layers.offline import allow_only_loopback


@pytest.fixture(autouse=True)
def _no_accounts_and_no_network(request, monkeypatch, tmp_path):
    if not request.node.get_closest_marker("live"):
        allow_only_loopback(monkeypatch)
        monkeypatch.setenv("HOME", str(tmp_path))
        for name in ("GOOGLE_APPLICATION_CREDENTIALS", "CDSAPI_KEY", "CDSAPI_URL", "CDSAPI_RC", "EARTHDATA_TOKEN"):
            monkeypatch.delenv(name, raising=False)
