"""The figures in docs/gap-filling.md. Run from the repository's root:

python -m benchmarks.gapfill compare china-no2 DATA_FOLDER [METHOD]...
python -m benchmarks.gapfill large
"""

import argparse
import resource
from collections.abc import Mapping
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
from scipy.ndimage import gaussian_filter

from airq_assets.evaluation.gapfill_comparison import compare_fillers
from airq_assets.gapfill import DEFAULT_FILLER, FILLERS
from airq_assets.gapfill.pyramid import reduced, restored
from airq_assets.spatial.grid import WGS84, Grid
from airq_assets_tests.gapfill.scenes import china_no2, southeast_aod

REGIONS = {"china-no2": china_no2, "southeast-us-pm25": southeast_aod}


class LargeScene:
    """Synthetic days of 9.65 million cells, 85% of them under clouds, read from disk whenever they are asked for."""

    grid = Grid(WGS84, 90, 48, 0.01, 0.01, width=3712, height=2600)
    variable = "synthetic"

    def __init__(self, folder: Path, days: list[date]) -> None:
        self.folder = folder
        self.others: Mapping[str, str | None] = {}
        rng = np.random.default_rng(0)
        coarse = reduced(np.zeros(self.grid.shape, "float32"), 200_000).shape

        def field(cells: float) -> np.ndarray:
            values = gaussian_filter(rng.standard_normal(coarse, "float32"), cells)
            return restored(values / values.std(), self.grid.shape)

        usual = np.exp(0.6 * field(2))
        for day in days:
            values = usual * np.exp(0.3 * field(12)) + 0.1 * rng.standard_normal(self.grid.shape, "float32")
            clouds = field(10) + 0.4 * field(1)
            np.save(folder / f"{day}.npy", np.where(clouds < np.quantile(clouds, 0.85), np.nan, values))

    def values(self, day: date) -> np.ndarray | None:
        path = self.folder / f"{day}.npy"
        return np.load(path) if path.exists() else None

    def is_static(self, variable: str) -> bool:
        raise KeyError(variable)

    def other(self, variable: str, day: date) -> np.ndarray | None:
        raise KeyError(variable)


def time_large_grid() -> None:
    days = [date(2024, 5, 1) + timedelta(offset) for offset in range(10)]
    filler = FILLERS.load(DEFAULT_FILLER)()
    with TemporaryDirectory() as folder:
        scene = LargeScene(Path(folder), days)
        for name, work in {
            f"fit on {len(days)} days": lambda: filler.fit(scene, days),
            "fill one day": lambda: filler.fill(scene, days[5]),
        }.items():
            wall, cpu = perf_counter(), process_time()
            work()
            print(f"{name}: {perf_counter() - wall:.1f} s ({process_time() - cpu:.1f} s of CPU)")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.2f} GiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("large")
    compare = commands.add_parser("compare")
    compare.add_argument("region", choices=REGIONS)
    compare.add_argument("data", type=Path)
    compare.add_argument("methods", nargs="*", default=list(FILLERS.classes))
    arguments = parser.parse_args()
    if arguments.command == "large":
        time_large_grid()
    else:
        scene = REGIONS[arguments.region](arguments.data)
        print(compare_fillers(scene, scene.days, arguments.methods).round(4).to_csv(index=False))


if __name__ == "__main__":
    main()
