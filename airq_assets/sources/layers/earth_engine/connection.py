"""Earth Engine's client, signed in, with time-outs, bounded retries and errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock
from typing import Any

import ee
import httplib2
import requests
from google.auth.credentials import Credentials
from google.auth.exceptions import RefreshError, TransportError
from google.auth.transport.requests import Request
from google.oauth2 import credentials as logins
from google.oauth2 import service_account
from googleapiclient.errors import Error as ClientError

from airq_assets.errors import FetchError, InputError
from airq_assets.sources.http import UnreachableError
from airq_assets.sources.layers.earth_engine.account import HELP, Account
from airq_assets.sources.layers.session import PatientSession

TIMEOUT_SECONDS = 330
"""The service itself gives up on a request after five minutes."""

_connected: tuple[str, Account] | None = None
"""The client's state belongs to the whole process."""


class _Transport:
    """Signs requests itself, because Google's own signer also calls hosts other than Earth Engine."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials, self._session, self._lock = credentials, PatientSession(TIMEOUT_SECONDS), Lock()

    def request(
        self, uri: str, method: str = "GET", body: str | None = None, headers: dict[str, str] | None = None, **_: Any
    ) -> tuple[httplib2.Response, bytes]:
        with self._lock:
            if not self._credentials.valid:
                self._credentials.refresh(Request(self._session))
        signed = {**(headers or {}), "Authorization": f"Bearer {self._credentials.token}"}
        response = self._session.request(method, uri, data=body, headers=signed)
        return httplib2.Response({**response.headers, "status": response.status_code}), response.content


def _credentials(account: Account, where: str) -> Credentials:
    try:
        if "private_key" in account.secrets:
            return service_account.Credentials.from_service_account_info(account.secrets, scopes=ee.oauth.SCOPES)
        client = {"client_id": ee.oauth.CLIENT_ID, "client_secret": ee.oauth.CLIENT_SECRET}
        return logins.Credentials.from_authorized_user_info(client | account.secrets)
    except ValueError:
        raise InputError(f"{where}: the Earth Engine key in {account.path} is damaged. {HELP}") from None


@contextmanager
def connected(url: str, account: Account, where: str) -> Iterator[None]:
    """Requests in the block go to `url`, and their failures become FetchError or InputError."""
    global _connected
    try:
        if _connected != (url, account):
            _connected = None
            ee.Reset()
            ee.data.setMaxRetries(0)
            # With this list empty, the client would fetch it from another host, without a time-out.
            ee.deprecation.deprecated_assets = {"": None}  # type: ignore[dict-item]
            transport = _Transport(_credentials(account, where))
            ee.Initialize(credentials=None, url=url, http_transport=transport, project=account.project)
            _connected = url, account
        yield
    except RefreshError as error:
        if error.retryable:
            raise FetchError(f"{where}: Google's sign-in service is not answering") from None
        raise InputError(f"{where}: Google refused the Earth Engine credentials in {account.path}. {HELP}") from None
    except (requests.RequestException, TransportError) as error:
        raise UnreachableError(f"{where}: Earth Engine could not be reached ({type(error).__name__})") from None
    except (ee.EEException, ClientError) as error:
        reply = getattr(error, "resp", None) or getattr(error.__context__, "resp", None)
        status, reason = getattr(reply, "status", None), getattr(error, "reason", error)
        if status in (401, 403):
            raise InputError(f"{where}: Earth Engine refused project {account.project}: {reason} {HELP}") from None
        is_a_wrong_name = status == 404 or any(words in str(reason) for words in ("not found", "did not match any"))
        raise (InputError if is_a_wrong_name else FetchError)(f"{where}: Earth Engine: {reason}") from None
