"""What does not change: hills, towns, roads, factories and what they emit."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import distance_matrix

from airq_assets.demo.fields import GRID, generator, km_from, random_cell, random_field

TOWNS = 22
LARGEST_TOWN_PEOPLE = 1_100_000
FACTORIES = 6


@dataclass(frozen=True)
class Land:
    elevation_m: np.ndarray
    valley: np.ndarray
    """From 0 on ridges to 1 on valley floors, where still air collects."""
    people: np.ndarray
    road_km: np.ndarray
    towns: np.ndarray
    """Row and column of each, largest first."""
    factories: np.ndarray
    emissions: dict[str, np.ndarray]
    """By pollutant, in arbitrary units. Population and roads explain only part of them."""


def make_land(seed: int) -> Land:
    rng = generator(seed, "land")
    ranges = np.logaddexp(0, 1.8 * random_field(rng, 60, 2.0) - 0.3)
    elevation = 40 + 210 * ranges * (1.5 - 0.45 * np.abs(random_field(rng, 22, 1.1)).clip(max=2.5))
    valley = 1 / (1 + np.exp((elevation - gaussian_filter(elevation, 14) + 0.4 * (elevation - 200)) / 90))
    towns = _town_sites(rng, elevation)
    people = _people(rng, towns, elevation)
    highways = _highways(rng, towns)
    road_km = highways + 0.035 * people**0.6 * np.exp(0.25 * random_field(rng, 3))
    factories = towns[rng.choice(TOWNS // 2, FACTORIES)] + rng.normal(0, 9, (FACTORIES, 2))
    stacks = sum(rng.uniform(4, 14) * np.exp(-(km_from(*factory) ** 2) / 2) for factory in factories)
    traffic = 1.5 * highways * np.exp(0.4 * random_field(rng, 50)) + 0.018 * people**0.68
    stoves = 0.045 * people**0.55 * np.exp(0.5 * random_field(rng, 45))
    emissions = {
        "no2": traffic * np.exp(0.3 * random_field(rng, 10)) + stacks,
        "pm25": (0.25 * traffic + stoves) * np.exp(0.3 * random_field(rng, 10)) + 0.5 * stacks,
    }
    return Land(elevation, valley, people, road_km, towns, factories, emissions)


def _town_sites(rng: np.random.Generator, elevation: np.ndarray) -> np.ndarray:
    """On low ground and apart from each other, the larger ones well inside the mapped region."""
    appeal = np.exp(-elevation.astype(float) / 170)
    sites = []
    for rank in range(TOWNS):
        edge = 45 if rank < 5 else 12
        chance = np.pad(appeal[edge:-edge, edge:-edge], edge)
        site = random_cell(rng, chance)
        appeal *= 1 - np.exp(-((km_from(*site) / (42 / (rank + 1) ** 0.25)) ** 4))
        sites.append(site)
    return np.array(sites, float)


def _people(rng: np.random.Generator, towns: np.ndarray, elevation: np.ndarray) -> np.ndarray:
    people = 22 * np.exp(0.9 * random_field(rng, 5, 0.6) - elevation / 450)
    sprawl = np.exp(0.28 * random_field(rng, 7, 0.8))
    for rank, town in enumerate(towns, 1):
        size = LARGEST_TOWN_PEOPLE / rank**1.15
        density = np.exp(-km_from(*town) * sprawl / (0.028 * size**0.36))
        people += size * density / density.sum()
    return people


def _highways(rng: np.random.Generator, towns: np.ndarray) -> np.ndarray:
    """Km of winding road in each cell: the shortest network between all towns, and another between the largest."""
    road_km = np.zeros(GRID.shape)
    along = np.linspace(0, 1, 600)[:, None]
    for linked in (towns, towns[:7]):
        for start, end in zip(*minimum_spanning_tree(distance_matrix(linked, linked)).nonzero(), strict=True):
            span = linked[end] - linked[start]
            bends = sum(rng.normal(0, 0.07 / wave) * np.sin(np.pi * wave * along) for wave in range(1, 6))
            path = linked[start] + along * span + bends * span[::-1] * (1, -1)
            steps_km = np.hypot(*(np.gradient(path, axis=0) * GRID.cell_km).T)
            road_km += np.histogramdd(path + 0.5, GRID.shape, [(0, n) for n in GRID.shape], weights=steps_km)[0]
    return gaussian_filter(road_km, 0.5)
