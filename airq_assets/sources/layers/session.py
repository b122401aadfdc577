"""The connection that is handed to providers' own clients, whose time-outs and retries are unbounded or absent."""

from typing import Any

import requests
from tenacity import RetryCallState, Retrying, retry_if_exception_type, retry_if_result, stop_after_attempt
from urllib3 import Retry

from airq_assets.sources import http

PASSING_FAULTS = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)
TURNED_AWAY = {429, 503}
"""The request was not carried out, so even one that starts a job can be repeated."""
PASSING_STATUSES = TURNED_AWAY | {408, 500, 502, 504}


class PatientSession(requests.Session):
    def __init__(self, timeout_seconds: float, starts_a_job: str | None = None) -> None:
        """`starts_a_job` is how the addresses end whose requests must not be carried out twice."""
        super().__init__()
        self._timeout_seconds, self._starts_a_job = timeout_seconds, starts_a_job
        # Without this, a default entry in .netrc would replace the provider's token.
        self.auth = lambda request: request

    def request(self, method: Any, url: Any, *arguments: Any, **options: Any) -> requests.Response:
        is_job = self._starts_a_job is not None and url.endswith(self._starts_a_job)
        statuses = TURNED_AWAY if is_job else PASSING_STATUSES
        retrying = Retrying(
            sleep=http.sleep,
            stop=stop_after_attempt(http.patience.attempts),
            wait=_wait,
            retry=retry_if_exception_type(() if is_job else PASSING_FAULTS)
            | retry_if_result(lambda response: response.status_code in statuses),
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),
        )
        timeouts = http.patience.timeouts(self._timeout_seconds)
        return retrying(super().request, method, url, *arguments, **options | {"timeout": timeouts})

    def rebuild_auth(self, prepared_request: requests.PreparedRequest, response: requests.Response) -> None:
        """A redirect to another host gets no credentials."""
        if self.should_strip_auth(str(response.request.url), str(prepared_request.url)):
            for header in ("Authorization", "PRIVATE-TOKEN"):
                prepared_request.headers.pop(header, None)


def _wait(state: RetryCallState) -> float:
    asked = state.outcome.result().headers.get("Retry-After") if state.outcome and not state.outcome.failed else None
    seconds = Retry().parse_retry_after(asked) if asked else 2.0**state.attempt_number
    return min(seconds, http.patience.longest_wait_seconds)
