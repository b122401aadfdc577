"""The user's Earth Engine account. It is only ever read from its usual files: nothing searches for another."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from airq_assets.errors import InputError

KEY_VARIABLE = "GOOGLE_APPLICATION_CREDENTIALS"
PROJECT_VARIABLES = ("EARTHENGINE_PROJECT", "GOOGLE_CLOUD_PROJECT")
HELP = (
    "Register a Google Cloud project at https://console.cloud.google.com/earth-engine, then run `earthengine "
    f"authenticate` and `earthengine set_project NAME`, or set {KEY_VARIABLE} to a service account's key file"
)


@dataclass(frozen=True)
class Account:
    path: Path
    project: str
    secrets: dict[str, Any] = field(repr=False, compare=False)


def find_account(where: str, project: str | None) -> Account:
    named = os.environ.get(KEY_VARIABLE)
    path = Path(named) if named else Path.home() / ".config" / "earthengine" / "credentials"
    # The variable is often set to the key itself by mistake, so its value is never shown.
    shown = f"the file in {KEY_VARIABLE}" if named else path
    try:
        secrets = dict(json.loads(path.read_bytes()))
    except OSError:
        cause = f": {shown} cannot be read" if named else ""
        raise InputError(f"{where}: needs an Earth Engine account{cause}. {HELP}") from None
    except (ValueError, TypeError):
        raise InputError(f"{where}: {shown} is not a JSON key for Earth Engine. {HELP}") from None
    if not {"private_key", "refresh_token"} & secrets.keys():
        raise InputError(f"{where}: {shown} holds no Earth Engine key or login. {HELP}")
    stated = (secrets.get(key) for key in ("project", "quota_project_id", "project_id"))
    project = next(filter(None, (project, *map(os.environ.get, PROJECT_VARIABLES), *stated)), None)
    if project is None:
        raise InputError(f"{where}: Earth Engine needs a Cloud project. Run `earthengine set_project NAME`")
    return Account(path, project, secrets)
