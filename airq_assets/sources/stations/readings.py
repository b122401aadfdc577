"""The table that every station source delivers."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

DAY_MINUTES = 1440

SCHEMA = pa.schema(
    {
        "source": pa.string(),
        "station_id": pa.string(),
        "latitude": pa.float64(),
        "longitude": pa.float64(),
        "type": pa.string(),
        "grade": pa.string(),
        "instrument": pa.string(),
        "pollutant": pa.string(),
        "start": pa.timestamp("us"),
        "minutes": pa.int16(),
        "hours": pa.int8(),
        "value": pa.float64(),
        "unit": pa.string(),
        "flag": pa.string(),
        "is_preliminary": pa.bool_(),
    }
)
"""The columns are described in dbt_stations/models/staging/sources.yml."""

_ROWS_AT_ONCE = 2**18


def in_schema(frame: pd.DataFrame) -> pa.Table:
    return pa.table([pa.array(frame[field.name], from_pandas=True).cast(field.type) for field in SCHEMA], SCHEMA.names)


def delivered(frame: pd.DataFrame) -> pd.DataFrame:
    """With plain types, and in an order that depends on the values alone."""
    return in_schema(frame).sort_by([(name, "ascending") for name in SCHEMA.names]).to_pandas()


def write_readings(frame: pd.DataFrame, path: Path) -> None:
    with pyarrow.parquet.ParquetWriter(path, SCHEMA, compression="zstd") as writer:
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            writer.write_table(in_schema(frame.iloc[first : first + _ROWS_AT_ONCE]))
