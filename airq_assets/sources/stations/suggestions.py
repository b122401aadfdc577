"""Good `[[stations]]` tables for a place and period, for `airq init`."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from importlib.resources import files

from airq_assets.sources.source import Suggestion
from airq_assets.sources.stations.aqs import AQS, complete_from

_EEA_COUNTRIES = "AT BE BG CH CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LI LT LU LV MT NL NO PL PT RO SE SI SK"
_FIRST_EEA_YEAR, _FIRST_OPENAQ_YEAR = 2002, 2015
_FILES = {
    "CN": ("CNEMC's files hold China's whole network, with its list of sites.", "cnemc/china_sites_*.csv"),
    "TH": ("The Pollution Control Department's workbooks, with a table of coordinates.", "pcd/*.xlsx"),
    "IN": ("CPCB's exports, with a table of coordinates.", "cpcb/*.csv"),
}


def suggest_stations(timezone: str, pollutants: Sequence[str], first: date, last: date) -> list[Suggestion]:
    """The agency's own feed where there is one. Empty if no feed has the place and period."""
    country = _country(timezone)
    if country in ("US", "PR"):
        return list(_us_feeds(first, last))
    if country in _EEA_COUNTRIES.split():
        return [("Europe's official monitors.", {"source": "eea"})] if last.year >= _FIRST_EEA_YEAR else []
    comment = "Government monitors. Coverage differs by country and year: `airq check` counts them."
    if country == "TH" and "pm25" in pollutants:
        comment += " Air4Thai's PM2.5 is a running mean, which is not used: add the workbooks below."
    return [(comment, {"source": "openaq"})] if last.year >= _FIRST_OPENAQ_YEAR else []


def _us_feeds(first: date, last: date) -> Iterator[Suggestion]:
    if first < date.today() - timedelta(AQS.delay_days):
        yield "EPA's verified readings. 6 to 12 months late.", {"source": "aqs"}
    if unfinished := [year for year in range(first.year, last.year + 1) if date.today() < complete_from(year)]:
        since = {"start": date(unfinished[0], 1, 1)} if unfinished[0] > first.year else {}
        yield "Preliminary readings, out within hours.", {"source": "airnow", **since}


def suggest_files(timezone: str) -> Suggestion:
    if (national := _FILES.get(_country(timezone))) is None:
        return "Your own readings.", {"source": "file", "path": "stations.csv"}
    return national[0], {"source": "file", "path": national[1], "sites": "sites.csv"}


def _country(timezone: str) -> str:
    lines = files("tzdata.zoneinfo").joinpath("zone.tab").read_text(encoding="utf-8").splitlines()
    return next((line[:2] for line in lines if line.split("\t")[2:3] == [timezone]), "")
