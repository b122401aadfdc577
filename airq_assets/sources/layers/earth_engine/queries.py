"""What Earth Engine is asked: which images there are, and their pixels."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from math import isqrt

import ee
import numpy as np

from airq_assets.errors import FetchError
from airq_assets.sources.layers.earth_engine.dataset import Collection, Dataset, Variable
from airq_assets.sources.layers.variables import Wanted
from airq_assets.spatial.grid import Grid

MASKED = -9999
"""Masks are lost on the way, and a masked pixel would arrive as 0."""
REQUEST_BYTES = 32 * 2**20
"""The service's limit is 48 MiB."""
BYTES_PER_VALUE = 5
"""A float32, and a byte for its mask."""
LONGEST_SIDE = 4096
"""In pixels before reduction. Larger tiles run out of memory on the server."""
MOST_SAMPLES = 12
"""Along each side of a cell that is reduced. Finer data are read from Earth Engine's overviews."""
CONCURRENT_REQUESTS = 8
SETTLING = timedelta(days=3)
"""Images do not arrive in order, so a day counts as whole once there are images this much later."""
TIME = "system:time_start"
DAY, MOMENT = timedelta(days=1), timedelta(seconds=1)
FAR_PAST, FAR_FUTURE = datetime(1970, 1, 1), datetime(2100, 1, 1)


def _milliseconds(moment: datetime) -> int:
    return round(moment.replace(tzinfo=UTC).timestamp() * 1000)


@dataclass(frozen=True)
class Holdings:
    stamps: np.ndarray
    """Of the images that touch the region."""
    has_later: bool
    is_settled: bool


@dataclass(frozen=True)
class Queries:
    dataset: Dataset
    wanted: Mapping[str, Wanted]
    grid: Grid
    where: str

    def holdings(self, collection: Collection, start: datetime, end: datetime) -> Holdings:
        """The images from `start` to `end`, both included, and whether the collection has gone past them."""
        everywhere, here = self._images(collection), self._near(collection, start, end + MOMENT)
        later = (everywhere.filterDate(*map(_milliseconds, (since, FAR_FUTURE))) for since in (end, end + SETTLING))
        questions = [here.aggregate_array(TIME), *(images.limit(1).size() for images in later)]
        if self.dataset.satellite:
            questions.append(here.aggregate_array("SATELLITE"))
        stamps, has_later, is_settled, *satellites = ee.data.computeValue(ee.List(questions))
        times = np.array(stamps, "int64").astype("datetime64[ms]")
        if satellites:
            # A filter on a property that does not exist would look like a day without overpasses.
            if len(satellites[0]) != len(stamps) or set(satellites[0]) - {"T", "A"}:
                raise FetchError(
                    f"{self.where}: {collection.id} does not mark every image as Terra's or Aqua's. "
                    'Use dataset = "maiac-aod", which takes both'
                )
            times = times[np.array(satellites[0], str) == self.dataset.satellite]
        return Holdings(np.sort(times), bool(has_later), bool(is_settled))

    def stamps(self, collection: Collection) -> np.ndarray:
        """Every time at which a slow collection has an image of the region."""
        stamps = self._near(collection, FAR_PAST, FAR_FUTURE).aggregate_array(TIME).distinct().getInfo()
        return np.sort(np.array(stamps, "int64").astype("datetime64[ms]"))

    def versions(self, collection: Collection, start: datetime) -> list[str]:
        images = self._near(collection, start, start + DAY)
        return ee.data.computeValue(images.aggregate_array("PROCESSOR_VERSION").distinct())

    def static(self, collection: Collection) -> ee.Image:
        if self.dataset.cadence == "image":
            return self._variables(list(self.wanted), ee.Image(collection.id))
        tiles = self._images(collection).filterBounds(self._box)
        return tiles.map(lambda image: self._variables(list(self.wanted), image)).mosaic()

    def day(self, collection: Collection, start: datetime) -> ee.Image:
        """Each variable's statistic over the 24 hours from `start`."""
        groups: dict[tuple[str, bool], list[str]] = {}
        for name, wanted in self.wanted.items():
            is_total = self._variable(name).is_total
            groups.setdefault((wanted.statistic or ("sum" if is_total else "mean"), is_total), []).append(name)
        return ee.Image.cat(*(self._statistic(collection, start, *group, names) for group, names in groups.items()))

    def steps(self, collection: Collection, names: Sequence[str], stamps: np.ndarray) -> dict[str, np.ndarray]:
        """These variables at each stamp, asked for as the bands of one image."""
        bands = {stamp: [f"{name} {stamp}" for name in names] for stamp in stamps.tolist()}
        wanted = {band: self.wanted[name] for row in bands.values() for band, name in zip(row, names, strict=True)}
        wide = replace(self, wanted=wanted)
        image = ee.Image.cat(*(wide._at(collection, stamp, row) for stamp, row in bands.items()))
        pixels = wide.pixels(image, self.grid)
        return {name: np.stack([pixels[row[index]] for row in bands.values()]) for index, name in enumerate(names)}

    def pixels(self, image: ee.Image, grid: Grid) -> dict[str, np.ndarray]:
        if self.dataset.is_zero_where_masked:
            image = image.unmask(0, False)
        samples = min(round(grid.cell_height / self.dataset.cell[1]), MOST_SAMPLES)
        if samples > 1:
            # A composite has no grid of its own, and without this one pixel would stand for the whole cell.
            fine = [grid.cell_width / samples, 0, grid.west, 0, -grid.cell_height / samples, grid.north]
            image = image.setDefaultProjection(grid.crs, fine).reduceResolution(ee.Reducer.mean(), maxPixels=1024)
        image = image.toFloat().unmask(MASKED, False)
        side = min(isqrt(REQUEST_BYTES // BYTES_PER_VALUE // len(self.wanted)), LONGEST_SIDE // max(samples, 1))
        tiles = [
            np.s_[top : top + side, left : left + side]
            for top in range(0, grid.height, side)
            for left in range(0, grid.width, side)
        ]
        bands = {name: np.empty(grid.shape, np.float32) for name in self.wanted}
        with ThreadPoolExecutor(CONCURRENT_REQUESTS) as pool:
            replies = pool.map(partial(self._tile, image), (grid.window(*tile) for tile in tiles))
            for tile, reply in zip(tiles, replies, strict=True):
                for name, band in bands.items():
                    values = reply[self._band(name)]
                    band[tile] = np.where((values == MASKED) | ~np.isfinite(values), np.nan, values)
        return bands

    def _tile(self, image: ee.Image, grid: Grid) -> np.ndarray:
        placing = {"scaleX": grid.cell_width, "shearX": 0, "translateX": grid.west}
        placing |= {"shearY": 0, "scaleY": -grid.cell_height, "translateY": grid.north}
        size = {"width": grid.width, "height": grid.height}
        request = {"expression": image, "fileFormat": "NUMPY_NDARRAY"}
        try:
            reply = ee.data.computePixels(
                request | {"grid": {"dimensions": size, "affineTransform": placing, "crsCode": grid.crs}}
            )
        except (ValueError, EOFError):
            raise FetchError(f"{self.where}: Earth Engine's reply is not an array of pixels") from None
        if reply.shape != grid.shape or set(reply.dtype.names or ()) != set(map(self._band, self.wanted)):
            raise FetchError(f"{self.where}: Earth Engine sent other pixels or bands than were asked for")
        return reply

    def _statistic(
        self, collection: Collection, start: datetime, statistic: str, is_total: bool, names: Sequence[str]
    ) -> ee.Image:
        first = start + MOMENT if is_total else start
        images = self._near(collection, first, first + DAY)
        if self.dataset.satellite:
            images = images.filter(ee.Filter.eq("SATELLITE", self.dataset.satellite))
        return getattr(images.map(lambda image: self._variables(names, image)), statistic)()

    def _at(self, collection: Collection, stamp: datetime, names: Sequence[str]) -> ee.Image:
        return self._near(collection, stamp, stamp + MOMENT).map(lambda image: self._variables(names, image)).mosaic()

    def _variables(self, names: Sequence[str], image: ee.Image) -> ee.Image:
        return ee.Image.cat(*(self._variable(name).make(image).toFloat().rename(self._band(name)) for name in names))

    def _variable(self, name: str) -> Variable:
        return self.dataset.variables[self.wanted[name].inputs[0]]

    def _band(self, name: str) -> str:
        """Earth Engine allows fewer names than a config does."""
        return f"b{list(self.wanted).index(name)}"

    def _images(self, collection: Collection) -> ee.ImageCollection:
        images = ee.ImageCollection(collection.id)
        for name, limit in self.dataset.below.items():
            images = images.filter(ee.Filter.lt(name, limit))
        return images

    def _near(self, collection: Collection, start: datetime, end: datetime) -> ee.ImageCollection:
        return self._images(collection).filterDate(_milliseconds(start), _milliseconds(end)).filterBounds(self._box)

    @property
    def _box(self) -> ee.Geometry:
        return ee.Geometry.Rectangle(list(self.grid.bounds), self.grid.crs, False)
