"""Short hashes of values, never of file bytes, so that saving the same data again changes nothing."""

import hashlib
import json
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd


def digest(settings: object, arrays: Iterable["np.ndarray"] = ()) -> str:
    """Of anything that JSON can hold, and of any arrays."""
    hashed = hashlib.sha256(json.dumps(settings, sort_keys=True, default=str).encode())
    for array in arrays:
        hashed.update(array.ravel().data)
    return hashed.hexdigest()[:16]


def row_hashes(table: "pd.DataFrame") -> "np.ndarray":
    from pandas.util import hash_pandas_object

    return hash_pandas_object(table, index=False).to_numpy()


def table_digest(*tables: "pd.DataFrame") -> str:
    return digest([list(table.columns) for table in tables], map(row_hashes, tables))
