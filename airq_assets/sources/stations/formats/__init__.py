"""Layouts of station files. Each module has `matches(glimpse)` and `read(path, settings, pollutants)`."""

STATION_FORMATS = {
    name: f"{__name__}.{name}" for name in ("aqs", "airnow", "eea", "openaq", "cnemc", "thailand", "cpcb", "plain")
}
"""In the order in which they are tried."""
