"""deploy/dagster.yaml with real PostgreSQL, Redis and two Celery workers, on loopback."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from airq_assets_tests.region import Region, assert_same_maps
from airq_assets_tests.services import airq_ui, free_port, running, wait_for

pytestmark = pytest.mark.slow
BACKFILL = """mutation($days: [String!]) {launchPartitionBackfill(
    backfillParams: {assetSelection: [{path: ["rasters", "no2"]}], partitionNames: $days}) {__typename}}"""


@pytest.fixture
def cluster(tmp_path):
    """The environment of every process of the cluster."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)
    if programs is None or not shutil.which("redis-server"):
        pytest.skip("needs Debian's postgresql and redis-server")
    database, broker, log = free_port(), free_port(), tmp_path / "services.log"
    home = tmp_path / "dagster-home"
    home.mkdir()
    settings = (Path(__file__).parents[2] / "deploy/dagster.yaml").read_text()
    (home / "dagster.yaml").write_text(settings.replace("poll_interval_seconds: 30", "poll_interval_seconds: 2"))
    with ExitStack() as stack:
        data = stack.enter_context(TemporaryDirectory())
        # PostgreSQL refuses to run as root.
        account = {"user": "postgres", "cwd": data} if os.geteuid() == 0 else {}
        if account:
            shutil.chown(data, "postgres")
        subprocess.run([programs / "initdb", "-D", data, "-U", "airq", "-A", "trust", "-N"], check=True, **account)
        server = [programs / "postgres", "-D", data, "-h", "127.0.0.1", "-p", database, "-k", data, "-F"]
        stack.enter_context(running(server, log, **account))
        stack.enter_context(running(["redis-server", "--bind", "127.0.0.1", "--port", broker, "--save", ""], log))
        ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", str(database), "-U", "airq", "-d", "postgres"]
        wait_for("PostgreSQL", lambda: subprocess.run(ready).returncode == 0)
        yield {
            "DAGSTER_HOME": str(home),
            "PGHOST": "127.0.0.1", "PGPORT": str(database), "PGDATABASE": "postgres",
            "PGUSER": "airq", "PGPASSWORD": "dummy",
            "CELERY_BROKER_URL": f"redis://127.0.0.1:{broker}/0",
            "CELERY_RESULT_BACKEND": f"redis://127.0.0.1:{broker}/1",
        }  # fmt: skip


def test_two_workers_make_the_maps_of_one_machine_though_one_is_lost(cluster, tmp_path):
    region = Region.create(tmp_path / "region", days=45)
    assert region.airq("run", **cluster).returncode == 0
    expected = region.maps()
    shutil.rmtree(region.store / "rasters")
    environment = cluster | {"AIRQ_CONFIG": str(region.config)}
    celery = [sys.executable, "-m", "celery", "-A", "dagster_celery.app", "worker", "-Q", "dagster", "-c", "1"]
    with ExitStack() as stack:
        logs = [tmp_path / f"{name}.log" for name in ("one", "two")]
        workers = [
            stack.enter_context(
                running([*celery, "--prefetch-multiplier", "1", "-l", "info", "-n", log.stem], log, environment)
            )
            for log in logs
        ]
        ui = stack.enter_context(airq_ui(region, cluster))
        wait_for("both workers", lambda: all(" ready." in log.read_text() for log in logs))
        assert ui.ask(BACKFILL, days=list(map(str, expected)))["__typename"] == "LaunchBackfillSuccess"

        def mapping():
            children = (child for worker in workers for child in psutil.Process(worker.pid).children())
            return [child for child in children if any("locks/rasters" in file.path for file in child.open_files())]

        os.kill(wait_for("a worker at work", mapping, pause=0.02)[0].pid, signal.SIGKILL)
        assert ui.finished_backfill() == "COMPLETED_SUCCESS"
        assert sum(run["status"] == "FAILURE" for run in ui.runs()) == 1
    assert all("execute_job" in log.read_text().partition(" ready.")[2] for log in logs)
    assert_same_maps(region.maps(), expected)
