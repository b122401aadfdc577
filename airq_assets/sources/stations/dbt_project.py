"""The dbt project's models, read from its files. Importing dbt itself takes seconds."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import yaml

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the project inside the package.
PROJECT = _PACKAGE / "dbt_stations" if (_PACKAGE / "dbt_stations").is_dir() else _PACKAGE.parent / "dbt_stations"


@dataclass(frozen=True)
class DbtModel:
    name: str
    description: str
    refs: tuple[str, ...]
    """The models that it reads. The staging model has none, and reads the readings."""
    columns: dict[str, str]
    """Name to description. Marts list every column."""
    is_mart: bool
    tests: tuple[str, ...]


def _refs(sql: Path) -> list[str]:
    return re.findall(r"ref\('(\w+)'\)", sql.read_text(encoding="utf-8"))


@cache
def dbt_models() -> list[DbtModel]:
    """Staging first, marts last. A SQL test belongs to the first mart that it reads."""
    marts = {sql.stem for sql in PROJECT.glob("models/marts/*.sql")}
    tested = {sql.stem: next(ref for ref in _refs(sql) if ref in marts) for sql in sorted(PROJECT.glob("tests/*.sql"))}
    models = []
    for layer in ("staging", "intermediate", "marts"):
        folder = PROJECT / "models" / layer
        for model in yaml.safe_load((folder / "models.yml").read_text(encoding="utf-8"))["models"]:
            name, columns = model["name"], model["columns"]
            generic = (test for column in columns for test in column.get("data_tests", ()))
            tests = [options["name"] for test in generic for options in test.values()]
            models.append(
                DbtModel(
                    name,
                    model["description"].strip(),
                    tuple(dict.fromkeys(_refs(folder / f"{name}.sql"))),
                    {column["name"]: column["description"] for column in columns},
                    name in marts,
                    (*tests, *(test for test, owner in tested.items() if owner == name)),
                )
            )
    return models
