"""Scores recipes and the baselines on ready-made tables, on each table's own folds, as Markdown.

    python benchmarks/accuracy.py TABLE.parquet... [--recipe NAME]... [--folds COLUMN]...

A table's target is its `no2` or `pm25` column. Each line is what `airq evaluate TABLE --folds COLUMN` gives.
"""

import argparse
import resource
import sys
import time
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from airq_assets.config import POLLUTANTS, Evaluation, Model
from airq_assets.evaluation.cross_validation import cross_validate
from airq_assets.evaluation.groupings import THIRDS
from airq_assets.evaluation.metrics import score
from airq_assets.evaluation.station_table import StationTable, read_station_table

HEADINGS = (
    *("table", "folds", "method", "RMSE", "less kriging (95% interval)", "R²", "slope"),
    *("in 90% interval", "in its thirds", "seconds (CPU)"),
)


def read_table(path: Path, fold_column: str | None = None) -> StationTable:
    target = next(name for name in pq.read_schema(path).names if name in POLLUTANTS)
    return read_station_table(path, target, fold_column)


def lines(path: Path, fold_column: str, recipes: list[str]) -> list[tuple[str, ...]]:
    """The time is that of all methods together. Thirds are of the predicted value and of distance."""
    data = read_table(path, fold_column)
    wall, cpu = time.perf_counter(), time.process_time()
    predictions = cross_validate(data.readings, data.predictors, recipes, Evaluation(), data.folds)
    seconds = f"{time.perf_counter() - wall:.0f} ({time.process_time() - cpu:.0f})"
    metrics = score(predictions, data.target)
    thirds = pd.concat(metrics.breakdowns[name] for name in ("predicted_third", "distance_third"))
    coverage = thirds[thirds["group"].isin(THIRDS)].groupby("method")["coverage"]
    return [
        (
            *(path.stem, fold_column, row.method, f"{row.rmse:.3f}"),
            f"{row.rmse_minus_kriging:+.2f} ({row.rmse_minus_kriging_low:+.2f} to {row.rmse_minus_kriging_high:+.2f})",
            *(f"{row.r2:.3f}", f"{row.slope:.2f}", f"{row.coverage:.1%}"),
            f"{coverage.min()[row.method]:.1%} to {coverage.max()[row.method]:.1%}",
            "" if row.Index else seconds,
        )
        for row in metrics.headline.itertuples()
    ]


def print_line(cells: tuple[str, ...]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--recipe", action="append")
    parser.add_argument("--folds", action="append", help="default: site_fold and block_fold")
    arguments = parser.parse_args()
    print_line(HEADINGS)
    print_line(("---",) * len(HEADINGS))
    for path in arguments.tables:
        for fold_column in arguments.folds or ("site_fold", "block_fold"):
            for cells in lines(path, fold_column, arguments.recipe or [Model().recipe]):
                print_line(cells)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"\nPeak memory: {peak_bytes / 2**30:.2f} GiB")


if __name__ == "__main__":
    main()
