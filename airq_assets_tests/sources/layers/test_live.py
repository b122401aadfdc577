"""Against the real services, with your own accounts: `make test-live`."""

from datetime import date

import numpy as np
import pytest

from airq_assets.sources.layers.earth_engine.presets import PRESETS
from airq_assets_tests.sources.layers.making import make_layer

pytestmark = pytest.mark.live

PO_VALLEY, SUMMER_DAY = (9, 45, 10, 46), date(2025, 8, 10)
PLAUSIBLE = {
    "tropomi-no2": ("no2", 0.2, 30),
    "cloud-fraction": ("cloud_fraction", 0, 1),
    "maiac-aod": ("aod", 0.01, 2),
    "maiac-aod-terra": ("aod", 0.01, 2),
    "maiac-aod-aqua": ("aod", 0.01, 2),
    "merra2-aerosol": ("pm25", 1, 100),
    "merra2-weather": ("T10M", 275, 310),
    "merra2-boundary-layer": ("PBLH", 100, 3000),
    "era5": ("ssrd", 5e6, 3.5e7),
    "era5-land": ("ssrd", 5e6, 3.5e7),
    "geos-cf": ("no2", 0.5, 80),
    "geos-cf-v1": ("no2", 0.5, 80),
    "cams": ("pm25", 1, 100),
    "evi": ("evi", 0.1, 0.8),
    "ndvi": ("ndvi", 0.2, 0.9),
    "fires": ("fire", 0, 0.01),
    "night-lights": ("radiance", 0.5, 50),
    "elevation": ("elevation", 200, 1500),
    "population": ("population", 50, 1000),
    "land-cover": ("built", 0.02, 0.3),
    "modis-land-cover": ("built", 0.02, 0.3),
}
"""Wide limits on the mean of one variable. They catch a wrong band, unit or scale factor."""


def read(tmp_path, **table):
    source = make_layer(tmp_path, bbox=PO_VALLEY, timezone="Europe/Rome", start=SUMMER_DAY, end=SUMMER_DAY, **table)
    source.check([SUMMER_DAY])
    source.probe([SUMMER_DAY])
    return source.read(SUMMER_DAY).data.bands


@pytest.mark.parametrize("preset", PRESETS)
def test_earth_engine(tmp_path, preset):
    variable, low, high = PLAUSIBLE[preset]
    bands = read(tmp_path, source="earth-engine", dataset=preset, variable=list(PRESETS[preset].variables))
    assert low <= np.nanmean(bands.get("x", bands.get(f"x_{variable}"))) <= high


@pytest.mark.parametrize(
    ("dataset", "band", "low", "high"),
    [
        ("era5", "x_ssrd", 5e6, 3.5e7),
        ("era5-land", "x_ssrd", 5e6, 3.5e7),
        ("era5-pressure-levels", "x_t_850", 275, 305),
    ],
)
def test_cds(tmp_path, dataset, band, low, high):
    assert low <= np.nanmean(read(tmp_path, source="cds", dataset=dataset)[band]) <= high


def test_omi(tmp_path):
    assert 0 < np.nanmean(read(tmp_path, source="earthdata", dataset="omi-no2")["x"]) < 30
