"""Layers from Google Earth Engine."""
