"""Names for sources, recipes and filling methods, whose modules are imported only when asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import Generic, TypeVar

from airq_assets.errors import InputError

T = TypeVar("T")


def suggestion(unknown: str, known: Iterable[str]) -> str:
    """The nearest known name or, if none is near, all of them."""
    choices = sorted(known)
    nearest = get_close_matches(unknown.lower(), choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(choices)}."


@dataclass(frozen=True)
class Registry(Generic[T]):
    kind: str
    classes: Mapping[str, str]
    """Name to `module:Class`."""

    def check(self, name: str, where: str) -> None:
        if name not in self.classes:
            raise InputError(f"{where}: unknown {self.kind} '{name}'. {suggestion(name, self.classes)}")

    def load(self, name: str, where: str = "airq") -> type[T]:
        self.check(name, where)
        return resolve_name(self.classes[name])
