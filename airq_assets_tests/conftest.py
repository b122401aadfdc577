import os
from pathlib import Path

import pytest

SHARED = Path(os.environ.get("AIRQ_SHARED", Path(__file__).resolve().parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared_data():
    """Real data that may not be redistributed, read in place."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real data: put it in ../shared/data, or set AIRQ_SHARED")
    return SHARED / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI: {report.longrepr}"
    return report
