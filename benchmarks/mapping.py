"""Times `airq run --only maps --force` beside a plain XGBoost script, in one run, on the china-no2 region.

python -m benchmarks.mapping REGION_FOLDER PLAIN_SCRIPT [STORE]
"""

import os
import shutil
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

AIRQ = Path(sys.executable).with_name("airq")
FIRST_DAY = date(2023, 10, 2)
CASES = {0.05: 30, 0.01: 5}


def measure(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in GiB."""
    started = perf_counter()
    process = subprocess.Popen([AIRQ, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"airq {arguments} failed")
    return perf_counter() - started, usage.ru_maxrss / 2**20


def main(region: Path, plain_script: Path, store: Path, scratch: Path) -> None:
    shutil.copytree(region, scratch / "region", copy_function=shutil.copyfile)
    config = scratch / "region" / "airq.toml"
    text = config.read_text()
    if not store.exists():
        print("The whole run: {:.0f} s, {:.2f} GiB".format(*measure("run", config, "--store", store)))
    for resolution, days in CASES.items():
        config.write_text(text.replace("resolution = 0.05", f"resolution = {resolution}"))
        span = "--from", FIRST_DAY, "--to", FIRST_DAY + timedelta(days - 1)
        seconds, memory = measure("run", config, "--store", store, "--only", "maps", "--force", *span)
        command = [sys.executable, plain_script, str(resolution), str(days), scratch / "plain"]
        plain = float(subprocess.run(command, capture_output=True, check=True).stdout.split()[-1])
        print(f"{resolution}°, {days} days: {seconds:.1f} s, {memory:.2f} GiB, {plain / seconds:.1f} times faster")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        region_folder, script, *kept = map(Path, sys.argv[1:])
        main(region_folder, script, kept[0] if kept else Path(folder, "store"), Path(folder))
