"""Scores the default recipe against the baselines on awkward networks, drawn from ready-made tables, as Markdown.

    python -m benchmarks.network_shapes TABLE.parquet... [--draws N] [--seed N]

A table's target is its `no2` or `pm25` column. With a dozen stations, chance decides much of one draw's result, so each
line is a geometric mean over draws.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from airq_assets.config import Evaluation, Model
from airq_assets.evaluation.cross_validation import cross_validate
from airq_assets.features.table import TablePredictors
from airq_assets.learning.folds import deal, locations
from airq_assets.models.recipe import places_of
from benchmarks.accuracy import print_line, read_table

BASELINES = ("kriging", "idw", "plain-xgboost")
HEADINGS = ("table", "network", *(f"RMSE over {name}'s" for name in BASELINES), "draws behind any", "in 90% interval")
DAYS, FOLDS = 60, 8


def networks(
    table: pd.DataFrame, columns: list[str], rng: np.random.Generator
) -> Iterator[tuple[str, pd.DataFrame, list[str]]]:
    """Each shape's name, rows and predictors."""
    days = table[table["time"].isin(np.unique(table["time"])[:DAYS])]
    stations = days.drop_duplicates("station_id")
    ids, xyz_km = stations["station_id"].to_numpy(), places_of(stations).xyz_km

    def city(count: int) -> np.ndarray:
        return ids[np.argsort(np.linalg.norm(xyz_km - rng.choice(xyz_km), axis=1))[:count]]

    def scattered(rows: pd.DataFrame, count: int) -> pd.DataFrame:
        return rows[rows["station_id"].isin(rng.permutation(ids)[:count])]

    yield "one city", days[days["station_id"].isin(city(12))], columns
    yield "four cities", days[days["station_id"].isin(np.concatenate([city(6) for _ in range(4)]))], columns
    yield "eight stations", scattered(days, 8), columns
    useless = pd.DataFrame(rng.normal(size=(len(ids), 40)), index=ids).add_prefix("useless")
    yield "20 stations, 40 useless predictors", scattered(days, 20).join(useless, "station_id"), [*columns, *useless]
    months = scattered(table, 180).assign(time=lambda rows: rows["time"].dt.to_period("M").dt.start_time)
    if months["time"].nunique() > 1:
        keys = ["station_id", "latitude", "longitude", "type", "time"]
        yield "monthly means", months.groupby(keys, as_index=False)[["value", *columns]].mean(), columns


def scores(rows: pd.DataFrame, columns: list[str], rng: np.random.Generator) -> dict[str, float]:
    """The logarithm of the default's RMSE over each baseline's, and its coverage."""
    rows, recipe = rows.reset_index(drop=True), Model().recipe
    station, _ = pd.factorize(rows["station_id"])
    location = locations(places_of(rows.drop_duplicates("station_id")).xyz_km)
    folds = pd.Series(deal(location, FOLDS, rng)[station], name="site")
    predictors = TablePredictors.from_columns(rows, columns)
    found = cross_validate(rows, predictors, [recipe, *BASELINES], Evaluation(), folds)
    log_rmse = np.log(((found["predicted"] - found["observed"]) ** 2).groupby(found["method"]).mean()) / 2
    own = found[found["method"] == recipe]
    coverage = own["observed"].between(own["lower"], own["upper"]).mean()
    return {name: log_rmse[recipe] - log_rmse[name] for name in BASELINES} | {"coverage": coverage}


def lines(path: Path, seeds: range) -> Iterator[tuple[str, ...]]:
    data = read_table(path)
    features, table = data.predictors.features, data.readings
    places, times = places_of(table), table["time"].to_numpy()
    values = {item.name: data.predictors.sample(item, places, times) for item in features if item.view == "value"}
    draws = pd.DataFrame(
        {"network": name} | scores(rows, columns, rng)
        for rng in map(np.random.default_rng, seeds)
        for name, rows, columns in networks(table.assign(**values), list(values), rng)
    )
    for name, found in draws.groupby("network", sort=False):
        ratios = found[list(BASELINES)]
        behind = f"{(ratios > 0).any(axis=1).sum()} of {len(found)}"
        yield (
            path.stem,
            str(name),
            *np.exp(ratios.mean()).map("{:.3f}".format),
            behind,
            f"{found['coverage'].mean():.0%}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print_line(HEADINGS)
    print_line(("---",) * len(HEADINGS))
    for path in arguments.tables:
        for cells in lines(path, range(arguments.seed, arguments.seed + arguments.draws)):
            print_line(cells)


if __name__ == "__main__":
    main()
