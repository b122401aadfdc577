"""What the assets and the code that launches them agree on. Importing it does not import Dagster."""

from airq_assets.pipeline.step import Step

DAYS_PER_RUN = 31
"""A Dagster run costs seconds, and so does a dbt call: both are paid once for so many days."""
LAUNCHER_TAG = "airq/step"
"""Marks the runs that `airq run` and the schedules launch, one step at a time."""


def op_name(step: Step) -> str:
    return step.key.replace("/", "__")
