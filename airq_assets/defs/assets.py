"""One Dagster asset for each step, and one for each dbt model."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta

import dagster as dg

from airq_assets.defs.metadata import metadata_of
from airq_assets.defs.names import DAYS_PER_RUN, LAUNCHER_TAG, op_name
from airq_assets.pipeline.checks import Check, checks_of
from airq_assets.pipeline.graph import Pipeline
from airq_assets.pipeline.kinds import DailyStep
from airq_assets.pipeline.stations import StationDaysStep
from airq_assets.pipeline.step import Need, Step
from airq_assets.sources.stations.dbt_project import dbt_models
from airq_assets.store.records import Part, Record


class StepConfig(dg.Config):
    force: bool = False
    """Remake outputs that are up to date too. A final download is never fetched again."""


def asset_key(key: str) -> dg.AssetKey:
    return dg.AssetKey(key.split("/"))


def build_asset(declared: Step, reopen: Callable[[], Pipeline]) -> dg.AssetsDefinition:
    specs = _dbt_specs(declared) if isinstance(declared, StationDaysStep) else [_spec(declared)]

    @dg.multi_asset(
        name=op_name(declared),
        specs=[spec.replace_attributes(skippable=True) for spec in specs],
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=asset_key(check.asset), description=check.description)
            for check in checks_of(declared)
        ],
        partitions_def=_partitions(declared),
        backfill_policy=dg.BackfillPolicy.multi_run(DAYS_PER_RUN) if declared.is_daily else None,
    )
    def asset(
        context: dg.AssetExecutionContext, config: StepConfig
    ) -> Iterator[dg.MaterializeResult | dg.AssetCheckResult]:
        step = reopen().step(declared.key)
        parts: Sequence[Part] = [None]
        if step.is_daily:
            parts = sorted(set(map(date.fromisoformat, context.partition_keys)) & set(step.parts()))
        records = step.update(parts, config.force)
        failures = {part: record.failure for part, record in records.items() if record.failure}
        results = [_evaluate(check, parts) for check in checks_of(step)]
        if failures and not _others_carry_on(context, step):
            _log_good_days(context, step, specs, records)
            yield from results
            raise dg.Failure("\n".join(f"{part or step.key}: {cause}" for part, cause in failures.items()))
        for spec in specs:
            for part, record in records.items():
                metadata = metadata_of(step, spec.key, part, record)
                context.add_asset_metadata(metadata, spec.key, str(part) if part else None)
            yield dg.MaterializeResult(asset_key=spec.key)
        yield from results

    return asset


def _others_carry_on(context: dg.AssetExecutionContext, step: Step) -> bool:
    """Dagster would cancel every day downstream of a failed range, so there only the maps fail, each for its day."""
    if step.group == "maps" or LAUNCHER_TAG in context.run.tags:
        return False
    return "dagster/backfill" in context.run.tags or len(context.job_def.graph.nodes) > 1


def _log_good_days(
    context: dg.AssetExecutionContext, step: Step, specs: Sequence[dg.AssetSpec], records: dict[Part, Record]
) -> None:
    for spec in specs:
        for part, record in records.items():
            if not record.failure:
                metadata = metadata_of(step, spec.key, part, record)
                context.log_event(dg.AssetMaterialization(spec.key, partition=str(part), metadata=metadata))


def _evaluate(check: Check, parts: Sequence[Part]) -> dg.AssetCheckResult:
    problems = check.problems(parts)
    return dg.AssetCheckResult(
        asset_key=asset_key(check.asset),
        check_name=check.name,
        passed=not problems,
        severity=dg.AssetCheckSeverity.ERROR if check.is_error else dg.AssetCheckSeverity.WARN,
        description="\n".join(problems) or None,
    )


def _partitions(step: Step) -> dg.DailyPartitionsDefinition | None:
    if not (step.is_daily and isinstance(step, DailyStep)):
        return None
    start, end = step.span()
    after = str(end + timedelta(1)) if end else None
    return dg.DailyPartitionsDefinition(str(start), end_date=after, timezone=step.config.region.timezone)


def _dependency(step: Step, need: Need) -> dg.AssetDep:
    mapping = None
    if step.is_daily and need.step.is_daily and need.reach_days:
        with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):
            mapping = dg.TimeWindowPartitionMapping(
                start_offset=-need.reach_days, end_offset=need.reach_days, allow_nonexistent_upstream_partitions=True
            )
    return dg.AssetDep(asset_key(need.step.key), partition_mapping=mapping)


def _spec(step: Step) -> dg.AssetSpec:
    return dg.AssetSpec(
        asset_key(step.key),
        deps=[_dependency(step, need) for need in step.needs],
        description=step.description,
        group_name=step.group,
        kinds=set(step.kinds),
    )


def _dbt_specs(step: StationDaysStep) -> list[dg.AssetSpec]:
    return [
        dg.AssetSpec(
            model.name,
            deps=list(model.refs) or [_dependency(step, need) for need in step.needs],
            description=model.description,
            group_name=step.group,
            kinds=set(step.kinds),
        )
        for model in dbt_models()
    ]
