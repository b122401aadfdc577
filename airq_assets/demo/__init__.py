"""A simulated region whose true concentrations are known, written as the files that a real one would have."""

from pathlib import Path

DEFAULT_FOLDER = Path("airq-demo")
