"""The names of the cross-validation schemes, and the question that each answers."""

from collections.abc import Iterable

from airq_assets.errors import InputError
from airq_assets.registry import suggestion

SCHEMES = {
    "site": "Whole monitors are held out: the error at a place like those that have monitors.",
    "block": "All monitors of an area are held out together: the error far from any monitor.",
    "sample": "Single readings are held out, while the model keeps the same monitor's other days.",
    "day": "Whole days are held out: the error on a day when no monitor reports.",
    "leave-one-site-out": "One location is held out at a time, with the rest of the network in place.",
    "forward": "Fitted on earlier days and scored on later ones at held-out monitors, seeing nothing after the day.",
}


def check_schemes(names: Iterable[str], where: str) -> None:
    for name in names:
        if name not in SCHEMES:
            raise InputError(f"{where}: unknown scheme '{name}'. {suggestion(name, SCHEMES)}")
