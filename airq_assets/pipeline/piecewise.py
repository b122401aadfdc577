"""Steps whose one output is many files, of which a new day changes few."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from airq_assets.pipeline.step import Made, Need, Step
from airq_assets.store.digests import digest
from airq_assets.store.records import Part, Record

PIECES = "pieces"
"""The fact that holds them. It is bookkeeping, and is not shown."""


class PiecewiseStep(Step):
    """Keeps each piece of its last output whose own inputs are unchanged, so that a day costs the same in any store."""

    group = "products"
    takes_what_exists = True

    def update(self, parts: Sequence[Part], force: bool = False) -> dict[Part, Record]:
        self._is_forced = force
        return super().update(parts, force)

    def piece(self, name: str, inputs: object, make: Callable[[], tuple[Sequence[Path], Any]]) -> Any:
        """The JSON value that `make` gave, with its files, for these inputs: last time if possible, or else now."""
        hashed, piece = digest(inputs), self._earlier.get(name)
        if not (piece and piece["inputs"] == hashed and all((self.store.root / f).exists() for f in piece["files"])):
            self.project.on_progress(name)
            files, value = make()
            piece = {"inputs": hashed, "files": [self.store.relative(path) for path in files], "value": value}
        self._pieces[name] = piece
        return piece["value"]

    def earlier(self, name: str) -> Any:
        return self._earlier.get(name, {}).get("value")

    def pieces(self) -> dict[str, dict[str, Any]]:
        """Of the recorded output: the digest of the `inputs` of each, its `files` and its `value`."""
        return self.facts().get(PIECES, {})

    def made(self, facts: dict[str, Any], files: Sequence[Path] = ()) -> Made:
        """The whole output: `files`, and the pieces that were asked for since `make` began."""
        in_pieces = [self.store.root / name for piece in self._pieces.values() for name in piece["files"]]
        hashed = digest([self.settings_digest, self.version, self._pieces, facts])
        return Made(hashed, list(dict.fromkeys([*files, *in_pieces])), facts | {PIECES: self._pieces})

    def _start(self, parts: Sequence[Part]) -> None:
        record = self.records.get(None) or Record()
        is_usable = (record.version, record.settings) == (self.version, self.settings_digest) and not self._is_forced
        self._earlier = self.pieces() if is_usable else {}
        self._pieces: dict[str, dict[str, Any]] = {}
        super()._start(parts)

    def _parts_required(self, need: Need, parts: Sequence[Part]) -> Sequence[Part]:
        """Products are made from whatever the store has."""
        return []
