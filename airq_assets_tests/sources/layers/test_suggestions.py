from datetime import date

import pytest

from airq_assets.sources.layers.suggestions import suggest_layers
from airq_assets_tests.sources.layers.making import make_layer


@pytest.mark.parametrize("bounds", [(8.5, 44.5, 11.5, 46), (73, 18, 135, 54)])
@pytest.mark.parametrize("pollutants", [["no2"], ["pm25"], ["no2", "pm25"]])
@pytest.mark.parametrize("is_open_ended", [False, True])
def test_suggestions_are_valid_and_of_a_workable_size(tmp_path, bounds, pollutants, is_open_ended):
    suggested = suggest_layers(
        bounds, pollutants, date(2023, 1, 1), date.today() if is_open_ended else date(2023, 2, 1)
    )
    sources = [make_layer(tmp_path, name, bounds, **table) for name, (_, table) in suggested.items()]
    daily = [source for source in sources if not source.is_static]
    assert {"elevation", "population"} <= {source.role for source in sources}
    assert max(source.grid.width * source.grid.height for source in daily) < 2_500_000
    assert sum(bool(source.fill) for source in daily) == len(pollutants)
    if is_open_ended:
        assert any(source.role == "ctm" and source.dataset.delay_days <= 1 for source in daily)
