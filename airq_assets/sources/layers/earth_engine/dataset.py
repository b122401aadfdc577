"""How a dataset of Earth Engine's catalogue is described."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal

Image = Any
"""An `ee.Image`. The client is not imported until a request is made."""
Cadence = Literal["image", "static", "epoch", "slow", "daily", "overpass", "hourly"]
"""`image` is one image, `static` a collection of tiles, and `epoch` the last image up to the period's first year."""
STATIC = ("image", "static", "epoch")


@dataclass(frozen=True)
class Variable:
    make: Callable[[Image], Image]
    """Applied to each image, before the images of a day are combined."""
    units: str = ""
    is_total: bool = False
    """Of the hour that ends at the image's time."""


@dataclass(frozen=True)
class Collection:
    id: str
    first: date = date.min
    last: date = date.max


@dataclass(frozen=True)
class Dataset:
    description: str
    credit: str
    collections: Sequence[Collection]
    """A day comes from the first of these that has it, and never from two. Later ones are stand-ins."""
    cadence: Cadence
    cell: tuple[float, float]
    """Width and height in degrees."""
    variables: Mapping[str, Variable]
    delay_days: float = 0
    defaults: Sequence[str] = ()
    """The variables that a layer gets unless it names some. Empty means all."""
    fill: bool = False
    role: str | None = None
    is_zero_where_masked: bool = False
    """The provider masks what is known to be nil: sea, no people, no fire."""
    step_hours: Sequence[int] = (1,)
    is_hourly_mean: bool = False
    """An image is the mean of the UTC hour that its stamp falls in, and not an instant."""
    below: Mapping[str, float] = field(default_factory=dict)
    """Only images whose properties are under these values count."""
    satellite: str | None = None
    strict: Mapping[str, Variable] | None = None
    """The variables under `quality = "strict"`."""


def band(name: str, units: str = "", factor: float = 1, is_total: bool = False) -> Variable:
    """Earth Engine never applies a scale factor by itself."""
    return Variable(lambda image: image.select(name).multiply(factor), units, is_total)


def one_of(values: Image, codes: Sequence[int]) -> Image:
    return values.remap(list(codes), [1] * len(codes), 0)


def shares(name: str, classes: Mapping[str, Sequence[int]]) -> dict[str, Variable]:
    """Class codes are no quantity, so each class becomes the share of a cell that it covers."""

    def share(codes: Sequence[int]) -> Variable:
        return Variable(lambda image: one_of(image.select(name), codes), "1")

    return {label: share(codes) for label, codes in classes.items()}
