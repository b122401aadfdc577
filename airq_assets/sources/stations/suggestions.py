"""Good `[[stations]]` tables for a place, for `airq init`."""

from collections.abc import Sequence

from airq_assets.spatial.grid import Bounds

_UNITED_STATES = [
    (-125, 32, -95, 49),
    (-107, 25.8, -82.5, 47.5),
    (-83, 24.4, -66.9, 45),
    (-170, 54, -141, 72),
    (-161, 18, -154, 23),
]
_EEA_COUNTRIES = [
    (-10.7, 36, 2, 49.5),
    (-10.7, 51.3, -6, 55.4),
    (2, 37.5, 24, 71.3),
    (19, 34.5, 29.8, 48),
    (20, 53.9, 28.2, 70.1),
]


def suggest_stations(bounds: Bounds, pollutants: Sequence[str], is_open_ended: bool) -> list[dict[str, object]]:
    """The agency's own feed where there is one, by the region's centre. Every feed has both pollutants."""
    west, south, east, north = bounds
    longitude, latitude = (west + east) / 2, (south + north) / 2

    def is_in(boxes: Sequence[Bounds]) -> bool:
        return any(box[0] <= longitude <= box[2] and box[1] <= latitude <= box[3] for box in boxes)

    if is_in(_UNITED_STATES):
        # AQS is verified but months behind. A monitor that both have counts once.
        return [{"source": "aqs"}, {"source": "airnow"}] if is_open_ended else [{"source": "aqs"}]
    return [{"source": "eea" if is_in(_EEA_COUNTRIES) else "openaq"}]
