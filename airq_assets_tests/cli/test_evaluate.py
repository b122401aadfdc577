import json
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from airq_assets.cli import main
from airq_assets_tests.evaluation.networks import as_user_table, network


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Runs the command on a table, with `out` as its folder, and gives its exit status and messages."""

    def run(table, *options):
        table.to_csv(tmp_path / "table.csv", index=False)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["airq", "evaluate", "table.csv", "--target", "no2", "--out", "out", *options])
        with pytest.raises(SystemExit) as stop:
            main()
        output = capsys.readouterr()
        assert not output.out
        return stop.value.code, output.err

    return run


def test_own_folds_are_the_only_scheme_and_every_target_is_scored(evaluate, tmp_path):
    table = as_user_table(network(12, 6)).assign(**{"[b]split": np.resize([0, 1, 2, 1, 0], 72)})
    table.loc[:1, "no2"] = np.nan, -2.5
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("mine")
    status, messages = evaluate(table, "--folds", "[b]split")
    assert status == 0
    assert "no2 is empty" in messages

    assert pq.read_schema(tmp_path / "out/cv_predictions.parquet").field("date").type == pa.date32()
    predictions = pd.read_parquet(tmp_path / "out/cv_predictions.parquet")
    schemes = json.loads((tmp_path / "out/metrics.json").read_bytes())["schemes"]
    assert {scheme: list(methods) for scheme, methods in schemes.items()} == {"[b]split": ["hybrid", "kriging", "idw"]}
    for method, scores in schemes["[b]split"].items():
        rows = predictions[predictions["method"] == method]
        given = table[["station_id", "date", "no2", "[b]split"]][1:]
        assert rows[["station_id", "date", "observed", "fold"]].to_numpy().tolist() == given.to_numpy().tolist()
        assert scores["rmse"] == pytest.approx(np.sqrt(np.mean((rows["predicted"] - rows["observed"]) ** 2)), abs=1e-5)
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"


def test_options_choose_the_folds_even_for_three_monitors(evaluate, tmp_path):
    options = "--recipe idw --scheme day --scheme forward --scheme leave-one-site-out --left-out-sites 2"
    status, _ = evaluate(as_user_table(network(3, 6)), *options.split(), "--repeats", "2", "--fold-count", "2")
    assert status == 0
    schemes = json.loads((tmp_path / "out/metrics.json").read_bytes())["schemes"]
    counts = {scheme: methods["idw"]["n"] for scheme, methods in schemes.items()}
    assert counts == {"day": 2 * 18, "forward": 2 * 6, "leave-one-site-out": 2 * 12}
    assert "too few sites to rank" in (tmp_path / "out/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("stations", "options", "message"),
    [
        (2, "", "table.csv: too few stations"),
        (5, "--folds one", "'one' has one value"),
        (5, "--folds gaps", "'gaps' is blank in 5 rows"),
        (5, "--folds absent", "no column 'absent'"),
        (5, "--folds type --seed 1", "exactly as given"),
        (5, "--recipe hybird", "Did you mean 'hybrid'"),
        (5, "--scheme sites", "Did you mean 'site'"),
        (5, "--left-out-sites some", "left_out_sites"),
        (5, "--target latitude", "--target"),
        (5, "--out table.csv/out", "--out: "),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(evaluate, tmp_path, stations, options, message):
    table = as_user_table(network(stations, 3)).assign(one=1, gaps=[0, 1, None] * stations)
    status, messages = evaluate(table, *options.split())
    assert status == 2
    assert message in messages.splitlines()[-1]
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_the_baselines_score_as_an_independent_implementation_does(evaluate, tmp_path, shared_data):
    table = pd.read_parquet(shared_data / "tables/china-no2.parquet")
    assert evaluate(table, "--folds", "site_fold", "--recipe", "kriging")[0] == 0
    methods = json.loads((tmp_path / "out/metrics.json").read_bytes())["schemes"]["site_fold"]
    assert {name: row["rmse"] for name, row in methods.items()} == pytest.approx(
        {"kriging": 7.16, "idw": 7.49}, abs=0.05
    )
