"""The spellings of units. dbt converts them."""

import re
import unicodedata

MICROGRAMS = "ug/m3"
MICROGRAMS_AT_FREEZING = "ug/m3 at 0C"
MIXING_RATIOS = ("ppb", "ppm")

_SPELLINGS = {
    MICROGRAMS: r"([uμ]g|mcg|microg(ram(me)?s?)?)(per)?(m3|cubicmet(er|re))(lc)?",
    "mg/m3": r"mgm3",
    "ppb": r"ppbv?|partsperbillion|nmolmol1?",
    "ppm": r"ppmv?|partspermillion",
}


def known_unit(text: str) -> str | None:
    letters = re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).lower())
    return next((unit for unit, spelling in _SPELLINGS.items() if re.fullmatch(spelling, letters)), None)


def usual_spelling(text: str) -> str:
    """An unknown unit stays as it is, so that it is reported."""
    return known_unit(text) or text
