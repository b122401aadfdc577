"""Grids, sampling, kriging and convolution."""
