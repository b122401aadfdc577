"""The report's maps."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from pyproj import CRS

from airq_assets.products.figures import CONCENTRATION_COLOURS, colour_range
from airq_assets.products.report.canvas import INK, UNITS, Picture, add_scale, finish, new_axes, shortened
from airq_assets.products.report.content import ReportContent
from airq_assets.spatial.grid import WGS84, Raster, transformer

DEGREE_LABELS = {"xlabel": "Longitude (°E)", "ylabel": "Latitude (°N)"}
MOST_PIXELS = 1300


def station_errors(content: ReportContent, scheme: str, column: str) -> Picture:
    """`column` is `bias` or `rmse`."""
    rows = content.breakdown("station", scheme, content.recipe).join(content.metrics.stations, on="group")
    if column == "bias":
        top = rows["bias"].abs().quantile(0.98) or 1
        title, label, colours, norm = "Bias", "Predicted − observed", "RdBu_r", Normalize(-top, top)
    else:
        title, label, colours, norm = "Error", "RMSE", "magma_r", Normalize(*colour_range(rows["rmse"].to_numpy()))
    stretch = 1 / np.cos(np.radians(rows["latitude"].mean()))
    axes = _map_axes(stretch * (np.ptp(rows["latitude"]) + 0.01) / (np.ptp(rows["longitude"]) + 0.01))
    size = np.clip(6000 / len(rows), 7, 50)
    dots = axes.scatter(
        rows["longitude"], rows["latitude"], size, rows[column], cmap=colours, norm=norm, edgecolors=INK, lw=0.25
    )
    dots.set_rasterized(len(rows) > 300)
    axes.set_aspect(stretch, "datalim")
    axes.set(**DEGREE_LABELS)
    axes.grid(True)
    add_scale(axes, dots, f"{label} ({UNITS})", extend="both")
    return finish(axes, f"{title} by station: {shortened(scheme, 18)}", content.is_simulated)


def mean_map(content: ReportContent, raster: Raster) -> Picture:
    grid, crs = raster.grid, CRS(raster.grid.crs)
    step = -(-max(grid.shape) // MOST_PIXELS)
    values = next(iter(raster.bands.values()))[::step, ::step]
    scale = 1 if crs.is_geographic else crs.axis_info[0].unit_conversion_factor / 1000
    west, south, east, north = np.multiply(grid.bounds, scale)
    stretch = 1 / np.cos(np.radians((south + north) / 2)) if crs.is_geographic else 1
    axes = _map_axes(stretch * (north - south) / (east - west))
    norm, extent = Normalize(*colour_range(values)), (west, east, south, north)
    image = axes.imshow(values, CONCENTRATION_COLOURS, norm, aspect=stretch, extent=extent, interpolation="none")

    stations = content.metrics.stations
    x, y = transformer(WGS84, grid.crs).transform(stations["longitude"].to_numpy(), stations["latitude"].to_numpy())
    # A dense network's dots would hide the towns that they stand in.
    if len(stations) <= 300:
        axes.scatter(x * scale, y * scale, 7, "white", edgecolors=INK, lw=0.4, label="Monitor")
        axes.legend(loc="lower right", bbox_to_anchor=(1.03, 0.97), handletextpad=0)
    labels = DEGREE_LABELS if crs.is_geographic else {"xlabel": "Easting (km)", "ylabel": "Northing (km)"}
    axes.set(xlim=(west, east), ylim=(south, north), **labels)
    add_scale(axes, image, f"{content.quantity} ({UNITS})", extend="both")
    return finish(axes, f"Mean {content.quantity} over the period", content.is_simulated)


def _map_axes(height_over_width: float) -> Axes:
    return new_axes(1 + 3.2 * float(np.clip(height_over_width, 0.5, 1.2)), right=0.9)
