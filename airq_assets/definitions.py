"""Dagster's entry point, for the config in AIRQ_CONFIG and the store in AIRQ_STORE. Without a config, the demo."""

import os
from pathlib import Path

from dagster import Definitions

from airq_assets.defs.build import build_definitions
from airq_assets.demo import DEFAULT_FOLDER
from airq_assets.pipeline.graph import Pipeline


def _definitions() -> Definitions:
    store = Path(folder) if (folder := os.environ.get("AIRQ_STORE")) else None
    if config := os.environ.get("AIRQ_CONFIG"):
        return build_definitions(Pipeline.open(Path(config), store), lambda: Pipeline.open(Path(config), store))
    from airq_assets.demo.files import demo_config, write_demo

    demo = store or DEFAULT_FOLDER
    return build_definitions(Pipeline(demo_config(demo)), lambda: Pipeline.open(write_demo(demo)))


defs = _definitions()
