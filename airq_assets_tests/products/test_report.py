import json
import shutil
from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from airq_assets.evaluation.gapfill_comparison import COLUMNS
from airq_assets.evaluation.metrics import score
from airq_assets.mapping.cog import UNIT
from airq_assets.models.recipe import Explanation
from airq_assets.products.report import Holdings, ReportContent, update_report, verdict, write_report
from airq_assets.products.report.content import FilledLayer, MeanMaps
from airq_assets.spatial.grid import Grid, Raster
from airq_assets.spatial.places import Places
from airq_assets_tests.evaluation.networks import network, predictions_with_errors

MARKUP = "<script>document.title='ran'</script> $x_$ 北京"
GRID = Grid("EPSG:32647", 5.9e5, 3.55e6, 1e4, 1e4, 20, 24)


def content_of(table, errors, schemes=("site",)):
    predictions = pd.concat(predictions_with_errors(table, errors, scheme) for scheme in schemes)
    return ReportContent("Testland", "no2", False, "hybrid", predictions, score(predictions, "no2"), {}, None)


@pytest.fixture(scope="module")
def full_content():
    table, rng = network().assign(region=MARKUP), np.random.default_rng(0)
    table["station_id"] += MARKUP
    errors = {name: rng.normal(0, size, len(table)) for name, size in {"hybrid": 1.2, "kriging": 2, "idw": 3}.items()}
    values = pd.DataFrame({MARKUP: table["column"].mask(table.index % 5 == 0), "lights": table["lights"]})
    example = Raster(
        GRID, {"column": rng.random(GRID.shape), "seen": rng.integers(2, size=GRID.shape)}, {"column": UNIT}
    )
    comparison = [
        {"layer": MARKUP, "method": "anomaly", "scheme": "clouds", "n": 900, "rmse": 0.876, "note": ""},
        {"layer": MARKUP, "method": "two-step", "scheme": "clouds", "note": "It lacks its layer"},
    ]
    return replace(
        content_of(table, errors, ("site", "block")),
        name=MARKUP,
        is_simulated=True,
        model_summary={"level": "background", "weights": {MARKUP: 0.5}, "layers": [MARKUP]},
        explanation=Explanation(20.0, (values - values.mean()).fillna(0), values),
        mean_maps=MeanMaps(Raster(GRID, {"all days": rng.random(GRID.shape)}), Places(*np.array([[31.0], [100.5]]))),
        filled_layers=[FilledLayer(MARKUP, "anomaly", 0.5, 1, date(2024, 1, 2), example)],
        gapfill_comparison=pd.DataFrame(comparison, columns=["layer", *COLUMNS]),
        gapfill_effect=pd.DataFrame([{"layer": MARKUP, "method": "none", "scheme": "site", "rmse": 6.54, "r2": 0.7}]),
        dropped=pd.DataFrame({"source": [MARKUP], "reason": "duplicate", "readings": 12345}),
        credits=[MARKUP],
        layers=pd.DataFrame({"layer": ["column"], "description": MARKUP, "coverage": 0.68, "fill": None}),
    )


@pytest.fixture(scope="module")
def folder(full_content, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    write_report(folder, full_content)
    return folder


def test_every_output_says_simulated(folder):
    assert "Simulated data" in (folder / "index.html").read_text(encoding="utf-8")
    assert json.loads((folder / "metrics.json").read_bytes())["simulated"] is True
    assert pq.read_schema(folder / "cv_predictions.parquet").metadata[b"data"] == b"simulated"
    texts = {path.stem: "".join(ElementTree.parse(path).getroot().itertext()) for path in folder.glob("*/*.svg")}
    assert {"density-block", "map-mean-all", "filling-1", "shap-beeswarm", "shap-dependence-2", "stations-bias"} <= set(
        texts
    )
    assert all("(simulated)" in text and "µg/m³" in text for text in texts.values())


def test_the_page_has_the_level_and_what_was_dropped_and_keeps_names_as_text(folder):
    page = (folder / "index.html").read_text(encoding="utf-8")
    assert "Level that the map shows: <strong>background" in page
    assert "12,345" in page
    assert "<script" not in page
    assert "&lt;/script&gt; $x_$ 北京" in page


def test_the_page_compares_the_filling_methods(folder):
    section = (folder / "index.html").read_text(encoding="utf-8").partition('id="filling"')[2]
    assert all(text in section for text in ("<td>50%</td>", "<td>0.876</td>", "It lacks its layer", "<td>6.54</td>"))


def test_an_update_replaces_the_maps_and_the_counts_and_keeps_the_evidence(folder, full_content, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    bands = {name: np.full(GRID.shape, 5.0) for name in ("all days", "winter", "spring")}
    maps = replace(full_content.mean_maps, means=Raster(GRID, bands))
    dropped = pd.DataFrame({"source": ["<!--end-->"], "reason": "duplicate", "readings": 54321})
    for _ in range(2):
        update_report(tmp_path, Holdings(MARKUP, "no2", True, mean_maps=maps, dropped=dropped))
    before, after = ((each / "index.html").read_text(encoding="utf-8") for each in (folder, tmp_path))
    assert after.count("54,321") == after.count("NO₂, spring") == 1
    assert "12,345" not in after
    assert before[before.index("</header>") : before.index("<!--sections-->")] in after


def test_a_plainer_report_leaves_nothing_of_the_last_one(folder, tmp_path):
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    write_report(tmp_path, content_of(network(3, 1), {"hybrid": 0, "kriging": 0, "idw": 0}, ["../<i>"]))
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.suffix for path in files} == {".html", ".json", ".parquet", ".svg"}
    assert not any(b"(simulated)" in path.read_bytes() for path in files)
    assert "<i>" not in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_the_verdict_admits_a_loss_and_a_tie():
    table = network()
    errors = {"hybrid": 3, "kriging": 2, "idw": np.where(table["station_id"] < "012", 1, 4.2)}
    content = content_of(table, errors)
    (finding,) = verdict.findings(content)
    assert "worse than kriging (2.00), by 1.00" in finding
    assert "cannot be told apart from inverse distance" in finding
    assert "too narrow under site: they hold 0.0%" in " ".join(verdict.cautions(content))


def test_the_verdict_says_where_a_winner_is_weak():
    table = network()
    is_far = table["station_id"] < "004"
    table["distance_km"] = np.where(is_far, 120, 3)
    content = content_of(table, {"hybrid": np.where(is_far, 5, 1), "kriging": 2 * np.sqrt(5), "idw": 9})
    assert "beats kriging (4.47) by 50.0%" in verdict.findings(content)[0]
    cautions = " ".join(verdict.cautions(content))
    assert "flatters" not in cautions
    assert "5.00\N{NO-BREAK SPACE}µg/m³ where the nearest monitor is 100–250 km away" in cautions


def test_the_verdict_warns_of_folds_that_split_a_monitor():
    content = content_of(network(), {"hybrid": 1, "kriging": 2, "idw": 3}, ["mine"])
    content.predictions["fold"] = content.predictions.index % 2
    assert "flatters" in verdict.cautions(content)[0]


@pytest.mark.slow
def test_the_page_stands_alone_and_fits_a_laptop_and_a_phone(folder, tmp_path, browser):
    address, requests = shutil.copy(folder / "index.html", tmp_path / "alone.html").as_uri(), []
    page = browser.new_page()
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.title() == f"{MARKUP}: NO₂ (simulated)"
    drawn = page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
    assert drawn == len(list(folder.glob("*/*.svg")))
    for width in (1280, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
    assert [url for url in requests if not url.startswith("data:")] == [address]
