"""The rows of a delimited text file, a workbook or a Parquet file, before any of them is taken for a header."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Literal, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from airq_assets.errors import InputError

SEPARATORS = ",;\t|"
TOP_ROWS = 60
MOST_UNPACKED_BYTES = 20 * 2**30

Rows = list[list[str]]


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the ways in which reading a file fails into an InputError that names it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "such").upper()
        raise InputError(f"{path}: not {encoding} text. Save it as CSV UTF-8") from None
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, csv.Error, pa.ArrowException, CalamineError) as error:
        raise InputError(f"{path}: cannot be read as a table: {getattr(error, 'strerror', None) or error}") from None


def file_kind(path: Path) -> Literal["parquet", "workbook", "zip", "gzip", "text"]:
    with path.open("rb") as file:
        magic = file.read(4)
    if magic == b"PAR1":
        return "parquet"
    if magic == b"PK\x03\x04":
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{path}: unpacks to over {MOST_UNPACKED_BYTES >> 30} GiB. Split it")
            return "workbook" if {"[Content_Types].xml", "mimetype"} & {*archive.namelist()} else "zip"
    if magic == b"\xd0\xcf\x11\xe0":
        return "workbook"
    return "gzip" if magic.startswith(b"\x1f\x8b") else "text"


def open_bytes(path: Path) -> IO[bytes]:
    """The file's content, unpacked if it is gzip or a zip of one file."""
    kind = file_kind(path)
    if kind != "zip":
        return cast("IO[bytes]", gzip.open(path)) if kind == "gzip" else path.open("rb")
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        if len(names) != 1:
            raise InputError(f"{path}: holds {len(names)} files. Unpack it, and name the ones to read")
        return archive.open(names[0])


def top_lines(path: Path, encoding: str = "utf-8", errors: str = "strict") -> list[str]:
    with io.TextIOWrapper(open_bytes(path), encoding, errors) as text:
        return [line.lstrip("\ufeff") for line in islice(iter(lambda: text.readline(2**22), ""), TOP_ROWS)]


def split_lines(lines: Sequence[str], separator: str) -> Rows:
    """One row for each line."""
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines)
    return [[cell.strip() for cell in row] for row in rows]


def sheets(path: Path) -> Iterator[Rows]:
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            yield [[_as_text(cell) for cell in row] for row in rows]


def sheet_names(path: Path) -> list[str]:
    if file_kind(path) != "workbook":
        return []
    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        return workbook.sheet_names


def all_rows(path: Path, encoding: str) -> list[Rows]:
    """Every row of each sheet, or of a comma-separated file. For reports that hold several tables."""
    with explained(path):
        if file_kind(path) == "workbook":
            return list(sheets(path))
        with io.TextIOWrapper(open_bytes(path), encoding) as text:
            return [split_lines(list(text), ",")]


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def top_rows(path: Path) -> Rows:
    """The first rows, split in every way that the file may be meant. For recognising a format by its header."""
    with explained(path):
        kind = file_kind(path)
        if kind == "parquet":
            return [pyarrow.parquet.read_schema(path).names]
        if kind == "workbook":
            return [row for sheet in sheets(path) for row in sheet[:TOP_ROWS]]
        lines = top_lines(path, errors="replace")
        return [row for mark in SEPARATORS for row in split_lines([line for line in lines if mark in line], mark)]


def read_parquet(
    path: Path, columns: Sequence[str] | None = None, filters: Sequence[tuple[str, str, object]] = ()
) -> pd.DataFrame:
    schema = pyarrow.parquet.read_schema(path)
    texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
    with pyarrow.parquet.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read(columns or [name for name in schema.names if not name.startswith("__index_level_")])
    if filters:
        table = table.filter(pyarrow.parquet.filters_to_expression(filters))
    for position, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            # Through text, since a direct cast can miss the nearest float.
            table = table.set_column(position, field.name, table[position].cast(pa.string()).cast(pa.float64()))
    frame = table.to_pandas(ignore_metadata=True, date_as_object=False)
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def read_delimited(
    path: Path, separator: str, skip: int, width: int, positions: Sequence[int], encoding: str
) -> pd.DataFrame:
    """The columns at `positions` as categories of text, indexed by row number."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    text = pa.dictionary(pa.int32(), pa.string())
    # Arrow's own check of UTF-8 would not tell a wrong encoding from other faults.
    checked = "utf-8-sig" if encoding == "utf-8" else encoding
    with open_bytes(path) as file:
        table = pyarrow.csv.read_csv(
            file,
            pyarrow.csv.ReadOptions(
                column_names=names, skip_rows=skip, encoding=checked, use_threads=False, block_size=2**23
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, text), include_columns=[names[position] for position in positions]
            ),
        )
    numbers = pd.RangeIndex(skip + 1, skip + 1 + len(table) + len(uneven))
    if uneven:
        rows = split_lines(list(uneven.values()), separator)
        for number, row in zip(uneven, rows, strict=True):
            if any(row[width:]) or uneven[number].count("\n") > 1:
                raise InputError(
                    f"{path}, row {number}: has {len(row)} cells, but the header has {width}. "
                    f"Is there a stray quote, or a '{separator}' in a cell without quotes?"
                )
        padded = [pa.array([row[at] if at < len(row) else "" for row in rows], text) for at in positions]
        order = np.argsort(np.concatenate([numbers.difference(list(uneven)), list(uneven)]))
        table = pa.concat_tables([table, pa.table(padded, table.column_names)]).take(order)
    # `to_pandas` would make a Python object of every distinct text, which a million addresses cannot afford.
    columns = (column.combine_chunks() for column in table.columns)
    cells = (pd.Categorical.from_codes(column.indices, pd.Index(column.dictionary, dtype="str")) for column in columns)
    frame = pd.DataFrame(dict(zip(positions, cells, strict=True)), numbers)
    del table
    pa.default_memory_pool().release_unused()
    return frame
