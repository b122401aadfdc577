"""What each output was made from."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock

from airq_assets.store.atomic import PARTIAL_SUFFIX, atomic

Part = date | None
"""A day, or None for an output that has no days."""


@dataclass
class Record:
    digest: str | None = None
    """Of the output's values. None if it has never been made."""
    files: list[str] = field(default_factory=list)
    """Relative to the store. A day for which the source has nothing has none."""
    is_final: bool = True
    facts: dict[str, Any] = field(default_factory=dict)
    """Figures about the output, as shown in the Dagster UI."""
    facets: dict[str, str] = field(default_factory=dict)
    """Digests of parts of the output, such as one pollutant's rows, for steps that depend on no more."""
    version: int = 0
    settings: str = ""
    inputs: dict[str, str | None] = field(default_factory=dict)
    """Each input's digest, or None for one that was absent."""
    made_at: str = ""
    failure: str | None = None
    """Why the last attempt failed. The other fields then describe the output that was left in place."""


class Records:
    """One step's records. A file holds a month, so that a decade is read in a moment."""

    def __init__(self, folder: Path, locks: Path) -> None:
        self._folder = folder
        self._locks = locks
        self._months: dict[tuple[int, int] | None, dict[Part, Record]] = {}
        self._parsed: dict[str, tuple[bytes, dict[Part, Record]]] = {}

    def get(self, part: Part) -> Record | None:
        return self._month(part).get(part)

    def all(self) -> dict[Part, Record]:
        names = sorted(path.stem for path in self._folder.glob("*.json"))
        firsts = (None if name == "whole" else date.fromisoformat(f"{name}-01") for name in names)
        return {part: record for first in firsts for part, record in self._month(first).items()}

    def put(self, records: Mapping[Part, Record]) -> None:
        """The caller holds `locked` for these parts."""
        for part, record in records.items():
            self._month(part)[part] = record
        for name, part in {_file_stem(part): part for part in records}.items():
            entries = {str(day or "whole"): vars(record) for day, record in self._month(part).items()}
            with atomic(self._folder / f"{name}.json") as partial:
                partial.write_text(json.dumps(entries, sort_keys=True), encoding="utf-8")

    def forget(self) -> None:
        """Read the files afresh, since another process may have written them."""
        self._months = {}

    @contextmanager
    def locked(self, parts: Iterable[Part]) -> Iterator[None]:
        """Wait until no other process is making these months. A process that dies lets go of them."""
        with ExitStack() as held:
            for name in sorted({_file_stem(part) for part in parts}):
                held.enter_context(FileLock(self._locks / f"{name}.lock"))
                for leftover in self._folder.glob(f".{name}.*{PARTIAL_SUFFIX}"):
                    leftover.unlink()
            yield

    def _month(self, part: Part) -> dict[Part, Record]:
        month = (part.year, part.month) if part else None
        if month not in self._months:
            self._months[month] = self._read(f"{self._folder}/{_file_stem(part)}.json")
        return self._months[month]

    def _read(self, path: str) -> dict[Part, Record]:
        """A run looks again before every step, and nearly all months are then as they were."""
        try:
            with open(path, "rb") as file:  # noqa: PTH123
                content = file.read()
        except FileNotFoundError:
            return {}
        if path not in self._parsed or self._parsed[path][0] != content:
            entries = json.loads(content).items()
            parsed = {None if name == "whole" else date.fromisoformat(name): Record(**entry) for name, entry in entries}
            self._parsed[path] = content, parsed
        return dict(self._parsed[path][1])


def _file_stem(part: Part) -> str:
    return part.isoformat()[:7] if part else "whole"
