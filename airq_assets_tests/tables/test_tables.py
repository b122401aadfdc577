import gzip

import numpy as np
import pandas as pd
import pytest

from airq_assets.errors import InputError
from airq_assets.tables import parse_coordinates, parse_ids, parse_numbers, parse_times, read_table

CLEAN = "station_id,latitude,longitude,date,no2\n007,50.1,14.4,2024-01-31,1020.5\nNA,50.2,14.5,2024-02-01,\n"
FORMS = {
    "clean": CLEAN,
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1020", "1.020"),
    "title and blanks": "\ufeffNO2, by station\n\n" + CLEAN.replace("\nNA", "\n\n,,,,\n  \nNA").replace("\n", "\r\n"),
    "aliases": CLEAN.replace("station_id,latitude,longitude,date,no2", "Site ID, LAT ,Lon,Date,NO₂"),
    "short row": CLEAN.replace("01,\n", "01\n"),
    "day first": CLEAN.replace("2024-01-31", "31/01/2024").replace("2024-02-01", "01/02/2024"),
    "hour 24 and a serial": CLEAN.replace("2024-01-31", "2024-01-30 24:00").replace("2024-02-01", "45323"),
    "joined files": CLEAN.replace("\nNA", "\n" + CLEAN.splitlines()[0] + "\nNA"),
}


def parse(path):
    table = read_table(path, ["station_id", "date", "no2"])
    days = parse_times(table, "date", order_key="date_order").clock.astype(str)
    return list(parse_ids(table, "station_id")), parse_coordinates(table), days, parse_numbers(table, "no2")


@pytest.mark.parametrize("form", [*FORMS, "gzip", "parquet", "xlsx"])
def test_every_form_reads_like_the_clean_one(tmp_path, form):
    path = tmp_path / f"table.{form if form in ('parquet', 'xlsx') else 'csv'}"
    path.write_bytes(FORMS.get(form, CLEAN).encode())
    if form == "gzip":
        path.write_bytes(gzip.compress(path.read_bytes()))
    elif form not in FORMS:
        table = pd.read_csv(path, dtype={"station_id": str}, keep_default_na=False, na_values="", parse_dates=["date"])
        (table.to_parquet if form == "parquet" else table.to_excel)(path, index=False)
    days = ["2024-01-31T00:00:00", "2024-02-01T00:00:00"]
    np.testing.assert_equal(parse(path), (["007", "NA"], ([50.1, 50.2], [14.4, 14.5]), days, [1020.5, np.nan]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("2024-01-31", "01/02/2024"), "row 2, column date.*date_order"),
        (CLEAN.replace("2024-02-01", "2024-02-30"), "row 3, column date.*exists"),
        (CLEAN.replace("1020.5", "about 5"), "row 2, column no2: 'about 5' is not a number"),
        (CLEAN.replace("1020.5", "1020,5"), "row 2: has 6 cells"),
        (CLEAN.replace("50.1", "114.1"), "swapped"),
        ("station_id;date;no2;latitude;longitude\na;2024-01-01;1,020;50;14\n", "decimal or a thousands comma"),
        (CLEAN.replace("007", "Zürich"), "not UTF-8"),
        ("", "empty"),
    ],
)
def test_faults_name_their_place_and_cause(tmp_path, content, message):
    (tmp_path / "table.csv").write_text(content, "cp1252")
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        parse(tmp_path / "table.csv")
