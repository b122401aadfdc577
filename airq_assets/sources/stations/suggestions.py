"""Good `[[stations]]` tables for a place, for `airq init`."""

from collections.abc import Sequence
from importlib.resources import files

from tzfpy import get_tz

from airq_assets.spatial.grid import Bounds

_EEA_COUNTRIES = "AT BE BG CH CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK"


def suggest_stations(bounds: Bounds, pollutants: Sequence[str], is_open_ended: bool) -> list[dict[str, object]]:
    """The agency's own feed where there is one. Every feed has both pollutants."""
    west, south, east, north = bounds
    # The centre of a coastal region can be at sea.
    shares = ((0.5, 0.5), (0.25, 0.25), (0.25, 0.75), (0.75, 0.25), (0.75, 0.75))
    zones = (get_tz(west + x * (east - west), south + y * (north - south)) for x, y in shares)
    lines = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8").splitlines()
    countries = {line.split("\t")[2]: line[:2] for line in lines if not line.startswith("#")}
    country = next((countries[zone] for zone in zones if zone in countries), None)
    if country in ("US", "PR"):
        # AQS is verified but months behind. A monitor that both have counts once.
        return [{"source": "aqs"}, {"source": "airnow"}] if is_open_ended else [{"source": "aqs"}]
    return [{"source": "eea" if country in _EEA_COUNTRIES.split() else "openaq"}]
