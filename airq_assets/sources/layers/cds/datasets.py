"""The three ERA5 datasets, and what is asked of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from airq_assets.spatial.grid import Grid

TOTALS = {"tp", "ssrd", "e"}
LEVELS = (1000, 975, 950, 925, 900, 875, 850, 825, 800, 775, 750, 700, 650, 600, 550, 500, 450, 400, 350, 300, 250, 200)
_SURFACE = {
    "t2m": "2m_temperature",
    "d2m": "2m_dewpoint_temperature",
    "u10": "10m_u_component_of_wind",
    "v10": "10m_v_component_of_wind",
    "sp": "surface_pressure",
    "skt": "skin_temperature",
    "tp": "total_precipitation",
    "ssrd": "surface_solar_radiation_downwards",
}
_ALOFT = {
    "t": "temperature",
    "q": "specific_humidity",
    "r": "relative_humidity",
    "u": "u_component_of_wind",
    "v": "v_component_of_wind",
    "w": "vertical_velocity",
    "z": "geopotential",
}
_WEATHER = ("t2m", "relative_humidity", "wind_speed", "u10", "v10", "sp", "tp", "ssrd")


@dataclass(frozen=True)
class Dataset:
    id: str
    first: date
    cell: float
    variables: Mapping[str, str]
    """The name in files, with the level if there is one, to the name in requests."""
    defaults: Sequence[str]
    is_land: bool = False
    """ERA5-Land has no product types, and its totals run from 00:00 UTC."""

    def request(self, names: Iterable[str], dates: Sequence[date], grid: Grid) -> dict[str, object]:
        """All hours of some dates of one month. Years, months and days multiply out, so months are never mixed."""
        west, south, east, north = grid.bounds
        half = self.cell / 2
        levels = sorted({name.partition("_")[2] for name in names} - {""}, key=int)
        return {
            **({} if self.is_land else {"product_type": ["reanalysis"]}),
            **({"pressure_level": levels} if levels else {}),
            "variable": sorted({self.variables[name] for name in names}),
            "year": [f"{dates[0]:%Y}"],
            "month": [f"{dates[0]:%m}"],
            "day": [f"{day:%d}" for day in dates],
            "time": [f"{hour:02}:00" for hour in range(24)],
            "area": [round(centre, 2) for centre in (north - half, west + half, south + half, east - half)],
            "data_format": "netcdf",
            "download_format": "unarchived",
        }


DATASETS = {
    "era5": Dataset(
        "reanalysis-era5-single-levels",
        date(1940, 1, 1),
        0.25,
        _SURFACE
        | {"blh": "boundary_layer_height", "tcc": "total_cloud_cover", "msl": "mean_sea_level_pressure"}
        | {"e": "evaporation"},
        (*_WEATHER, "blh", "tcc"),
    ),
    "era5-land": Dataset(
        "reanalysis-era5-land", date(1950, 1, 2), 0.1, _SURFACE | {"e": "total_evaporation"}, _WEATHER, is_land=True
    ),
    "era5-pressure-levels": Dataset(
        "reanalysis-era5-pressure-levels",
        date(1940, 1, 1),
        0.25,
        {f"{short}_{level}": name for short, name in _ALOFT.items() for level in LEVELS},
        ("t_850", "r_850", "u_850", "v_850", "w_850"),
    ),
}
