"""Gap-free daily maps of ground-level NO2 and PM2.5."""
