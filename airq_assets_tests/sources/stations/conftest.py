import pytest

from airq_assets.config import Config
from airq_assets.sources.stations import STATION_SOURCES
from airq_assets_tests.loopback import server, waits  # noqa: F401


@pytest.fixture
def sources(tmp_path):
    """Makes the sources of a config with these tables. The region is around Prague unless it is given."""

    def make(*tables, bbox=(14, 49.5, 15, 50.5), timezone="Europe/Prague", pollutants=("no2",)):
        region = {"bbox": bbox, "resolution": 0.1, "timezone": timezone}
        document = {"name": "test", "pollutants": pollutants, "region": region, "period": {"start": "2020-01-01"}}
        config = Config.parse({**document, "stations": tables}, "airq.toml", tmp_path)
        config._file = tmp_path / "airq.toml"
        return [
            STATION_SOURCES.load(table["source"])(f"s{n}", f"stations[{n}]", table, config, tmp_path / f"downloads{n}")
            for n, table in enumerate(tables, 1)
        ]

    return make
