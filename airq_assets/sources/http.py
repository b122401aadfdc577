"""HTTP for every provider: time-outs, bounded retries, whole downloads, and credentials that stay with their host."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from pathlib import Path
from time import sleep
from typing import Any, Self, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from airq_assets.errors import FetchError, InputError
from airq_assets.store.atomic import atomic

T = TypeVar("T")


@dataclass(frozen=True)
class Patience:
    attempts: int = 5
    connect_seconds: float = 20
    longest_silence_seconds: float = 600
    """Caps the time-out that suits each provider."""
    longest_wait_seconds: float = 3600

    def timeouts(self, silence_seconds: float) -> tuple[float, float]:
        return self.connect_seconds, min(silence_seconds, self.longest_silence_seconds)


patience = Patience()
SILENCE_SECONDS = 120


@contextmanager
def impatiently() -> Iterator[None]:
    """For a user who is waiting: every client of this process gives up soon."""
    global patience
    usual, patience = patience, Patience(2, connect_seconds=5, longest_silence_seconds=20, longest_wait_seconds=10)
    try:
        yield
    finally:
        patience = usual


class UnreachableError(FetchError):
    """The service as a whole gave no answer."""


class AbsentError(FetchError):
    """404. Only the caller knows whether that means not yet published, nothing observed, or a failure."""


class _PassingError(FetchError):
    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class Client:
    """One provider. `url` arguments are relative to `base_url`, or absolute.

    `credentials` are headers, sent only to the scheme, host and port of `base_url`, even after a redirect.
    If the provider refuses them, an InputError ends with `account_help`.
    Other arguments of the methods (`params`, `json`, `headers`) go to httpx.
    """

    def __init__(
        self, service: str, base_url: str, credentials: Mapping[str, str] | None = None, account_help: str = ""
    ) -> None:
        self._service = service
        self._credentials = credentials or {}
        self._account_help = account_help
        self._pause_seconds = 0.0
        connect, silence = patience.timeouts(SILENCE_SECONDS)
        self._client = httpx.Client(
            base_url=base_url,
            timeout=httpx.Timeout(silence, connect=connect),
            follow_redirects=True,
            event_hooks={"request": [self._sign]},
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def json(self, url: str, method: str = "GET", **request: Any) -> Any:
        def parse(response: httpx.Response) -> Any:
            try:
                return json.loads(self._body(response))
            except ValueError:
                raise _PassingError(f"{self._name(response.url)} did not answer with whole JSON") from None

        return self._call(method, url, request, parse)

    def text(self, url: str, method: str = "GET", **request: Any) -> str:
        return self._call(method, url, request, self._body).decode("utf-8-sig", "replace")

    def head(self, url: str) -> httpx.Headers:
        return self._call("HEAD", url, {}, lambda response: response.headers)

    def download(self, url: str, target: Path, verify: Callable[[Path], object] | None = None, **request: Any) -> None:
        """`target` appears whole or not at all. `verify` opens the file first, and raises if it is unsound."""

        def save(response: httpx.Response) -> None:
            with atomic(target) as partial:
                with partial.open("wb") as file:
                    file.writelines(response.iter_bytes())
                with partial.open("rb") as file:
                    self._refuse_page(response, file.read(200))
                try:
                    if verify:
                        verify(partial)
                except Exception as error:
                    cause = str(error).replace(str(partial), target.name)
                    raise _PassingError(f"{self._name(response.url)} sent a damaged file ({cause})") from None

        self._call("GET", url, request, save)

    def _call(self, method: str, url: str, request: dict[str, Any], consume: Callable[[httpx.Response], T]) -> T:
        def attempt() -> T:
            pause, self._pause_seconds = self._pause_seconds, 0
            if pause:
                sleep(pause)
            try:
                with self._client.stream(method, url, **request) as response:
                    self._check_status(response)
                    return consume(response)
            except httpx.RequestError as error:
                # The error's own text can quote a header.
                raise _PassingError(f"{self._name(error.request.url)} failed: {type(error).__name__}") from None

        retrying = Retrying(
            sleep=sleep,
            stop=stop_after_attempt(patience.attempts),
            wait=_wait,
            retry=retry_if_exception_type(_PassingError),
            reraise=True,
        )
        try:
            return retrying(attempt)
        except _PassingError as error:
            raise FetchError(f"{error}, after {patience.attempts} attempts") from None

    def _check_status(self, response: httpx.Response) -> None:
        status, wait = response.status_code, _asked_wait(response.headers)
        if response.is_success:
            if response.headers.get("x-ratelimit-remaining") == "0":
                self._pause_seconds = min(wait or 0, patience.longest_wait_seconds)
            return
        problem = f"{self._name(response.url)} answered {status} {httpx.codes.get_reason_phrase(status)}"
        if status in (401, 403) and self._credentials:
            raise InputError(f"{problem}. {self._account_help}".strip())
        if status == 404:
            raise AbsentError(problem)
        if status not in (408, 429) and status < 500:
            raise FetchError(problem)
        if wait is not None and wait > patience.longest_wait_seconds:
            raise FetchError(f"{problem}, and asks for a wait of {timedelta(seconds=round(wait))}")
        raise _PassingError(problem, wait if status in (429, 503) else None)

    def _sign(self, request: httpx.Request) -> None:
        home = self._client.base_url
        for name, secret in self._credentials.items():
            if (request.url.scheme, request.url.netloc) == (home.scheme, home.netloc):
                request.headers[name] = secret
            else:
                request.headers.pop(name, None)

    def _body(self, response: httpx.Response) -> bytes:
        self._refuse_page(response, response.read()[:200])
        return response.content

    def _refuse_page(self, response: httpx.Response, beginning: bytes) -> None:
        is_html = "text/html" in response.headers.get("content-type", "") and beginning.lstrip().startswith(b"<")
        if is_html or b"<!doctype html" in beginning.lower() or b"<html" in beginning.lower():
            raise FetchError(f"{self._name(response.url)} sent a web page instead of data, such as a login page")

    def _name(self, url: httpx.URL) -> str:
        """Without the query, which can hold a signature."""
        return f"{self._service}: {url.scheme}://{url.netloc.decode()}{url.path}"


def _asked_wait(headers: httpx.Headers) -> float | None:
    asked = headers.get("retry-after") or headers.get("x-ratelimit-reset", "")
    try:
        if asked.replace(".", "", 1).isdigit():
            return float(asked)
        return max((parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait_seconds", None)
    return 2.0**state.attempt_number if asked is None else asked
