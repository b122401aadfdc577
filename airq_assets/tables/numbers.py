"""Numbers and coordinates, with either decimal mark."""

import numpy as np
import pandas as pd

from airq_assets.tables.cells import cell_error, distinct_text

MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "none", "null", "nd", "n.d.", "nodata", "no data", "missing"),
    *("-", "--", "---", "–", "—", ".", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)
_NUMBER = r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
_EITHER_MARK = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_WITH_MARK = {
    ".": r"[+-]?((\d*|[1-9]\d{0,2}(,\d{3})+)\.\d+(e[+-]?\d+)?|[1-9]\d{0,2}(,\d{3})+)",
    ",": r"[+-]?((\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[+-]?\d+)?|[1-9]\d{0,2}(\.\d{3})+)",
}


def decimal_marks(text: pd.Series) -> set[str]:
    """The decimal marks that these cells prove. 1,234 and 1.234 prove none."""
    telling = text[~text.str.fullmatch(_EITHER_MARK)]
    return {mark for mark, pattern in _WITH_MARK.items() if telling.str.fullmatch(pattern).any()}


def _tidy(text: pd.Series) -> pd.Series:
    if not text.str.isascii().all():
        text = text.str.normalize("NFKC").str.replace("−", "-")
    return text.str.lower().str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)


def _is_typed(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column)


def is_numeric(table: pd.DataFrame, column: str) -> bool:
    """Whether most filled cells are numbers. `parse_numbers` then names any that is not."""
    if _is_typed(table[column]):
        return True
    codes, text = distinct_text(table[column])
    text = _tidy(text)
    is_number = text.str.fullmatch("|".join([_NUMBER, *_WITH_MARK.values()])).to_numpy()[codes]
    return bool(2 * is_number.sum() >= (~text.isin(MISSING)).to_numpy()[codes].sum())


def parse_numbers(table: pd.DataFrame, column: str, *, has_thousands: bool = True) -> np.ndarray:
    """Floats, NaN where the cell is empty or says so. Markers such as -9999 are left as they are."""
    if _is_typed(table[column]):
        return table[column].to_numpy(float, na_value=np.nan)
    codes, text = distinct_text(table[column])
    text = _tidy(text)
    text = text.mask(text.isin(MISSING))
    has_comma = text.str.contains(",", regex=False).to_numpy()
    if not has_thousands:
        text = text.str.replace(",", ".")
    elif has_comma.any() or table.attrs.get("decimal_marks") == {","}:
        marks = decimal_marks(text) or table.attrs.get("decimal_marks", set())
        if len(marks) != 1:
            cause = "may have a decimal or a thousands comma. Write the column with decimal points and no commas"
            raise cell_error(table, column, has_comma[codes], cause)
        (mark,) = marks
        plain = text.str.replace("," if mark == "." else ".", "").str.replace(",", ".")
        text = plain.where(text.str.fullmatch(_WITH_MARK[mark]), text)
    is_bad = (text.notna() & ~text.str.fullmatch(_NUMBER)).to_numpy()
    if is_bad.any():
        raise cell_error(table, column, is_bad[codes], "is not a number. Correct it, or leave the cell empty")
    return text.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)[codes]


def parse_coordinates(
    table: pd.DataFrame, latitude: str = "latitude", longitude: str = "longitude", *, allow_missing: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Latitudes and longitudes in degrees. Longitudes from 0 to 360 become -180 to 180."""
    north, east = (parse_numbers(table, column, has_thousands=False) for column in (latitude, longitude))
    if allow_missing:
        is_marker = np.isin(north, (-999, -9999)) & (north == east)
        if is_marker.any():
            north, east = np.where(is_marker, np.nan, north), np.where(is_marker, np.nan, east)
    else:
        for column, degrees in ((latitude, north), (longitude, east)):
            if np.isnan(degrees).any():
                raise cell_error(table, column, np.isnan(degrees), "is not a coordinate")
    if (is_bad := np.abs(north) > 90).any():
        could_be_swapped = not (np.abs(east) > 90).any() and not (np.abs(north) > 360).any()
        hint = "Are latitude and longitude swapped?" if could_be_swapped else "Give decimal degrees"
        raise cell_error(table, latitude, is_bad, f"is a latitude beyond 90°. {hint}")
    if (is_bad := (east < -180) | (east > 360)).any():
        raise cell_error(table, longitude, is_bad, "is not a longitude. Give decimal degrees")
    return north, np.where(east > 180, np.round(east - 360, 10), east) if (east > 180).any() else east
