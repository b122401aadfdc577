"""Starting real servers on loopback, and talking to Dagster's."""

import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from airq_assets_tests.region import AIRQ

PATIENCE_SECONDS = 360


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(what, condition, pause=1.0):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return result


@contextmanager
def running(command, log, environment=(), **options):
    """A process that is stopped afterwards, with its children."""
    with log.open("ab") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env=os.environ | dict(environment),
            start_new_session=True, **options,
        )  # fmt: skip
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        kill(process)


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class DagsterUi:
    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def ask(self, query, **variables):
        reply = httpx.post(f"{self.url}/graphql", json={"query": query, "variables": variables}, timeout=120).json()
        assert "errors" not in reply, reply
        [data] = reply["data"].values()
        return data

    def assets(self):
        with suppress(httpx.TransportError):
            return {"/".join(node["assetKey"]["path"]) for node in self.ask("{assetNodes {assetKey {path}}}")}

    def runs(self):
        return self.ask("{runsOrError {... on Runs {results {jobName status tags {key value}}}}}")["results"]

    def backfill_status(self):
        found = self.ask("{partitionBackfillsOrError {... on PartitionBackfills {results {status}}}}")["results"]
        return found and found[0]["status"]

    def finished_backfill(self):
        wait_for("the backfill", lambda: self.backfill_status() and self.backfill_status() != "REQUESTED", pause=3)
        return self.backfill_status()


@contextmanager
def airq_ui(region, environment=()):
    ui = DagsterUi()
    with running([AIRQ, "ui", region.config, "--port", ui.port], region.folder / "ui.log", environment):
        wait_for("the UI", ui.assets)
        yield ui
