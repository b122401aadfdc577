"""What an operator launches from the UI, and the schedules that launch it unattended."""

from collections.abc import Callable, Sequence
from datetime import date

import dagster as dg
from dagster._utils.schedules import is_valid_cron_string

from airq_assets.config import Config
from airq_assets.defs.launch import Observer, bring_up_to_date
from airq_assets.defs.names import LAUNCHER_TAG
from airq_assets.defs.notify import notify
from airq_assets.errors import InputError
from airq_assets.pipeline.graph import Pipeline, Request
from airq_assets.pipeline.step import Step
from airq_assets.store.records import Part


class UpdateConfig(dg.Config):
    first: str | None = None
    """YYYY-MM-DD. By default, the period's start."""
    last: str | None = None
    only: str | None = None
    force: bool = False


class PinConfig(dg.Config):
    version: str = "newest"
    pollutant: str | None = None


class RunLog(Observer):
    def __init__(self, context: dg.OpExecutionContext) -> None:
        self._log = context.log

    def waiting(self) -> None:
        self._log.info("Another run is using this store. Waiting for it to end.")

    def started(self, step: Step, parts: Sequence[Part]) -> None:
        self._log.info(f"Making {step.key}" + (f" for {len(parts)} days" if step.is_daily else ""))


def check_schedule(config: Config) -> None:
    if not is_valid_cron_string(config.schedule.retrain):
        raise InputError(f"schedule.retrain: '{config.schedule.retrain}' is not a cron expression such as '0 2 1 * *'")


def build_jobs(config: Config, reopen: Callable[[], Pipeline]) -> dg.Definitions:
    def carry_out(context: dg.OpExecutionContext, request: Request) -> None:
        summary = bring_up_to_date(reopen(), request, RunLog(context), context.instance)
        for warning in summary.warnings:
            context.log.warning(warning)
        if problems := summary.problems():
            raise dg.Failure("\n".join(problems))

    @dg.op
    def make_what_is_stale(context: dg.OpExecutionContext, config: UpdateConfig) -> None:
        first, last = (date.fromisoformat(day) if day else None for day in (config.first, config.last))
        carry_out(context, Request(first, last, config.only, config.force))

    @dg.op
    def fit_anew(context: dg.OpExecutionContext) -> None:
        carry_out(context, Request(refit=True))

    @dg.op
    def pin_version(context: dg.OpExecutionContext, config: PinConfig) -> None:
        reopen().pin(config.version, config.pollutant)
        carry_out(context, Request())

    @dg.job(description="`airq run`: fetches what is new or provisional, and makes each map that is out of date.")
    def update() -> None:
        make_what_is_stale()

    @dg.job(description="`airq retrain`: fits the gap fillers and the models anew.")
    def retrain() -> None:
        fit_anew()

    @dg.job(description="`airq pin`: makes maps with one version of the model, such as v2, or with the `newest`.")
    def pin_model() -> None:
        pin_version()

    @dg.run_failure_sensor(default_status=dg.DefaultSensorStatus.RUNNING)
    def notify_webhook(context: dg.RunFailureSensorContext) -> None:
        """Posts each failure to AIRQ_WEBHOOK_URL, if that is set."""
        # Whatever launched a single step reports for all of its steps, once.
        if LAUNCHER_TAG not in context.dagster_run.tags:
            errors = [event.step_failure_data.error for event in context.get_step_failure_events()]
            causes = [(error.cause or error).message.strip() for error in errors if error]
            notify(config.name, causes or [str(context.failure_event.message)])

    status = dg.DefaultScheduleStatus.STOPPED if config.period.end else dg.DefaultScheduleStatus.RUNNING
    crons = {"daily_update": (update, config.schedule.update_cron), "retraining": (retrain, config.schedule.retrain)}
    schedules = [
        dg.ScheduleDefinition(
            name, job=job, cron_schedule=cron, execution_timezone=config.region.timezone, default_status=status
        )
        for name, (job, cron) in crons.items()
    ]
    return dg.Definitions(jobs=[update, retrain, pin_model], schedules=schedules, sensors=[notify_webhook])
