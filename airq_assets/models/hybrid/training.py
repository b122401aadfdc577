"""Fits the hybrid: the level, the ratio, then all that is learned from their errors at hidden stations."""

from dataclasses import replace

import numpy as np

from airq_assets.features.predictors import Predictors
from airq_assets.learning.applicability import Applicability, outlier_threshold
from airq_assets.learning.ridge import ridge
from airq_assets.learning.trees import Trees
from airq_assets.models.hybrid.closeness import remoteness
from airq_assets.models.hybrid.inputs import ChangingInputs, LastingInputs, Scores, complete_departures
from airq_assets.models.hybrid.level import Level, Sites, fit_level, type_indicators
from airq_assets.models.hybrid.model import USUAL_SLOPES, Doubt, Mean, Model, Parts, error_drivers, tree_inputs
from airq_assets.models.hybrid.ratio import RatioCovariance, station_means
from airq_assets.models.hybrid.rehearsal import Folds, Rounds, closeness_among
from airq_assets.models.intervals import Spread
from airq_assets.models.panel import Panel
from airq_assets.spatial.kernel_sums import sum_exactly

OFFSET_SHARE = 0.2
"""Of the mean reading."""
SOURCE_TYPES = ("traffic", "industrial")
LEAST_DOUBT = 0.02
FEW_STATIONS = 4
UNSEEN_VARIETY = 0.5
"""How far, relatively, places differ from a lone station. Inner errors get this much more, over the locations."""


def train(panel: Panel, predictors: Predictors) -> Model:
    stations = panel.stations
    offset = max(OFFSET_SHARE * np.nanmean(np.abs(panel.values)), 1e-3)
    means = station_means(stations, np.maximum(panel.values, 0) + offset)
    ratios = (panel.values + offset) / means - 1
    lasting, changing = LastingInputs.fit(stations, predictors), ChangingInputs.fit(panel, predictors)
    scores, features = lasting.at(stations, predictors, sum_exactly), len(lasting.features)
    covariance = RatioCovariance.fit(stations, ratios, scores.values[:features])

    types, mapped_level = _types(stations.station_type)
    counts, folds = panel.seen.sum(axis=0), Folds.of(stations)
    sampling_variance = means / 4 * covariance.noises * (1 / counts - 1 / len(panel.times))
    restlessness = covariance.noises**0.7 / (covariance.noises**0.7).mean()
    sites = Sites(
        stations.xyz_km,
        np.sqrt(means),
        sampling_variance,
        restlessness,
        scores.values.T,
        type_indicators(stations, types),
    )
    level, hidden_roots = fit_level(sites, folds.hidden)

    rounds = Rounds.draw(panel.seen, folds)
    time, fold, station = rounds.time[rounds.round], rounds.fold[rounds.round], rounds.station
    is_ordinary, group = rounds.is_ordinary[rounds.round], folds.block_fold[station]
    departures = _departures(changing, panel, rounds, predictors)
    own = Scores(*(array[:, None, rounds.round, station] for array in (departures.values, departures.unknown)))
    system = covariance.system(stations.xyz_km, scores.values, covariance.noises)
    kriged = rounds.kriged(system, np.concatenate([ratios[None, rounds.time], departures.values]))
    surprise, ratio, weights = own.values[:, 0] - kriged[1:], ratios[time, station], means[station] ** 2
    has_readings = rounds.is_known.any(axis=1)[None, rounds.round]
    slopes = ridge(surprise, ratio - kriged[0], weights * (is_ordinary & has_readings[0]) + 1e-12, group)
    mean = Mean(offset, level, slopes, ridge(own.values[:, 0], ratio, weights, group), Trees.none())

    increment = (sites.types @ level.increments)[station]
    parts = Parts(
        Scores(scores.values[:, station], scores.unknown[:, station]),
        own,
        hidden_roots[fold, station] - level.trend(scores.values)[station] - increment,
        increment,
        (kriged[0] - slopes @ kriged[1:])[None],
        closeness_among(stations, ~folds.hidden)[fold, station],
        closeness_among(stations, rounds.is_known)[None, rounds.round, station],
        has_readings,
    )
    observed = panel.values[time, station]
    trees, estimate = _fit_trees(mean, parts, observed, is_ordinary, group)

    errors = observed - estimate
    shifted = estimate + offset
    errors += shifted * np.random.default_rng(0).normal(0, UNSEEN_VARIETY / len(stations), len(errors))
    relative_error = np.sqrt((errors[is_ordinary] ** 2).sum() / (shifted[is_ordinary] ** 2).sum())
    importance = _importance(level, scores.values)
    # A few stations cannot show that a feature has no effect, so every feature then counts for something.
    unlearned = FEW_STATIONS / len(stations)
    doubt = Doubt(
        LEAST_DOUBT + unlearned / np.sqrt(max(features, 1)) + 2 * importance / sites.roots.mean() / relative_error,
        LEAST_DOUBT + np.abs(slopes) * surprise[:, is_ordinary].std(axis=1) / relative_error,
    )
    drivers = error_drivers(parts, shifted[None])[:, 0]
    return Model(
        lasting,
        changing,
        types,
        mapped_level,
        np.asarray(stations.station_id, str),
        means,
        covariance,
        covariance.usual_noise + relative_error**2,
        replace(mean, trees=trees),
        doubt,
        Spread.fit(errors / doubt.widening(parts).ravel(), drivers, USUAL_SLOPES, is_ordinary),
        Applicability.fit(
            scores.values[:features], importance + unlearned * importance.max(initial=0), folds.block_fold
        ),
        float(np.log(outlier_threshold(np.exp(remoteness(parts.closeness[0, is_ordinary]))))),
    )


def _types(station_type: np.ndarray | None) -> tuple[tuple[str, ...], str]:
    """The types that get an increment, and the name of the level that is left for the map."""
    present = set(() if station_type is None else station_type)
    sources = tuple(name for name in SOURCE_TYPES if name in present)
    if "background" in present:
        # Stations of unknown type may include kerbside ones.
        return sources + ("unknown",) * bool(sources and "unknown" in present), "background"
    if present > set(sources) > set():
        return sources, "monitors not known to be traffic or industrial"
    return (), " and ".join(sources) or "all monitors"


def _departures(changing: ChangingInputs, panel: Panel, rounds: Rounds, predictors: Predictors) -> Scores:
    """At every station in every round."""
    times, position = np.unique(rounds.time, return_inverse=True)
    departures = changing.departures(panel.stations, panel.times[times], predictors)
    reporting = np.where(panel.seen[times], departures, np.nan)
    scores = complete_departures(departures, reporting, panel.stations.xyz_km, panel.stations, sum_exactly)
    return Scores(scores.values[:, position], scores.unknown[:, position])


def _fit_trees(
    mean: Mean, parts: Parts, observed: np.ndarray, is_ordinary: np.ndarray, group: np.ndarray
) -> tuple[Trees, np.ndarray]:
    """Trees for the relative error, and each row's estimate by trees that never saw its block."""
    usual = mean.usual(parts.lasting, parts.kriged_root + parts.increment, parts.lasting_closeness)
    ratio = mean.ratio(parts.changing, parts.kriged_ratio, parts.has_readings)[0]
    shifted = np.maximum(usual * ratio, mean.offset)
    of_place, of_time = tree_inputs(parts, usual, ratio[None])
    inputs = np.vstack([*of_place, *of_time])
    trees, correction = Trees.fit(inputs, (observed + mean.offset) / shifted - 1, shifted**2 * is_ordinary, group)
    return trees, np.maximum(shifted * (1 + correction) - mean.offset, 0)


def _importance(level: Level, scores: np.ndarray) -> np.ndarray:
    """How far the level's root typically moves when each static feature is set to its mean."""
    features, trend = len(scores) // 2, level.trend(scores)
    kept = np.arange(len(scores)) % max(features, 1) != np.arange(features)[:, None]
    return np.array([(trend - level.trend(scores * mask[:, None])).std() for mask in kept])
