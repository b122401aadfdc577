"""Finds the table in a file: its separator, its header and the rows that hold data."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from airq_assets.errors import InputError
from airq_assets.tables import files
from airq_assets.tables.cells import parse_text
from airq_assets.tables.names import ALIASES, Aliases, known_columns, require_column
from airq_assets.tables.numbers import decimal_marks


def read_table(
    path: Path,
    required: Sequence[str] = (),
    *,
    aliases: Aliases = ALIASES,
    header: Sequence[str] | None = None,
    only_known: bool = False,
    as_categories: bool = False,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read CSV (also gzipped or zipped), Parquet or a workbook. Cells are text, but Parquet keeps its types.

    Columns named in `required` or `aliases` get that name, however the file spells it. The others keep their own,
    or are left out with `only_known`. `header` names the columns of a file that has no header.
    `as_categories` saves memory on long tables.
    """
    known = {**dict.fromkeys(required, ()), **aliases}
    known = {name: known[name] for name in (*required, *known)}
    with files.explained(path):
        kind = files.file_kind(path)
        if kind == "parquet":
            table = files.read_parquet(path)
            names = _names(path, list(table.columns), known, only_known)
            table = table.iloc[:, list(names)].set_axis(list(names.values()), axis=1)
        elif kind == "workbook":
            table = _read_workbook(path, known, only_known)
        else:
            table = _read_text(path, known, only_known, header, encoding)
    table.attrs["path"] = path
    for name in required:
        require_column(table, name)
    if not as_categories:
        for name in table.select_dtypes("category"):
            table[name] = parse_text(table, name)
    return table


def _find_header(path: Path, readings: Sequence[files.Rows], known: Aliases) -> tuple[int, int]:
    """Of several ways to read the file, the way and the row that have the most known names."""
    scores = {
        (way, number): (len(known_columns(row, known)), -way if len(row) > 1 else -len(readings), -number)
        for way, rows in enumerate(readings)
        for number, row in enumerate(rows[: files.TOP_ROWS])
        if any(row)
    }
    if not scores:
        raise InputError(f"{path}: the file is empty")
    return max(scores, key=scores.__getitem__)


def _names(path: Path, header: Sequence[str], known: Aliases, only_known: bool) -> dict[int, str]:
    found = known_columns(header, known)
    names = {at: found.get(at, name.strip()) for at, name in enumerate(header) if name.strip()}
    if only_known and found:
        return {at: name for at, name in names.items() if at in found}
    own = pd.Index([header[at].strip() for at in names])
    if own.has_duplicates:
        raise InputError(f"{path}: two columns are named '{own[own.duplicated()][0]}'. Rename or remove one")
    return names


def _read_workbook(path: Path, known: Aliases, only_known: bool) -> pd.DataFrame:
    sheets = list(files.sheets(path))
    sheet, top = _find_header(path, sheets, known)
    header = sheets[sheet][top]
    wanted = set(known_columns(header, known).values())
    for other, rows in enumerate(sheets):
        tops = (set(known_columns(row, known).values()) for row in rows[: files.TOP_ROWS])
        if other != sheet and wanted and wanted in tops:
            raise InputError(f"{path}: several sheets hold such a table. Put it on one, or save each as a file")
    names = _names(path, header, known, only_known)
    cells = pd.DataFrame(sheets[sheet][top + 1 :], columns=range(len(header)), dtype="str")
    table = cells[list(names)].astype("category").set_axis(pd.RangeIndex(top + 2, top + 2 + len(cells)))
    return _data_rows(table, header, names, sheets[sheet][top + 1 : top + files.TOP_ROWS])


def _read_text(
    path: Path, known: Aliases, only_known: bool, header: Sequence[str] | None, encoding: str
) -> pd.DataFrame:
    lines = files.top_lines(path, encoding)
    splits = [files.split_lines(lines, separator) for separator in files.SEPARATORS]
    way, top = _find_header(path, splits, known)
    if header is None:
        header = splits[way][top]
    else:
        way, top = int(np.argmax([sum(map(len, rows)) for rows in splits])), -1
    names = _names(path, header, known, only_known)
    sample = splits[way][top + 1 :]
    if sample:
        table = files.read_delimited(path, files.SEPARATORS[way], top + 1, len(header), list(names), encoding)
    else:
        table = pd.DataFrame(columns=list(names), dtype="str").astype("category")
    return _data_rows(table, header, names, sample)


def _data_rows(table: pd.DataFrame, header: Sequence[str], names: dict[int, str], sample: files.Rows) -> pd.DataFrame:
    """Without empty rows, and without the header where files were joined end to end."""
    is_filler = np.ones(len(table), bool)
    for position in names:
        cells = table[position].array
        is_blank = cells.categories.astype("str").str.strip('\ufeff \t\xa0"`').isin(["", header[position]])
        is_filler &= is_blank[cells.codes]
        if not is_filler.any():
            break
    table = (table[~is_filler] if is_filler.any() else table).set_axis(list(names.values()), axis=1)
    table.attrs["decimal_marks"] = decimal_marks(pd.Series([cell for row in sample for cell in row], dtype="str"))
    return table
