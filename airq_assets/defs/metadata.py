"""What the Dagster UI shows about an output."""

from base64 import b64encode
from typing import Any

import dagster as dg

from airq_assets.pipeline.maps import MapStep
from airq_assets.pipeline.piecewise import PIECES
from airq_assets.pipeline.report import ReportStep
from airq_assets.pipeline.step import Step
from airq_assets.products import VIEWER_PORT
from airq_assets.store.records import Part, Record


def metadata_of(step: Step, key: dg.AssetKey, part: Part, record: Record) -> dict[str, Any]:
    if record.failure:
        return {"status": "failed", "cause": record.failure}
    facts, files = {name: fact for name, fact in record.facts.items() if name != PIECES}, step.files(part)
    if isinstance(rows := facts.get("rows"), dict) and step.is_daily:
        # One step makes all of dbt's models. Each shows its own rows and file.
        table = key.path[-1]
        facts = facts | {"rows": rows[table]} if table in rows else {}
        files = [path for path in files if path.parent.name == table]
    metadata = {"status": "final" if record.is_final else "provisional", **facts}
    if isinstance(metadata.get("rows"), int):
        metadata["dagster/partition_row_count" if part else "dagster/row_count"] = metadata["rows"]
    if files:
        metadata["path"] = dg.MetadataValue.path(files[0])
    if isinstance(step, MapStep | ReportStep):
        viewer, day = f"http://127.0.0.1:{VIEWER_PORT}", f"&day={part}" if part else ""
        metadata["viewer (start `airq view`)"] = dg.MetadataValue.url(f"{viewer}/#pollutant={step.pollutant}{day}")
        metadata["report (start `airq view`)"] = dg.MetadataValue.url(f"{viewer}/reports/{step.pollutant}")
    if picture := step.thumbnail(part):
        metadata["map"] = dg.MetadataValue.md(f"![map](data:image/png;base64,{b64encode(picture).decode()})")
    return metadata
