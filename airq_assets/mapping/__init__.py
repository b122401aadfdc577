"""From a fitted model to rasters."""
