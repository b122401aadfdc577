"""What the sources that download readings have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from pathlib import Path
from time import time
from typing import TYPE_CHECKING, ClassVar, TypeVar

from airq_assets.errors import AirqError, NotPublishedError
from airq_assets.sources.source import Delivery
from airq_assets.sources.stations.station_source import StationSource

if TYPE_CHECKING:
    import pandas as pd

    from airq_assets.sources.stations.selection import Selection

T = TypeVar("T")
R = TypeVar("R")


class LiveSource(StationSource):
    is_download = True
    settles_in_days: ClassVar[int]
    """Late readings stop arriving this long after a day."""
    _batch: Sequence[date] = ()
    _fetched: Sequence[date] = ()
    _outcome: "Selection | AirqError | None" = None

    @abstractmethod
    def fetch(self, days: Sequence[date]) -> "pd.DataFrame":
        """At least those days' readings, in the form of `parsed`."""

    def is_final(self, day: date) -> bool:
        return day + timedelta(self.settles_in_days) < self.config.region.today()

    def prepare(self, days: Sequence[date]) -> None:
        self._batch, self._outcome = sorted(days), None

    def batch_of(self, day: date, prepared: Sequence[date]) -> list[date]:
        """The days to fetch together with this one."""
        return [other for other in prepared if timedelta(0) <= other - day < timedelta(35)]

    def read(self, day: date) -> Delivery["pd.DataFrame"]:
        selection, is_final = self._selection(day), self.is_final(day)
        if not is_final and not selection.has_readings_from(day):
            raise NotPublishedError(f"{self.where}: {self.name} has not published {day} yet")
        return Delivery(selection.day(day), is_final)

    def _selection(self, day: date) -> "Selection":
        from airq_assets.sources.stations.selection import Selection

        if self._outcome is None or day not in self._fetched:
            self._outcome, self._fetched = None, self.batch_of(day, self._batch) if day in self._batch else [day]
            try:
                self._outcome = Selection(self.fetch(self._fetched), self.config, self.name)
            except AirqError as error:
                # The batch's other days fail alike, without a round of retries each.
                self._outcome = error
        if isinstance(self._outcome, AirqError):
            raise self._outcome
        return self._outcome


def is_fresh(path: Path, lasts: timedelta) -> bool:
    return path.exists() and time() - path.stat().st_mtime < lasts.total_seconds()


def fetched_on(path: Path) -> date:
    return date.fromtimestamp(path.stat().st_mtime)


def concurrently(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    pool = ThreadPoolExecutor(8)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def verify_zip(path: Path) -> None:
    from zipfile import BadZipFile, ZipFile

    with ZipFile(path) as archive:
        if name := archive.testzip():
            raise BadZipFile(f"{name} fails its checksum")
