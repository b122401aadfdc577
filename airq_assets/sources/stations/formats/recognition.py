"""A look at the beginning of a file, to tell its format."""

import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import yaml

from airq_assets.errors import InputError
from airq_assets.tables import files, plain_name

T = TypeVar("T")
_RECORDING = "http_interactions:"
"""How a reply begins that the vcr libraries of R and Ruby saved as YAML."""


class Glimpse:
    def __init__(self, path: Path) -> None:
        self.path = path
        with files.explained(path), files.open_bytes(path) if self._is_text else path.open("rb") as file:
            self._beginning = file.read(2**14).decode("utf-8-sig", "replace").lstrip()
        if self._beginning.lower().startswith(("<!doctype html", "<html")):
            raise InputError(f"{path}: is a web page, such as a login page, and not data. Download it again")

    @property
    def _is_text(self) -> bool:
        return files.file_kind(self.path) not in ("parquet", "workbook")

    @property
    def _is_reply(self) -> bool:
        return self._beginning.startswith(("{", _RECORDING))

    @cached_property
    def rows(self) -> files.Rows:
        return [] if self._is_reply else files.top_rows(self.path)

    @cached_property
    def headers(self) -> list[set[str]]:
        """The plain names in each row that could be a header."""
        return [{plain_name(cell) for cell in row[:100] if not cell[:1].isdigit()} for row in self.rows]

    def has_columns(self, *names: str) -> bool:
        wanted = set(map(plain_name, names))
        return any(wanted <= header for header in self.headers)

    def has_keys(self, *keys: str) -> bool:
        return self._is_reply and all(f'"{key}"' in self._beginning for key in keys)


def read_json(path: Path, interpret: Callable[[Any], T]) -> T:
    with files.explained(path), files.open_bytes(path) as file:
        try:
            content = file.read()
            if content.startswith(_RECORDING.encode()):
                (exchange,) = yaml.safe_load(content)["http_interactions"]
                content = exchange["response"]["body"]["string"]
            return interpret(json.loads(content))
        except (ValueError, LookupError, TypeError, yaml.YAMLError) as error:
            raise InputError(f"{path}: not a whole reply in the provider's layout ({error!r})") from None
