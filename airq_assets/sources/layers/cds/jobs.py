"""A request's way through the CDS queue. A job outlives the run that submitted it."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import requests
from cdsapi.api import read_config
from ecmwf.datastores import Client, Remote
from ecmwf.datastores.processing import LinkError, ProcessingFailedError

from airq_assets.errors import FetchError, InputError, NotPublishedError
from airq_assets.sources import http
from airq_assets.sources.layers.session import PatientSession
from airq_assets.store.atomic import atomic

DEFAULT_URL = "https://cds.climate.copernicus.eu/api"
HELP = (
    "Register at https://cds.climate.copernicus.eu, accept the dataset's licence on its download page, and put the "
    "token from your profile in ~/.cdsapirc or CDSAPI_KEY"
)
TIMEOUT_SECONDS = 60
LONGEST_PAUSE_SECONDS = 60
SUBMISSIONS = 3


class TooLargeError(FetchError):
    """The request has to be split."""


class _LostJobError(FetchError):
    """Expired, dismissed or turned away by a full queue: the same request may yet succeed."""


def find_account(where: str, url: str | None) -> tuple[str, str]:
    """The service's address and the user's token."""
    path = Path(os.environ.get("CDSAPI_RC", Path.home() / ".cdsapirc"))
    stored = read_config(path) if path.is_file() else {}
    key = os.environ.get("CDSAPI_KEY", "").strip() or stored.get("key")
    url = (url or os.environ.get("CDSAPI_URL") or stored.get("url") or DEFAULT_URL).rstrip("/")
    if not key:
        raise InputError(f"{where}: needs a Copernicus Climate Data Store (CDS) account. {HELP}")
    if ":" in key or url.endswith("/v2"):
        raise InputError(f"{where}: the CDS key or address is for the service that closed in 2024. {HELP}")
    return url, key


class Jobs:
    def __init__(self, dataset: str, url: str | None, where: str) -> None:
        self._dataset, self._where = dataset, where
        self._url, key = find_account(where, url)
        session = PatientSession(TIMEOUT_SECONDS, starts_a_job="/execution")
        self._client = Client(self._url, key, session=session, maximum_tries=1, progress=False)

    def try_account(self) -> None:
        with self._explained():
            self._client.check_authentication()

    def fetch(self, request: Mapping[str, Any], target: Path, ticket: Path, wait_seconds: float) -> None:
        """Download the result to `target`. `ticket` names the job for as long as it can be resumed."""
        for submission in range(1, SUBMISSIONS + 1):
            try:
                with self._explained(ticket):
                    job = self._job(request, ticket)
                    self._wait(job, wait_seconds)
                    results = job.get_results()
                    self._download(results.location, results.content_length, target)
                return
            except _LostJobError:
                if submission == SUBMISSIONS:
                    raise
                http.sleep(LONGEST_PAUSE_SECONDS * (submission - 1))

    def _job(self, request: Mapping[str, Any], ticket: Path) -> Remote:
        if ticket.exists():
            return self._client.get_remote(json.loads(ticket.read_bytes())["id"])
        job = self._client.submit(self._dataset, dict(request))
        with atomic(ticket) as partial:
            partial.write_text(json.dumps({"id": job.request_id, "request": request}))
        return job

    def _wait(self, job: Remote, wait_seconds: float) -> None:
        waited, pause = 0.0, 1.0
        while not job.results_ready:
            if waited >= wait_seconds:
                raise FetchError(f"{self._where}: CDS job {job.request_id} is still queued. The next run resumes it")
            http.sleep(pause)
            waited, pause = waited + pause, min(pause * 1.5, LONGEST_PAUSE_SECONDS)

    def _download(self, location: str, size: int, target: Path) -> None:
        def verify(path: Path) -> None:
            if path.stat().st_size != size:
                raise FetchError(f"{path.stat().st_size:,} of {size:,} bytes")

        with http.Client(f"{self._where}: CDS", self._url) as client:
            client.download(location, target, verify)

    @contextmanager
    def _explained(self, ticket: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (requests.HTTPError, ProcessingFailedError, http.AbsentError) as error:
            status = getattr(getattr(error, "response", None), "status_code", 404)
            # After these, the job is over and cannot be resumed.
            if ticket and status in (400, 404):
                ticket.unlink(missing_ok=True)
            raise self._meaning(status, " ".join(str(error).split("\n")[1:]) or str(error)) from None
        except (requests.RequestException, LinkError) as error:
            raise http.UnreachableError(
                f"{self._where}: the CDS gave no usable answer ({type(error).__name__})"
            ) from None

    def _meaning(self, status: int, text: str) -> Exception:
        message = f"{self._where}: CDS: {text}"
        if "cost limits exceeded" in text or "too large" in text:
            return TooLargeError(message)
        if status in (401, 403):
            return InputError(f"{message.rstrip('.')}. {HELP}")
        if "available yet" in text:
            return NotPublishedError(text)
        return _LostJobError(message) if status == 404 or "has been rejected" in text else FetchError(message)
