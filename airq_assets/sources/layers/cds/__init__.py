"""ERA5 from the Copernicus Climate Data Store."""
