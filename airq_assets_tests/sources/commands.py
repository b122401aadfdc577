"""The `airq` command in this process, where clients can reach only the tests' own servers."""

import sys

import pytest

from airq_assets.cli import main
from airq_assets_tests.sources.layers.offline import allow_only_loopback


@pytest.fixture
def airq(monkeypatch, tmp_path, capfd):
    """Gives the exit status, standard output and standard error. The user has no account."""
    allow_only_loopback(monkeypatch)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CDSAPI_RC", str(tmp_path / "absent"))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "absent"))
    for name in ("CDSAPI_KEY", "CDSAPI_URL", "EARTHDATA_TOKEN", "OPENAQ_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["airq", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capfd.readouterr()

    return run
