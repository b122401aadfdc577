"""Where the model is good: the scores of held-out stations, kriged."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from airq_assets.features.table import TablePredictors
from airq_assets.models.kriging import Kriging
from airq_assets.models.recipe import places_of
from airq_assets.spatial.grid import WGS84, Grid, Raster

CELLS = 120
MARGIN = 0.12
"""Of the stations' extent. Farther from any scored station than this, the map is blank: nothing was measured."""
FEWEST_READINGS = 5
FEWEST_STATIONS = 5


def krige_scores(stations: pd.DataFrame) -> Raster | None:
    """From `station_id, latitude, longitude, n, rmse, r2`, bands `rmse` and `r2`. R² below zero counts as zero."""
    stations = stations[(stations["n"] >= FEWEST_READINGS) & stations["r2"].notna()]
    if len(stations) < FEWEST_STATIONS:
        return None
    (west, south), (east, north) = stations[["longitude", "latitude"]].agg(["min", "max"]).to_numpy()
    extent = max(east - west, north - south, 0.01)
    margin, step = MARGIN * extent, extent / CELLS
    width, height = (int((side + 2 * margin) / step) + 1 for side in (east - west, north - south))
    grid = Grid(WGS84, west - margin, north + margin, step, step, width, height)
    cells, time = grid.centres(*np.indices(grid.shape).reshape(2, -1)), np.zeros(1, "datetime64[s]")
    stations = stations.assign(type="unknown", time=time[0])
    is_near = KDTree(places_of(stations).xyz_km).query(cells.xyz_km)[0] <= margin / step * grid.cell_km[0]
    nothing, bands = TablePredictors(stations, ()), {}
    for name, top in {"rmse": np.inf, "r2": 1}.items():
        values = stations.assign(value=stations[name].clip(lower=0))
        kriged = Kriging().fit(values, nothing).surface(time, values, nothing)(cells).estimate[0]
        bands[name] = np.where(is_near, np.minimum(kriged, top), np.nan).reshape(grid.shape).astype(np.float32)
    return Raster(grid, bands)
