"""Fits the hybrid: the level, the ratio, then all that is learned from their errors at hidden stations."""

from collections import Counter
from dataclasses import replace

import numpy as np

from airq_assets.features.predictors import Predictors
from airq_assets.learning.applicability import Applicability, outlier_threshold
from airq_assets.learning.ridge import ridge
from airq_assets.learning.trees import Trees
from airq_assets.models.hybrid.closeness import remoteness
from airq_assets.models.hybrid.contrast import Contrast, Hidden
from airq_assets.models.hybrid.expected_slopes import expected_slopes
from airq_assets.models.hybrid.inputs import ChangingInputs, LastingInputs, Scores, complete_departures
from airq_assets.models.hybrid.level import POWER, Level, fit_level, type_indicators
from airq_assets.models.hybrid.level_prior import Sites
from airq_assets.models.hybrid.model import USUAL_SLOPES, Doubt, Mean, Model, Parts, error_drivers, tree_inputs
from airq_assets.models.hybrid.ratio import RatioCovariance, emphasised, station_means, without_emphasis
from airq_assets.models.hybrid.rehearsal import Folds, Rounds, closeness_among
from airq_assets.models.hybrid.relative import Relative
from airq_assets.models.intervals import Spread
from airq_assets.models.panel import Panel
from airq_assets.spatial.kernel_sums import sum_exactly

OFFSET_SHARE = 0.2
"""Of the mean reading."""
SOURCE_TYPES = ("traffic", "industrial")
LEAST_DOUBT = 0.02
FEW_STATIONS = 4
RESTLESSNESS_POWER = 0.7
"""Under 1, since a station's daily noise tells only so much about its lasting error."""
UNSEEN_VARIETY = 0.5
"""How far, relatively, places differ from a lone station. Inner errors get this much more, over the stations."""


def train(panel: Panel, predictors: Predictors) -> Model:
    stations, folds = panel.stations, Folds.of(panel.stations)
    offset = max(OFFSET_SHARE * np.nanmean(np.abs(panel.values)), 1e-3)
    means = station_means(stations, np.maximum(panel.values, 0) + offset)
    ratios = (panel.values + offset) / means - 1
    lasting, changing = LastingInputs.fit(stations, predictors), ChangingInputs.fit(panel, predictors)
    scores, features = lasting.at(stations, predictors, sum_exactly), len(lasting.features)
    relative = Relative.fit(stations, scores.values[:features], means**POWER)
    traits = relative.of_training(stations, scores.values).astype(float)
    tamed = traits[: len(traits) - features]
    types, mapped_level = _types(stations.station_type)
    covariance = RatioCovariance.fit(stations, ratios, tamed, type_indicators(stations, types).T)
    sites = _sites(panel, means, covariance.noises, traits, tamed, relative, types)
    expected = np.r_[np.zeros(len(relative.features)), expected_slopes(panel, ratios, lasting, changing, predictors)]
    level, hidden_roots = fit_level(sites, relative.own_rows, folds.hidden, POWER * sites.roots.mean() * expected)

    # From here on, a row is a reading that was hidden in one round of the rehearsal.
    rounds = Rounds.draw(panel.seen, folds, features + len(changing.features))
    time, fold, station = rounds.time[rounds.round], rounds.fold[rounds.round], rounds.station
    is_ordinary, group = rounds.is_ordinary[rounds.round], folds.block_fold[station]
    has_readings = np.count_nonzero(rounds.is_known, axis=1)[rounds.round] > 0
    departures = _departures(changing, panel, rounds, predictors)
    own = Scores(*(array[:, None, rounds.round, station] for array in (departures.values, departures.unknown)))
    warped = covariance.warp(stations)
    system = covariance.system(warped.xyz_km, np.vstack([traits, sites.types.T]), covariance.noises)
    fields = emphasised(np.concatenate([ratios[None, rounds.time], departures.values]), means / means.mean())
    kriged = without_emphasis(rounds.kriged(system, fields))
    del system, fields  # A large network cannot spare the memory for two.
    surprise, ratio, weights = own.values[:, 0] - kriged[1:], ratios[time, station], means[station] ** 2
    slopes = ridge(surprise, ratio - kriged[0], weights * (is_ordinary & has_readings) + 1e-12, group)
    slopes_alone = ridge(own.values[:, 0], ratio, weights, group)
    contrasted = level.with_own_score(scores.values, sites.roots - sites.types @ level.increments)
    mean = Mean(offset, level, slopes, slopes_alone, Contrast.none(contrasted), Trees.none())

    increment = (sites.types @ level.increments)[station]
    parts = Parts(
        Scores(scores.values[:, station], scores.unknown[:, station]),
        relative.of_hidden(stations, scores.values, folds.hidden)[:, fold, station],
        own,
        hidden_roots[fold, station] - level.trend(traits)[station] - increment,
        increment,
        np.zeros((2, len(station))),
        (kriged[0] - slopes @ kriged[1:])[None],
        closeness_among(stations, ~folds.hidden)[fold, station],
        closeness_among(warped, rounds.is_known)[None, rounds.round, station],
        has_readings[None],
    )
    observed = panel.values[time, station]
    usual, (ratio,) = mean.usual_and_ratio(parts)
    effects, errors = np.array([usual, usual * (ratio - 1)]) * is_ordinary, observed + offset - usual * ratio
    rows = Hidden(fold, station, mean.usual_and_scores(parts)[1], effects, errors)
    contrast, stations_contrast = Contrast.fit(level, stations.xyz_km, contrasted, folds.hidden, rows)
    mean, parts = replace(mean, contrast=contrast), replace(parts, stations_contrast=stations_contrast)
    trees, estimate = _fit_trees(mean, parts, observed, is_ordinary, group, fold * len(stations) + station)

    shifted = estimate + offset
    unseen = np.random.default_rng(0).normal(0, UNSEEN_VARIETY / len(stations), len(shifted))
    errors = observed - estimate + shifted * unseen
    relative_error = np.sqrt((errors[is_ordinary] ** 2).sum() / (shifted[is_ordinary] ** 2).sum())
    importance = _importance(level, traits, relative.owners(features)) / sites.roots.mean()
    # A few stations cannot show that a feature has no effect, so every feature then counts for something.
    unlearned = FEW_STATIONS / len(stations)
    doubt = Doubt(
        LEAST_DOUBT + unlearned / np.sqrt(max(features, 1)) + importance / POWER / relative_error,
        LEAST_DOUBT + np.abs(slopes) * surprise[:, is_ordinary].std(axis=1) / relative_error,
    )
    drivers = error_drivers(parts, shifted[None])[:, 0]
    importance += unlearned * importance.max(initial=0)
    return Model(
        lasting=lasting,
        relative=relative,
        changing=changing,
        types=types,
        mapped_level=mapped_level,
        station_ids=np.asarray(stations.station_id, str),
        station_means=means,
        covariance=covariance,
        newcomer_noise=covariance.usual_noise + relative_error**2,
        mean=replace(mean, trees=trees),
        doubt=doubt,
        spread=Spread.fit(errors / doubt.widening(parts).ravel(), drivers, USUAL_SLOPES, is_ordinary),
        applicability=Applicability.fit(scores.values[:features], importance, folds.block_fold),
        supported_remoteness=float(np.log(outlier_threshold(np.exp(remoteness(parts.closeness[0, is_ordinary]))))),
    )


def _types(station_type: np.ndarray | None) -> tuple[tuple[str, ...], str]:
    """The types that get an increment, and the name of the level that is left for the map."""
    counts = Counter(() if station_type is None else station_type)
    sources = tuple(name for name in SOURCE_TYPES if counts[name])
    if not counts["background"] and not (sources and counts["unknown"]):
        return (), " and ".join(sources) or "all monitors"
    if not counts["unknown"]:
        return sources, "background"
    # Stations of unknown type may be kerbside ones, but one or two others cannot set a whole map's level.
    if counts["background"] > FEW_STATIONS:
        return (*sources, "unknown"), "background"
    return sources, "monitors not known to be traffic or industrial"


def _sites(
    panel: Panel,
    means: np.ndarray,
    noises: np.ndarray,
    traits: np.ndarray,
    tamed: np.ndarray,
    relative: Relative,
    types: tuple[str, ...],
) -> Sites:
    roots = means**POWER
    sampling_variance = (POWER * roots) ** 2 * noises * (1 / panel.seen.sum(axis=0) - 1 / len(panel.times))
    restlessness = noises**RESTLESSNESS_POWER
    return Sites(
        panel.stations.xyz_km,
        roots,
        sampling_variance,
        restlessness / restlessness.mean(),
        traits.T,
        tamed.T,
        traits[relative.own_rows].T,
        traits[: len(relative.features)].T,
        type_indicators(panel.stations, types),
    )


def _departures(changing: ChangingInputs, panel: Panel, rounds: Rounds, predictors: Predictors) -> Scores:
    """At every station in every round."""
    times, position = np.unique(rounds.time, return_inverse=True)
    departures = changing.departures(panel.stations, panel.times[times], predictors)
    reporting = np.where(panel.seen[times], departures, np.nan)
    scores = complete_departures(departures, reporting, panel.stations.xyz_km, panel.stations, sum_exactly)
    return Scores(scores.values[:, position], scores.unknown[:, position])


def _fit_trees(
    mean: Mean, parts: Parts, observed: np.ndarray, is_ordinary: np.ndarray, group: np.ndarray, case: np.ndarray
) -> tuple[Trees, np.ndarray]:
    """Trees for the relative error, and each row's estimate by trees that never saw its block.

    A `case` is a station in a fold. Its lasting error is taken out, since trees would only learn it by heart.
    """
    usual, (ratio,) = mean.usual_and_ratio(parts)
    shifted = np.maximum(usual * ratio, mean.offset)
    of_place, of_time = tree_inputs(parts, usual, ratio[None])
    inputs = np.vstack([*of_place, *of_time])
    errors, weights = (observed + mean.offset) / shifted - 1, shifted**2 * is_ordinary
    lasting = np.bincount(case, weights * errors) / (np.bincount(case, weights) + 1e-12)
    trees, correction = Trees.fit(inputs, errors - lasting[case], weights, group)
    return trees, np.maximum(shifted * (1 + correction) - mean.offset, 0)


def _importance(level: Level, traits: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """How far the level's root typically moves when each static feature is set to its mean."""
    trend = level.trend(traits)
    return np.array([(trend - level.trend(traits * (owners != row)[:, None])).std() for row in np.unique(owners)])
