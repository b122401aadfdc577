"""Tells a webhook about failures."""

import logging
import os
from collections.abc import Sequence

WEBHOOK_VARIABLE = "AIRQ_WEBHOOK_URL"
"""The address is a credential, so it is never in the config or a log."""
MOST_PROBLEMS = 20


def notify(region: str, problems: Sequence[str]) -> None:
    if not problems or not (url := os.environ.get(WEBHOOK_VARIABLE)):
        return
    import httpx

    shown = list(problems[:MOST_PROBLEMS])
    # `text` is what Slack, Mattermost and Teams show.
    message = {"text": "\n".join([f"airq: {region} failed", *shown]), "region": region, "problems": shown}
    logging.getLogger("httpx").setLevel(logging.WARNING)
    try:
        httpx.post(url, json=message, timeout=15).raise_for_status()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        logging.getLogger(__name__).warning("%s was not notified: %s", WEBHOOK_VARIABLE, type(error).__name__)
