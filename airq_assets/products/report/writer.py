"""Puts a report's page and files together."""

import json
import re
from base64 import b64encode
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from jinja2 import Environment, PackageLoader, StrictUndefined

from airq_assets.evaluation.schemes import SCHEMES
from airq_assets.models import BASELINES, RECIPES
from airq_assets.products.report import map_figures, score_figures, shap_figures, verdict
from airq_assets.products.report.canvas import Picture, report_style
from airq_assets.products.report.content import Holdings, ReportContent
from airq_assets.store.atomic import atomic

FIGURES_FOLDER = "report-figures"
DEPENDENCE_PLOTS = 4
HOLDINGS = re.compile(r"<!--(links|sections)-->.*?<!--end-->", re.DOTALL)
"""The places in a page for the macros of holdings.html. Users' text is escaped, and so cannot look like one."""


def write_report(folder: Path, content: ReportContent) -> None:
    """Writes `index.html`, `metrics.json`, `cv_predictions.parquet` and the figures, beside whatever is there."""
    with report_style():
        pictures = _draw(content)
    about = {"name": content.name, "simulated": content.is_simulated, "recipe": content.recipe}
    hours = {"hourly": content.hours.metrics.to_json()["schemes"]} if content.hours else {}
    metrics = json.dumps(about | content.metrics.to_json() | hours, ensure_ascii=False, allow_nan=False, indent=1)
    # Without pandas' own metadata, every reader takes `date` for the plain date that it is.
    predictions = pa.Table.from_pandas(content.predictions, preserve_index=False).replace_schema_metadata(
        {"data": "simulated"} if content.is_simulated else None
    )

    with atomic(folder / "cv_predictions.parquet") as partial:
        pq.write_table(predictions, partial, compression="zstd")
    _write(folder / "metrics.json", metrics.encode())
    _write_figures(folder, pictures, "*")
    _write_page(folder, _render(content, pictures), content)


def update_report(folder: Path, holdings: Holdings) -> None:
    """Replaces the maps and the account of the data in a report, and leaves the evidence as it is."""
    _write_page(folder, (folder / "index.html").read_text(encoding="utf-8"), holdings)


def _write_page(folder: Path, page: str, holdings: Holdings) -> None:
    with report_style():
        maps = map_figures.mean_maps(holdings, holdings.mean_maps) if holdings.mean_maps else []
    pictures = {f"map-season-{number}" if number else "map-mean-all": picture for number, picture in enumerate(maps)}
    _write_figures(folder, pictures, "map-*")
    parts = _environment(holdings, pictures).get_template("holdings.html").module
    page = HOLDINGS.sub(lambda slot: f"<!--{slot[1]}-->{getattr(parts, slot[1])()}<!--end-->", page)
    _write(folder / "index.html", page.encode())


def _write_figures(folder: Path, pictures: dict[str, Picture], replacing: str) -> None:
    for outdated in (folder / FIGURES_FOLDER).glob(f"{replacing}.svg"):
        if outdated.stem not in pictures:
            outdated.unlink()
    for name, picture in pictures.items():
        _write(folder / FIGURES_FOLDER / f"{name}.svg", picture.svg)


def _write(path: Path, data: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(data)


def _draw(content: ReportContent) -> dict[str, Picture]:
    """By file name, which holds none of the user's text. The page picks them by the name's first word."""
    pictures, first = {}, content.schemes[0]
    for scheme in content.schemes[:2]:
        name = scheme if scheme in SCHEMES else "own-folds"
        pictures[f"density-{name}"] = score_figures.density(content, scheme)
        pictures[f"errors-by-distance-{name}"] = score_figures.error_by_distance(content, scheme)
    for of in ("observed", "predicted"):
        pictures[f"bias-by-{of}"] = score_figures.bias_by_level(content, first, of)
    if content.breakdown("month", first)["group"].nunique() > 1:
        pictures["errors-by-month"] = score_figures.error_by_month(content, first)
    pictures["interval-coverage"] = score_figures.interval_figure(content, "coverage")
    pictures["interval-width"] = score_figures.interval_figure(content, "interval_width")
    for column in ("bias", "rmse"):
        pictures[f"stations-{column}"] = map_figures.station_errors(content, first, column)
    for number, layer in enumerate(content.filled_layers, 1):
        pictures[f"filling-{number}"] = map_figures.before_and_after(layer, content.is_simulated)
    if (explanation := content.explanation) is not None:
        pictures["shap-importance"] = shap_figures.importance(explanation, content.is_simulated)
        pictures["shap-beeswarm"] = shap_figures.beeswarm(explanation, content.is_simulated)
        sizes = shap_figures.ranking(explanation)
        for rank, name in enumerate(sizes[sizes > 0].index[:DEPENDENCE_PLOTS], 1):
            pictures[f"shap-dependence-{rank}"] = shap_figures.dependence(explanation, name, content.is_simulated)
    return pictures


def _environment(content: Holdings, pictures: dict[str, Picture]) -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "base64": lambda data: b64encode(data).decode()}
    environment.globals |= {"content": content, "pictures": pictures, "baselines": BASELINES}
    return environment


def _render(content: ReportContent, pictures: dict[str, Picture]) -> str:
    template, dates = _environment(content, pictures).get_template("report.html"), content.predictions["date"]
    return template.render(
        findings=verdict.findings(content),
        cautions=verdict.cautions(content),
        scheme_descriptions=SCHEMES,
        recipe_description=(RECIPES.load(content.recipe).__doc__ or "").split("\n\n")[0],
        first_day=dates.min(),
        last_day=dates.max(),
    )


def _number(value: float | None, spec: str = ".2f") -> str:
    if pd.isna(value):
        return "–"
    return format(value, spec.replace(".", "z.")).replace("-", "−")
