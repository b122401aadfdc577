"""Predicts each reading with a model that never saw it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from joblib import Parallel, cpu_count, delayed
from scipy.spatial import KDTree
from threadpoolctl import threadpool_limits

from airq_assets.config import Evaluation
from airq_assets.evaluation.hours import with_days
from airq_assets.evaluation.schemes import check_schemes
from airq_assets.evaluation.splits import Fold, folds_as_given, make_folds
from airq_assets.features.table import TablePredictors
from airq_assets.models import BASELINES, RECIPES
from airq_assets.models.day_means import DayBounds
from airq_assets.models.recipe import READING_COLUMNS, Recipe, places_of

MOST_FOLDS_AT_ONCE = 4
"""Each fold in progress holds its own copy of the training rows."""
MOST_PAIRS_AT_ONCE = 10**8
"""Of stations, over the folds in progress. A fit holds about 20 bytes for each."""
MOST_STATIONS_FOR_PROCESSES, MOST_ROWS_TO_COPY = 300, 200_000
FEWEST_FOLDS_FOR_PROCESSES = 10
"""Starting a process takes as long as a few fits."""
FIRST_COLUMNS = ["station_id", "date", "scheme", "method", "observed", "predicted", "lower", "upper"]


def cross_validate(
    readings: pd.DataFrame,
    predictors: TablePredictors,
    methods: Sequence[str],
    settings: Evaluation,
    given_folds: pd.Series | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """A row per scheme, repeat, method and scored reading, for `methods` and the baselines on the same folds.

    `given_folds` has a label for each reading, in order. It replaces the schemes, and its name is the scheme's.
    `distance_km` is to the nearest monitor handed over for that time, and is missing if there was none.
    """
    return pd.concat(held_out(readings, predictors, methods, settings, given_folds, on_progress), ignore_index=True)


def held_out(
    readings: pd.DataFrame,
    predictors: TablePredictors,
    methods: Sequence[str],
    settings: Evaluation,
    given_folds: pd.Series | None = None,
    on_progress: Callable[[str], None] | None = None,
    min_hours: int | None = None,
) -> Iterator[pd.DataFrame]:
    """The rows of `cross_validate`, for one scheme, repeat and method at a time.

    Hourly readings come with `min_hours`, the hours that make a day, and each row then also has its day's bands.
    """
    recipes = {name: RECIPES.load(name) for name in (*methods, *BASELINES)}
    rounds = _plan(readings, settings, given_folds)
    predict = partial(predict_fold, readings[READING_COLUMNS], predictors, recipes, min_hours=min_hours)
    described = _describe(readings)
    stations = readings["station_id"].nunique()
    at_once = min(cpu_count(), MOST_FOLDS_AT_ONCE, max(MOST_PAIRS_AT_ONCE // max(stations, 1) ** 2, 1))
    # On a small network a fit is many tiny steps, which hold Python's lock. Only processes then use every core.
    is_small = stations <= MOST_STATIONS_FOR_PROCESSES and len(readings) <= MOST_ROWS_TO_COPY
    pays_for_processes = is_small and bool(methods) and sum(map(len, rounds.values())) >= FEWEST_FOLDS_FOR_PROCESSES
    pool = Parallel(
        at_once, prefer="processes" if pays_for_processes else "threads",
        return_as="generator", batch_size=1, max_nbytes=None,
    )  # fmt: skip
    with threadpool_limits(cpu_count() if at_once == 1 else 1, "blas"), pool:
        for (scheme, repeat), folds in rounds.items():
            parts = []
            for done, part in enumerate(pool(delayed(_on_one_thread)(predict, fold) for fold in folds), 1):
                parts.append(part)
                if on_progress:
                    on_progress(f"{scheme}{f', repeat {repeat + 1}' if repeat else ''}: fold {done} of {len(folds)}")
            for method in recipes:
                predicted = pd.concat(part.pop(method) for part in parts).sort_index()
                table = predicted.join(described).assign(scheme=scheme, method=method, repeat=np.int16(repeat))
                yield table[[*FIRST_COLUMNS, *table.columns.drop(FIRST_COLUMNS)]]


def _on_one_thread(predict: Callable[[Fold], dict[str, pd.DataFrame]], fold: Fold) -> dict[str, pd.DataFrame]:
    """Folds use the cores better than the libraries' own threads. OpenMP's limit is set thread by thread."""
    with threadpool_limits(1, "openmp"):
        return predict(fold)


def predict_fold(
    readings: pd.DataFrame,
    predictors: TablePredictors,
    recipes: Mapping[str, type[Recipe]],
    fold: Fold,
    min_hours: int | None = None,
) -> dict[str, pd.DataFrame]:
    """Each recipe's predictions for the fold's scored rows, indexed by their position in `readings`."""
    if fold.cutoff is not None:
        predictors = predictors.known_before(fold.cutoff)
    training = readings.iloc[fold.fitted()].reset_index(drop=True)
    models = {name: recipe().fit(training, predictors) for name, recipe in recipes.items()}
    parts: dict[str, list[pd.DataFrame]] = {name: [] for name in models}
    for handed_rows, scored_rows in fold.steps():
        handed, scored = readings.iloc[handed_rows].reset_index(drop=True), readings.iloc[scored_rows]
        distance_km, places = _nearest_monitor_km(scored, handed), places_of(scored)
        for name, model in models.items():
            prediction = model.predict(places, fold.times[scored_rows], handed, predictors)
            columns = {
                "predicted": prediction.estimate.astype(float),
                "lower": prediction.lower.astype(float),
                "upper": prediction.upper.astype(float),
                "supported": prediction.supported.astype(bool),
                "distance_km": distance_km,
                "fold": np.int32(fold.number),
            }
            parts[name].append(pd.DataFrame(columns, index=scored_rows))
    predicted = {name: pd.concat(frames) for name, frames in parts.items()}
    if min_hours is None:
        return predicted
    bounds = {name: DayBounds.fit(recipe, training, predictors, min_hours) for name, recipe in recipes.items()}
    return {name: with_days(hours, readings, bounds[name]) for name, hours in predicted.items()}


def _plan(
    readings: pd.DataFrame, settings: Evaluation, given_folds: pd.Series | None
) -> dict[tuple[str, int], list[Fold]]:
    """All folds by scheme and repeat, so that a scheme that cannot run is refused before any work is done."""
    if given_folds is not None:
        return {(str(given_folds.name), 0): folds_as_given(readings, given_folds)}
    check_schemes(settings.schemes, "evaluation.schemes")
    return {
        (scheme, repeat): make_folds(readings, scheme, settings, repeat)
        for scheme in settings.schemes
        for repeat in range(settings.repeats)
    }


def _describe(readings: pd.DataFrame) -> pd.DataFrame:
    dates = pd.arrays.ArrowExtensionArray(pa.array(readings["time"].to_numpy().astype("datetime64[D]")))
    kept = readings.filter(["station_id", "type", "region", "latitude", "longitude"]).reset_index(drop=True)
    return kept.assign(date=dates, observed=readings["value"].to_numpy(float))


def _nearest_monitor_km(scored: pd.DataFrame, handed: pd.DataFrame) -> np.ndarray:
    scored_xyz, handed_xyz = places_of(scored).xyz_km, places_of(handed).xyz_km
    reporting = handed.groupby("time").indices
    distance_km = np.full(len(scored), np.nan, np.float32)
    for time, rows in scored.groupby("time").indices.items():
        if time in reporting:
            distance_km[rows] = KDTree(handed_xyz[reporting[time]], balanced_tree=False).query(scored_xyz[rows])[0]
    return distance_km
