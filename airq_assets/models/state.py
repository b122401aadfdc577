"""Fitted state on disk: nested dataclasses as JSON, with their arrays in one NumPy archive."""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")


def save_state(state: object, folder: Path) -> None:
    arrays: dict[str, Any] = {}

    def encode(value: Any, key: str) -> Any:
        if is_dataclass(value):
            return {item.name: encode(getattr(value, item.name), f"{key}.{item.name}") for item in fields(value)}
        if isinstance(value, tuple):
            return [encode(item, f"{key}.{index}") for index, item in enumerate(value)]
        if isinstance(value, np.ndarray):
            arrays[key] = value
            return key
        return value.item() if isinstance(value, np.generic) else value

    (folder / "state.json").write_text(json.dumps(encode(state, "state"), indent=1), encoding="utf-8")
    np.savez_compressed(folder / "arrays.npz", allow_pickle=False, **arrays)


def load_state(kind: type[T], folder: Path) -> T:
    def decode(hint: Any, value: Any) -> Any:
        if isinstance(hint, type) and is_dataclass(hint):
            return hint(**{name: decode(inner, value[name]) for name, inner in get_type_hints(hint).items()})
        if get_origin(hint) is tuple:
            return tuple(decode(get_args(hint)[0], item) for item in value)
        return arrays[value] if hint is np.ndarray else value

    with np.load(folder / "arrays.npz") as arrays:
        return decode(kind, json.loads((folder / "state.json").read_text(encoding="utf-8")))
