"""Runs one step for a range of days as a Dagster run, in this process."""

from collections.abc import Sequence

import dagster as dg
from dagster._core.storage.tags import ASSET_PARTITION_RANGE_END_TAG, ASSET_PARTITION_RANGE_START_TAG

from airq_assets.defs.assets import build_asset
from airq_assets.defs.names import LAUNCHER_TAG, op_name
from airq_assets.pipeline.graph import Pipeline
from airq_assets.pipeline.step import Step
from airq_assets.store.records import Part


class StepExecutor:
    def __init__(self, pipeline: Pipeline, instance: dg.DagsterInstance) -> None:
        self._instance = instance
        self._assets = {step: build_asset(step, lambda: pipeline) for step in pipeline.steps}
        self._job = dg.Definitions(assets=self._assets.values()).resolve_implicit_global_asset_job_def()
        self._region = {"airq/region": pipeline.config.name}
        # The caller holds the store's run lock, so any such run that still counts as started has been killed.
        killed = dg.RunsFilter(tags=self._region, statuses=[dg.DagsterRunStatus.STARTED])
        for run in instance.get_runs(killed):
            instance.report_run_failed(run, "The process ended before the run did.")

    def execute(self, step: Step, parts: Sequence[Part], force: bool) -> None:
        """Bad days are left in the step's records. Anything else that goes wrong is raised."""
        tags = {LAUNCHER_TAG: op_name(step), **self._region}
        if step.is_daily:
            tags |= {ASSET_PARTITION_RANGE_START_TAG: str(parts[0]), ASSET_PARTITION_RANGE_END_TAG: str(parts[-1])}
        run_config = {
            "ops": {op_name(step): {"config": {"force": force}}},
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        try:
            self._job.execute_in_process(
                run_config, self._instance, asset_selection=list(self._assets[step].keys), tags=tags
            )
        except dg.Failure:
            return
