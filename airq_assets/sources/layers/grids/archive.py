"""A user's gridded files: which of them a day needs, and what they hold."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from airq_assets.errors import InputError
from airq_assets.sources.layers.grids.daily import Fields, find
from airq_assets.sources.layers.grids.field import Field
from airq_assets.sources.layers.grids.frame import Frame
from airq_assets.sources.layers.grids.opening import date_in_name, open_fields
from airq_assets.sources.layers.grids.stack import DayValues, Stack, by_name, frame_for
from airq_assets.sources.layers.listing import Listing
from airq_assets.sources.layers.timing import DAY, SLOW, YEARLY, named_day, usual_step

if TYPE_CHECKING:
    from airq_assets.sources.layers.file import FileLayer

MOST_UNNAMED_VARIABLES = 40
MOST_CLASSES = 50
CLASS_BANDS = {"LC_Type1": (0, 255), "Map": (0,), "lccs_class": (0,), "landcover": ()}
"""Well-known bands of land-cover codes, and the codes in them that are no class."""


class Archive:
    def __init__(self, layer: "FileLayer", listing: Listing) -> None:
        self.layer, self.settings, self.listing = layer, layer.settings, listing
        self.version = listing.version
        self._open: dict[Path, list[tuple[str, Field]]] = {}

    def has(self, day: date) -> bool:
        return self.stack.has(self._fields_of(day), day)

    def read(self, day: date) -> DayValues | None:
        fields = self._fields_of(day)
        if self.listing.directives and fields and not fields.keys() & self.stack.steps.keys():
            find(next(iter(self.stack.steps)), fields, self.layer.where)
        return self.stack.read(fields, day)

    @cached_property
    def sample(self) -> Fields:
        """What sets the layer's grid and variables: every file, or with `{date}` those of the first day."""
        return self._fields(self.listing.first_from(self.layer.config.input_days()[0]))

    @cached_property
    def is_timeless(self) -> bool:
        return all(field.times is None for name in self.stack.steps for field in self.sample[name])

    @cached_property
    def stack(self) -> Stack:
        where, region = self.layer.where, self.layer.config.region
        wanted = {name: find(name, self.sample, where) for name in self.settings.variable or self._all_variables()}
        names = list(dict.fromkeys(name for variable in wanted.values() for name in variable.inputs))
        frame = frame_for([field for name in names for field in self.sample[name]], region, self.settings.scale, where)
        not_classes = CLASS_BANDS.get(names[0], ())
        if self.settings.classes and len(names) > 1:
            raise InputError(f"{where}.classes: needs one variable, and there are {', '.join(names)}")
        return Stack(
            region,
            frame,
            wanted,
            {name: self._step(self.sample[name]) for name in names},
            # A satellite, whose gaps are filled, sees only some hours of the day.
            needs_all_steps=not self.layer.fill,
            is_count=self.settings.reduce == "sum",
            classes=self.settings.classes or self._found_classes(names, frame, not_classes),
            not_classes=not_classes,
            keeps_hours=self.layer.keeps_hours,
        )

    def _all_variables(self) -> list[str]:
        names = [name for name, fields in self.sample.items() if not fields[0].is_extra_level]
        if len(names) > MOST_UNNAMED_VARIABLES or sum(bool(date_in_name(name)) for name in names) > 1:
            raise InputError(
                f"{self.layer.where}: {self.sample[names[0]][0].path} is a stack of {len(names):,} bands with no time "
                "axis to date them. Save one file a day and put {date:%Y%m%d} in path, or choose bands with variable"
            )
        return names

    def _step(self, fields: Sequence[Field]) -> np.timedelta64:
        if self.settings.cadence in ("slow", "daily"):
            return YEARLY if self.settings.cadence == "slow" else DAY
        stamps = np.unique([stamp for field in fields if field.times is not None for stamp in field.times])
        step = self.listing.step if self.listing.directives and len(stamps) < 2 else usual_step(stamps)
        # A satellite's rare clear days are not composites, unless the names are those of months or years.
        is_rare = self.layer.fill and (self.listing.names_days or not self.listing.directives)
        return min(step, DAY) if is_rare else step

    def _found_classes(self, names: list[str], frame: Frame, not_classes: Sequence[int]) -> dict[str, list[int]] | None:
        """Class codes are no quantity, so each class present becomes the share of a cell that it covers."""
        fields = self.sample[names[0]]
        is_marked = fields[0].has_legend or names[0] in CLASS_BANDS or self.layer.role == "land_cover"
        is_asked = self.settings.reduce == "classes"
        if not is_asked and (self.settings.reduce or len(names) > 1 or not (is_marked and fields[0].is_integer)):
            return None
        found = [np.unique(strip) for field in fields for strip in frame.strips([field], np.array([0]))]
        codes = [int(code) for code in np.unique(np.concatenate(found)) if code == code and code not in not_classes]
        if len(codes) > MOST_CLASSES:
            raise InputError(
                f"{self.layer.where}: {fields[0].path} has {len(codes)} class codes. List the ones you want in "
                'classes or, if they are quantities, set reduce = "mean"'
            )
        return {str(code): [code] for code in codes}

    def _fields_of(self, day: date) -> Fields:
        if not self.listing.directives:
            return self.sample
        steps = self.stack.steps.values()
        if self.listing.step < DAY or min(steps) < DAY:
            return self._fields(self.listing.near(day, reach=1))
        if max(steps) < SLOW:
            return self._fields(self.listing.near(day, reach=0))
        # Only the names can tell whether a later composite follows.
        held = named_day(self.listing.times, max(self.listing.step, *steps), day).tolist()
        fields = self._fields([path for path, stamp in self.listing.stamps.items() if stamp in held])
        return {name: [_held(field) for field in found] for name, found in fields.items()}

    def _fields(self, paths: Sequence[Path]) -> Fields:
        self._open = {path: self._open.get(path) or self._read(path) for path in paths}
        fields = by_name(field for path in paths for field in self._open[path])
        for found in fields.values():
            if len(undated := [field for field in found if field.times is None]) > 1 or 0 < len(undated) < len(found):
                self._refuse_undated(undated, found)
        return fields

    def _refuse_undated(self, undated: list[Field], found: list[Field]) -> None:
        """Files without a time are the tiles of one static layer, so no two may cover the same ground."""
        if len(undated) < len(found) or len({field.layout.grid for field in undated}) < len(undated):
            raise InputError(
                f"{self.layer.where}.path: {undated[0].path} has no time axis and no day in its name, and other files "
                "cover the same ground. Show where the date is, as in ndvi_{date:%Y%m}.tif"
            )

    def _goes_by_its_name(self, path: Path, times: np.ndarray) -> bool:
        """A composite is often stamped at its middle. A day's file must agree with its name."""
        if len(times) > 1 or path not in self.listing.stamps:
            return False
        named, stated = self.listing.stamps[path].date(), times[0].item().date()
        if self.listing.step == DAY and named != stated:
            raise InputError(f"{path}: is named after {named}, but its time axis says {stated}")
        return bool(self.listing.step >= SLOW)

    def _read(self, path: Path) -> list[tuple[str, Field]]:
        nodata = () if self.settings.nodata is None else (self.settings.nodata,)
        fields = []
        for name, field in open_fields(path, self.settings.crs, nodata):
            stamp = self.listing.stamps.get(path) or (date_in_name(field.path.name) if self.layer.is_pattern else None)
            if self.layer.ignores_a_lone_stamp:
                field = _held(field)
            elif stamp and (field.times is None or self._goes_by_its_name(path, field.times)):
                field = replace(field, times=np.array([stamp], "datetime64[s]"))
            if self.settings.accumulation and (field.accumulation != "none" or name in self.settings.variable):
                field = replace(field, accumulation=self.settings.accumulation)
            fields.append((name, field))
        # Software names a lone band after its file, so the name may change from day to day.
        if (
            len(fields) == 1
            and self.layer.is_geotiff
            and not self.settings.variable
            and fields[0][0] not in CLASS_BANDS
        ):
            return [(self.layer.name, fields[0][1])]
        return fields


def _held(field: Field) -> Field:
    return replace(field, times=None) if field.times is not None and len(field.times) == 1 else field
