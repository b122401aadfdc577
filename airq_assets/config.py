"""The keys of `airq.toml` that all regions share. Each source validates its own keys with `Settings`."""

import re
import tomllib
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from airq_assets.errors import InputError
from airq_assets.registry import suggestion

Pollutant = Literal["no2", "pm25"]
POLLUTANTS: tuple[Pollutant, ...] = get_args(Pollutant)
POLLUTANT_LABELS = {"no2": "NO₂", "pm25": "PM2.5"}
DAY_HOURS = 24
"""Days are in standard time, so none is longer or shorter."""


def _beside_config(path: Path, info: ValidationInfo) -> Path:
    return (info.context or {}).get("folder", Path.cwd()) / path.expanduser()


def _known_timezone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        hint = suggestion(name, available_timezones())
        raise ValueError(
            f"unknown time zone '{name}'. {hint if hint.endswith('?') else 'Give a name such as Europe/Rome.'}"
        ) from None
    return name


def _layer_name(name: str) -> str:
    # A layer's name becomes a folder, a column and a Dagster asset key.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError("a layer's name must start with a letter and hold only letters, digits and underscores")
    if name.lower() in {"station_id", "latitude", "longitude", "date", "time", "pollutant", "value", "type"}:
        raise ValueError(f"'{name}' is a column of the collocated table: give the layer another name")
    return name


ConfigPath = Annotated[Path, AfterValidator(_beside_config)]
Timezone = Annotated[str, AfterValidator(_known_timezone)]


def standard_offset(timezone: str, day: date) -> timedelta:
    """Local standard time less UTC: the smaller of the year's winter and summer offsets."""
    zone = ZoneInfo(timezone)
    return min(zone.utcoffset(datetime(day.year, month, 15)) or timedelta() for month in (1, 7))


def days_between(first: date, last: date) -> list[date]:
    """Both ends included."""
    return [first + timedelta(offset) for offset in range((last - first).days + 1)]


class Settings(BaseModel):
    """One table of the config."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and cls.model_config["extra"] == "forbid":
            for key in table:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'. {suggestion(key, cls.model_fields)}")
        return table

    @classmethod
    def parse(cls, table: Mapping[str, Any], where: str, folder: Path) -> Self:
        """Validate `table`, with paths relative to `folder`. `where` names it in messages."""
        try:
            return cls.model_validate(table, context={"folder": folder})
        except ValidationError as error:
            raise InputError(_explain(error.errors()[0], where)) from None


def _explain(error: ErrorDetails, where: str) -> str:
    key = ".".join(str(part) for part in error["loc"] if isinstance(part, str) and "[" not in part)
    if error["type"] == "missing":
        problem = "is missing" if isinstance(error["loc"][-1], str) else "has too few values"
    elif error["type"] == "value_error":
        problem = error["msg"].removeprefix("Value error, ")
    else:
        problem = f"{error['msg']}, not {error['input']!r}"
    return ": ".join(filter(None, (where, key, problem)))


class Region(Settings):
    bbox: tuple[float, float, float, float] | None = None
    boundary: ConfigPath | None = None
    resolution: float = Field(gt=0)
    crs: str = "EPSG:4326"
    timezone: Timezone

    @model_validator(mode="after")
    def _has_an_extent(self) -> Self:
        if self.bbox is None:
            if self.boundary is None:
                raise ValueError("give bbox, boundary or both")
            return self
        west, south, east, north = self.bbox
        if not (-90 <= south <= 90 and -90 <= north <= 90):
            raise ValueError("bbox is [west, south, east, north], and has a latitude beyond 90°. Are they swapped?")
        if west >= east or west < -180 or east > 180:
            raise ValueError("bbox needs -180 ≤ west < east ≤ 180. A region cannot cross the antimeridian")
        if south >= north:
            raise ValueError("bbox is [west, south, east, north], and needs south < north")
        return self

    def day_start(self, day: date) -> datetime:
        """The UTC instant, without a zone, at which a local standard-time day begins."""
        return datetime(day.year, day.month, day.day) - standard_offset(self.timezone, day)

    def today(self) -> date:
        now = datetime.now(UTC)
        return (now + standard_offset(self.timezone, now.date())).date()


class Span(Settings):
    start: date
    end: date | None = None

    @model_validator(mode="after")
    def _is_in_order(self) -> Self:
        if self.end is not None and self.end < self.start:
            raise ValueError(f"end ({self.end}) is before start ({self.start})")
        return self


class Period(Span):
    step: Literal["day", "hour"] = "day"
    min_hours: int = Field(18, ge=1, le=24)
    """Valid hours that a daily mean needs."""

    @property
    def is_hourly(self) -> bool:
        return self.step == "hour"


class SourceTable(Settings):
    """A source's name. Its other keys are left for that source to validate."""

    model_config = ConfigDict(extra="allow")
    source: str


class ModelRegions(Settings):
    path: ConfigPath
    name: str
    """The attribute that names each shape's region. Shapes of one name make one region."""


class Model(Settings):
    recipe: str = "hybrid"
    compare: tuple[str, ...] = ()
    layers: tuple[str, ...] | None = None
    train: Span | None = None
    regions: ModelRegions | None = None
    """For a recipe with a model per region. Without them, it clusters the stations."""

    @model_validator(mode="before")
    @classmethod
    def _accept_a_pair_of_days(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and isinstance(train := table.get("train"), list) and len(train) == 2:
            return {**table, "train": {"start": train[0], "end": train[1]}}
        return table


class Evaluation(Settings):
    schemes: tuple[str, ...] = Field(("site", "block"), min_length=1)
    folds: int = Field(10, ge=2)
    repeats: int = Field(1, ge=1)
    seed: int = Field(0, ge=0)
    left_out_sites: Annotated[int, Field(ge=1)] | Literal["all"] = 50
    fillers: tuple[str, ...] | Literal["all"] = ()
    """Filling methods to compare on each filled layer."""
    sensors: tuple[str, str] | None = Field(None, exclude=True)
    """Two layers to compare. It is left out of dumps, since the model's own scores do not depend on it."""


class Exposure(Settings):
    standards: tuple[str, ...] = ()
    """Limits to count against, beside the WHO guidelines."""
    population: str | None = None
    """A layer. By default, the one whose role is population."""
    is_density: bool = False
    """Whether that layer is in people per km², if its own units do not say."""
    areas: ConfigPath | None = None
    name: str | None = None
    """The attribute of `areas` that names each."""

    @model_validator(mode="after")
    def _names_its_areas(self) -> Self:
        if (self.areas is None) != (self.name is None):
            raise ValueError("give both areas, a vector file, and name, the attribute that names each area")
        return self


class Schedule(Settings):
    """Times are on the region's clock."""

    hour: int = Field(7, ge=0, le=23)
    minute: int = Field(0, ge=0, le=59)
    retrain: str = "0 2 1 * *"
    """A cron expression. By default, monthly."""

    @property
    def update_cron(self) -> str:
        return f"{self.minute} {self.hour} * * *"


class Config(Settings):
    name: str
    pollutants: tuple[Pollutant, ...] = Field(min_length=1)
    store: ConfigPath = Field(Path("store"), validate_default=True)
    simulated: bool = False
    region: Region
    period: Period
    stations: tuple[SourceTable, ...] = Field(min_length=1)
    layers: dict[Annotated[str, AfterValidator(_layer_name)], SourceTable] = {}
    model: Model = Model()
    evaluation: Evaluation = Evaluation()
    exposure: Exposure | None = None
    schedule: Schedule = Schedule()
    _file: Path

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for name in self.model.layers or ():
            if name not in self.layers:
                raise ValueError(f"model.layers: there is no layer '{name}'. {suggestion(name, self.layers)}")
        if len(set(self.pollutants)) < len(self.pollutants):
            raise ValueError("pollutants: one is listed twice")
        if not self.days():
            raise ValueError(f"period.start: {self.period.start} is not over yet, so there is no day to map")
        return self

    @property
    def file(self) -> Path:
        return self._file

    def days(self) -> list[date]:
        """The days to map."""
        return self._finished_days(self.period)

    def training_days(self) -> list[date]:
        return self._finished_days(self.model.train or self.period)

    def input_days(self) -> list[date]:
        """The days whose readings and layers are needed, to map or to train."""
        return sorted({*self.days(), *self.training_days()})

    def _finished_days(self, span: Span) -> list[date]:
        yesterday = self.region.today() - timedelta(1)
        return days_between(span.start, min(span.end or yesterday, yesterday))


def load_config(path: Path) -> Config:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None
    return config_from(table, path)


def config_from(table: Mapping[str, Any], path: Path) -> Config:
    config = Config.parse(table, path.name, path.absolute().parent)
    config._file = path.absolute()
    return config
