"""All of a region's Dagster definitions."""

from collections.abc import Callable

import dagster as dg

from airq_assets.defs.assets import build_asset
from airq_assets.defs.jobs import build_jobs
from airq_assets.pipeline.graph import Pipeline


def build_definitions(pipeline: Pipeline, reopen: Callable[[], Pipeline]) -> dg.Definitions:
    """Each run calls `reopen`: a worker keeps its definitions for weeks, while an open-ended period grows daily."""
    assets = [build_asset(step, reopen) for step in pipeline.steps]
    # A process for each step would spend longer importing than working.
    graph = dg.Definitions(assets=assets, executor=dg.in_process_executor)
    return dg.Definitions.merge(graph, build_jobs(pipeline.config, reopen))
