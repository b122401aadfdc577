"""Small synthetic monitor networks."""

import numpy as np
import pandas as pd

from airq_assets.features.table import TablePredictors

PREDICTORS = ["column", "lights"]


def network(stations=24, days=12, degrees=2.0, seed=0, twins=0):
    """Readings with their predictors. The last `twins` stations stand 20 m from the first ones."""
    rng = np.random.default_rng(seed)
    north, east = rng.random((2, stations))
    latitude, longitude = 30 + degrees * north, 100 + degrees * east
    if twins:
        latitude[-twins:], longitude[-twins:] = latitude[:twins] + 0.0002, longitude[:twins]
    sites = pd.DataFrame(
        {
            "station_id": [f"{number:03}" for number in range(stations)],
            "latitude": latitude,
            "longitude": longitude,
            "type": np.resize(["background", "background", "traffic"], stations),
            "lights": rng.gamma(2, 2, stations),
            "slope": north,
        }
    )
    times = pd.date_range("2023-12-26", periods=days, unit="s")
    table = sites.merge(pd.DataFrame({"time": times, "episode": rng.gamma(6, 3, days)}), how="cross")
    column = table.pop("episode") * (1 + table.pop("slope"))
    value = column + table["lights"] + 5 * (table["type"] == "traffic") + rng.normal(0, 2, len(table))
    return table.assign(column=column + rng.normal(0, 3, len(table)), value=value)


def predictors_of(table):
    return TablePredictors.from_columns(table[["station_id", "time", *PREDICTORS]], PREDICTORS)


def as_user_table(table):
    return table.assign(date=table["time"].dt.date).drop(columns="time").rename(columns={"value": "no2"}).round(4)


def predictions_with_errors(table, errors, scheme="site", repeat=0):
    """What cross-validation would give if each method in `errors` erred by so much, with intervals of ± 2."""
    rows = table.drop(columns=[*PREDICTORS, "time", "value"]).assign(
        date=table["time"].dt.date, observed=table["value"], scheme=scheme, repeat=repeat, fold=0, supported=True
    )
    if "distance_km" not in rows:
        rows["distance_km"] = 7.0
    result = pd.concat(rows.assign(method=name, predicted=table["value"] + error) for name, error in errors.items())
    return result.assign(lower=result["predicted"] - 2, upper=result["predicted"] + 2).reset_index(drop=True)
