import re
import tomllib
from pathlib import Path

import pytest

from airq_assets.config import load_config
from airq_assets.errors import InputError
from airq_assets.gapfill import FILLERS
from airq_assets.sources.layers import LAYER_SOURCES
from airq_assets.sources.layers.earth_engine.presets import PRESETS
from airq_assets.sources.stations import STATION_SOURCES
from airq_assets.spatial.region import map_grid
from airq_assets_tests.sources.layers.making import make_layer

ROOT = Path(__file__).parents[3]
EXAMPLES = ["china-no2", "china-pm25", "po-valley-no2", "thailand-pm25", "us-pm25"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_lacks_only_accounts_and_files(name, tmp_path):
    config = load_config(ROOT / "examples" / f"{name}.toml")
    map_grid(config.region)
    for table in config.stations:
        STATION_SOURCES.load(table.source)("stations", "stations", table.model_dump(), config, tmp_path)
    sources = {}
    for layer, table in config.layers.items():
        sources[layer] = LAYER_SOURCES.load(table.source)(layer, layer, table.model_dump(), config, tmp_path)
    for layer, source in sources.items():
        with pytest.raises(InputError, match=r"needs an? .* account|does not exist|No such file"):
            source.check(config.input_days())
        if isinstance(source.fill, str):
            FILLERS.load(source.fill).check({key: other.role for key, other in sources.items() if key != layer}, layer)
    assert (config.exposure is not None) == any(source.role == "population" for source in sources.values())
    assert (name == "po-valley-no2") == all(table.source != "earth-engine" for table in config.layers.values())


def test_the_manual_has_valid_tables_and_every_preset(tmp_path):
    manual = (ROOT / "docs/layers.md").read_text(encoding="utf-8")
    tables = [tomllib.loads(block)["layers"].popitem() for block in re.findall(r"```toml\n(.*?)```", manual, re.S)]
    assert {make_layer(tmp_path, name, **table).settings.source for name, table in tables} == {*LAYER_SOURCES.classes}
    assert [preset for preset in PRESETS if f"`{preset}`" not in manual] == []
