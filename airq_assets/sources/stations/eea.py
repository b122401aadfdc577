"""The `eea` source of readings."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from airq_assets.config import Settings
from airq_assets.errors import FetchError, InputError
from airq_assets.sources.stations.live import LiveSource, concurrently, fetched_on, is_fresh, verify_zip

if TYPE_CHECKING:
    import pandas as pd

    from airq_assets.sources.http import Client

_RECENT, _VERIFIED, _BEFORE_2013 = 1, 2, 3
_VOCABULARY = "http://dd.eionet.europa.eu/vocabulary/aq/pollutant"


class EEASettings(Settings):
    source: str
    url: str = "https://eeadmz1-downloads-api-appservice.azurewebsites.net"
    metadata_url: str = (
        "https://discomap.eea.europa.eu/App/AQViewer/download?fqn=Airquality_Dissem.b2g.measurements&f=csv"
    )


class EEA(LiveSource):
    """Hourly and daily readings from the European Environment Agency: verified if there are any, else recent."""

    settings_model = EEASettings
    settings: EEASettings
    credit = "European Environment Agency, Air Quality e-Reporting"
    delay_days = 0.25
    settles_in_days = 7

    def fetch(self, days: Sequence[date]) -> "pd.DataFrame":
        import pandas as pd

        from airq_assets.sources.http import Client
        from airq_assets.sources.stations.parsed import joined, rows
        from airq_assets.sources.stations.sites import with_sites

        frame = joined([])
        with Client("EEA", self.settings.url) as client:
            for dataset in self._datasets(days):
                urls = self._urls(client, dataset)
                more = joined(concurrently(lambda url, dataset=dataset: self._series(client, url, dataset, days), urls))  # type: ignore[misc]
                # Where the verified data have a day, even one marked invalid, the recent data have no say.
                old, new = (
                    pd.MultiIndex.from_arrays([part["instrument"].astype(str), part["start"].dt.floor("D")])
                    for part in (frame, more)
                )
                frame = joined([frame, rows(more, ~new.isin(old))])
        return with_sites(frame, self._sites)

    def probe(self, days: Sequence[date]) -> int:
        from airq_assets.sources.http import Client

        with Client("EEA", self.settings.url) as client:
            self._listed(client, _RECENT, ["MT"], "day")
        return 0

    def _datasets(self, days: Sequence[date]) -> list[int]:
        """Best first. The year in which verified data hand over to recent data moves."""
        wanted = {
            _BEFORE_2013: days[0] <= date(2013, 1, 1),
            _VERIFIED: days[-1] >= date(2012, 12, 31) and days[0].year < date.today().year,
            _RECENT: days[-1].year >= date.today().year - 3,
        }
        return [dataset for dataset, is_wanted in wanted.items() if is_wanted]

    @cached_property
    def _sites(self) -> "pd.DataFrame":
        from airq_assets.sources.http import Client
        from airq_assets.sources.stations.sites import read_sites

        path = self.downloads / "sampling_points.zip"
        if not is_fresh(path, timedelta(30)):
            with Client("EEA", self.settings.url) as client:
                client.download(self.settings.metadata_url, path, verify_zip)
        return read_sites(path)

    def _urls(self, client: "Client", dataset: int) -> list[str]:
        """Of every sampling point that is not known to lie elsewhere. Some points report only daily values."""
        from airq_assets.sources.stations.selection import is_within
        from airq_assets.spatial.region import surroundings
        from airq_assets.tables import plain_name

        sites = self._sites
        is_near = is_within(sites["latitude"], sites["longitude"], surroundings(self.config.region))
        if not is_near.any():
            raise InputError(f"{self.where}: the EEA has no station in or near the region")
        near, far = ({plain_name(point[3:]) for point in sites.index[side]} for side in (is_near, ~is_near))
        countries = sorted({point[:2] for point in sites.index[is_near]})
        urls = {url for period in ("hour", "day") for url in self._listed(client, dataset, countries, period)}
        elsewhere = far - near
        return sorted(
            url for url in urls if plain_name(PurePosixPath(unquote(urlsplit(url).path)).stem) not in elsewhere
        )

    def _listed(self, client: "Client", dataset: int, countries: list[str], period: str) -> list[str]:
        from airq_assets.sources.stations.formats.eea import POLLUTANT_CODES

        codes = [f"{_VOCABULARY}/{code}" for code, name in POLLUTANT_CODES.items() if name in self.config.pollutants]
        query = {"countries": countries, "cities": [], "pollutants": codes, "dataset": dataset}
        reply = client.text("ParquetFile/urls", "POST", json={**query, "source": "API", "aggregationType": period})
        header, *urls = reply.strip().splitlines() or [""]
        if header.strip() != "ParquetFileUrl":
            raise FetchError(f"{self.where}: the EEA's list of files does not begin with ParquetFileUrl")
        return [url.strip() for url in urls if url.strip()]

    def _series(self, client: "Client", url: str, dataset: int, days: Sequence[date]) -> "pd.DataFrame":
        """A file is one sampling point's whole series."""
        import numpy as np
        from pyarrow.parquet import read_metadata

        from airq_assets.sources.stations.formats import eea
        from airq_assets.sources.stations.parsed import rows
        from airq_assets.sources.stations.settings import FileSettings

        path = Path(self.downloads, str(dataset), f"{sha256(url.encode()).hexdigest()[:24]}.parquet")
        if dataset == _RECENT:
            complete_from, lasts = days[-1] + timedelta(self.settles_in_days), timedelta(minutes=30)
        else:
            complete_from, lasts = date(days[-1].year + 2, 1, 1), timedelta(30)
        if not is_fresh(path, lasts) and not (path.exists() and fetched_on(path) > complete_from):
            client.download(url, path, read_metadata)
        frame = eea.read(path, FileSettings(path=path), self.config.pollutants)
        return rows(frame, frame["start"].between(np.datetime64(days[0]) - 1, np.datetime64(days[-1]) + 2, "left"))
