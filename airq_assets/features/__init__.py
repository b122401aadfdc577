"""Predictors at places and times."""
