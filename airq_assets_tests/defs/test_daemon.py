"""The real UI and daemon."""

import shutil
import sys
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from airq_assets_tests.loopback import Loopback, Reply
from airq_assets_tests.region import Region, assert_same_maps, day
from airq_assets_tests.services import DagsterUi, airq_ui, running, wait_for

pytestmark = pytest.mark.slow
ROME = ZoneInfo("Europe/Rome")


def test_a_backfill_from_the_browser_carries_on_past_a_bad_day(tmp_path, finished_region, browser):
    region = finished_region.copy(tmp_path / "region")
    for folder in ("rasters", "filled"):
        shutil.rmtree(region.store / folder)
    region.column(day(12)).write_bytes(b"II*\0 cut short")
    with Loopback() as webhook:
        webhook.on("/hook", Reply())
        with airq_ui(region, {"AIRQ_WEBHOOK_URL": f"{webhook.url}/hook"}) as ui:
            assert any(run["status"] == "SUCCESS" for run in ui.runs()), "the history of `airq run` is there"
            page = browser.new_page()
            page.set_default_timeout(120_000)
            page.goto(f"{ui.url}/asset-groups")
            page.get_by_role("button", name="Materialize all").click()
            page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
            page.get_by_role("button", name="Launch backfill").click()
            page.get_by_role("dialog").wait_for(state="hidden")
            page.close()
            assert ui.finished_backfill() == "COMPLETED_FAILED"
            [notice, *_] = wait_for("the webhook", lambda: webhook.asked("/hook"))
    assert "2022-03-12" in notice.json["text"] and "20220312.tif" in notice.json["text"]
    expected = {when: bands for when, bands in finished_region.maps().items() if when != day(12)}
    assert_same_maps(region.maps(), expected)


def test_a_tick_of_the_schedule_makes_every_day_up_to_yesterday(tmp_path):
    today = datetime.now(ROME).date()
    region = Region.create(tmp_path, days=7, start=today - timedelta(6), is_open=True)
    states = "{workspaceOrError {... on Workspace {locationEntries {locationOrLoadError {... on RepositoryLocation {repositories {schedules {name scheduleState {status}}}}}}}}}"  # noqa: E501
    with airq_ui(region) as ui:
        [location] = ui.ask(states)["locationEntries"]
        schedules = location["locationOrLoadError"]["repositories"][0]["schedules"]
        assert {each["name"]: each["scheduleState"]["status"] for each in schedules} == {
            "daily_update": "RUNNING",
            "retraining": "RUNNING",
        }
        due = datetime.now(ROME) + timedelta(seconds=80)
        region.edit_config("[evaluation]", f"[schedule]\nhour = {due.hour}\nminute = {due.minute}\n\n[evaluation]")
        ui.ask("mutation {reloadWorkspace {__typename}}")

        def ended():
            return [run for run in ui.runs() if run["jobName"] == "update" and run["status"] in ("SUCCESS", "FAILURE")]

        [run] = wait_for("the scheduled run", ended, pause=3)
    assert run["status"] == "SUCCESS"
    assert {"key": "dagster/schedule_name", "value": "daily_update"} in run["tags"]
    assert list(region.maps()) == region.pipeline().project.days


def test_dagster_dev_shows_the_same_assets(finished_region, tmp_path):
    ui = DagsterUi()
    (tmp_path / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    workspace = Path(__file__).parents[2] / "workspace.yaml"
    command = [sys.executable, "-m", "dagster", "dev", "-w", workspace, "-h", "127.0.0.1", "-p", ui.port]
    environment = {"AIRQ_CONFIG": str(finished_region.config), "DAGSTER_HOME": str(tmp_path)}
    with running(command, tmp_path / "dev.log", environment):
        assert wait_for("the UI", ui.assets) >= {step.key for step in finished_region.pipeline().steps}
