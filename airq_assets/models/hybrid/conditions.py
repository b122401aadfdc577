"""The hybrid at given times: the readings are solved for once, and then any places can be estimated."""

import numpy as np
import pandas as pd

from airq_assets.features.predictors import Predictors
from airq_assets.models.hybrid.closeness import CLOSENESS, remoteness
from airq_assets.models.hybrid.inputs import Scores, complete_departures
from airq_assets.models.hybrid.level import PLAIN_KERNEL, type_indicators
from airq_assets.models.hybrid.model import Model, Parts, error_drivers
from airq_assets.models.hybrid.ratio import emphasised, without_emphasis
from airq_assets.models.panel import Panel
from airq_assets.models.recipe import Prediction
from airq_assets.spatial.kernel_sums import KernelSum, Summation, sum_exactly
from airq_assets.spatial.places import Places

MOST_DOUBT = 0.5
"""A place is unsupported if the effect of its unknown static inputs is over this share of the typical error."""


class Conditions:
    def __init__(self, model: Model, times: np.ndarray, readings: pd.DataFrame, predictors: Predictors) -> None:
        """`times` are sorted and distinct."""
        self._model, self._predictors = model, predictors
        self._panel = panel = Panel.of(readings, times)
        stations, seen = panel.stations, panel.seen
        lasting = model.lasting.at(stations, predictors, sum_exactly)
        departures = model.changing.departures(stations, panel.times, predictors)
        self._reported_departures = np.where(seen, departures, np.nan)
        effect = np.tensordot(model.mean.slopes, self._completed(departures, stations, sum_exactly).values, 1)
        means, noises = self._means_and_noises(stations, lasting)
        ratios = (panel.values + model.mean.offset) / means - 1 - effect
        (totals,) = sum_exactly([model.relative.sum()], model.lasting.xyz_km, stations)
        traits = self._with_types(model.relative.traits(lasting.values, totals), stations)
        self._warped_km = model.covariance.warp(stations).xyz_km
        fields = emphasised(ratios[None], means / model.station_means.mean()).swapaxes(0, 1)
        system = model.covariance.system(self._warped_km, traits, noises)
        weights = np.concatenate(system.weights(fields, seen).swapaxes(0, 1))
        self._sums = [
            KernelSum(model.covariance.kernel, weights),
            model.covariance.slopes.sum(weights, traits),
            KernelSum(CLOSENESS, seen.astype(float)),
        ]
        self._has_readings = seen.sum(axis=1, keepdims=True) > 0

    def parts(self, places: Places, summation: Summation) -> Parts:
        model, panel = self._model, self._panel
        lasting = model.lasting.at(places, self._predictors, summation)
        departures = model.changing.departures(places, panel.times, self._predictors)
        traits, root, increment, stations_contrast, lasting_closeness = self._lasting_fields(places, lasting, summation)
        shared, slopes, closeness = summation(self._sums, self._warped_km, model.covariance.warp(places, summation))
        shared += model.covariance.slopes.effect(slopes, self._with_types(traits, places))
        return Parts(
            lasting,
            traits,
            self._completed(departures, places, summation),
            root,
            increment,
            stations_contrast,
            without_emphasis(shared.reshape(2, *closeness.shape))[0],
            lasting_closeness,
            closeness,
            self._has_readings,
        )

    def _lasting_fields(self, places: Places, lasting: Scores, summation: Summation) -> tuple[np.ndarray, ...]:
        model, xyz_km = self._model, self._model.lasting.xyz_km
        level, contrast = model.mean.level, model.mean.contrast
        sums = [
            KernelSum(level.kernel, np.vstack([level.weights, contrast.weights])),
            KernelSum(CLOSENESS, np.ones((1, len(xyz_km)))),
            model.relative.sum(),
            KernelSum(level.regional.correlation, level.regional_weights),
            *(KernelSum(PLAIN_KERNEL, weights[None]) for weights in level.plain_weights),
        ]
        kriged, close, totals, slopes, *plain = summation(sums, xyz_km, places)
        traits = model.relative.traits(lasting.values, totals)
        return (
            traits,
            (kriged[:1] + level.regional.effect(slopes, traits) + sum(plain))[0],
            type_indicators(places, self._model.types) @ level.increments,
            kriged[1:],
            close[0],
        )

    def _with_types(self, traits: np.ndarray, places: Places) -> np.ndarray:
        return np.vstack([traits, type_indicators(places, self._model.types).T], dtype=traits.dtype)

    def _completed(self, departures: np.ndarray, places: Places, summation: Summation) -> Scores:
        xyz_km = self._panel.stations.xyz_km
        return complete_departures(departures, self._reported_departures, xyz_km, places, summation)

    def _means_and_noises(self, stations: Places, lasting: Scores) -> tuple[np.ndarray, np.ndarray]:
        """A station that was not in the fit takes its place's estimated level, and counts for less."""
        model = self._model
        position = pd.Index(model.station_ids).get_indexer(np.asarray(stations.station_id, str))
        means, noises, is_new = model.station_means[position], model.covariance.noises[position], position < 0
        if is_new.any():
            traits, root, increment, _, closeness = self._lasting_fields(stations, lasting, sum_exactly)
            level = model.mean.level
            usual = np.maximum(level.from_root(level.trend(traits) + root + increment, closeness), model.mean.offset)
            means[is_new], noises[is_new] = usual[is_new], model.newcomer_noise
        return means, noises


def prediction_from(model: Model, parts: Parts) -> Prediction:
    estimate = model.mean.estimate(parts)
    drivers = error_drivers(parts, estimate + model.mean.offset)
    is_familiar = model.applicability.covers(parts.lasting.values[: len(model.lasting.features)])
    is_familiar &= model.doubt.of_lasting(parts) <= MOST_DOUBT
    supported = is_familiar & parts.has_readings & (remoteness(parts.closeness) <= model.supported_remoteness)
    return Prediction(estimate, *model.spread.bounds(estimate, drivers, model.doubt.widening(parts)), supported)
