"""Dagster assets, jobs and runs: the only Dagster code."""
