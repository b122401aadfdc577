"""Each mistake gives one message that names its key or file, exit status 2, and no store."""

import sys

import numpy as np
import pytest

from airq_assets.cli import main
from airq_assets_tests.region import Region, write_grid


def config(old, new):
    return lambda region: region.edit_config(old, new)


def swap_coordinates(region):
    region.edit_readings(lambda rows: rows.assign(latitude=rows["longitude"], longitude=rows["latitude"]))


MISTAKES = {
    "unknown key": (config("resolution", "resoluton"), ["region", "'resoluton'", "'resolution'"]),
    "unknown key of a source": (config("fill = true", "fil = true"), ["layers.column", "'fill'"]),
    "not toml": (config("[period]", "[period"), ["airq.toml", "line 10"]),
    "missing key": (config('timezone = "Europe/Rome"', ""), ["region.timezone", "missing"]),
    "time zone": (config("Europe/Rome", "Europe/Roma"), ["region.timezone", "Europe/Rome"]),
    "pollutant": (config('["no2"]', '["ozone"]'), ["pollutants", "ozone"]),
    "period": (config("end = 2022-03-03", "end = 2021-03-03"), ["period", "before"]),
    "antimeridian": (config("10.0, 45.0, 11.5", "170.0, 45.0, -170.0"), ["bbox", "antimeridian"]),
    "metres as degrees": (config("0.02", "1000"), ["region.resolution", "degree"]),
    "too many cells": (config("0.02", "0.00001"), ["region.resolution", "cells"]),
    "crs": (config("[region]", '[region]\ncrs = "EPSG:1"'), ["region.crs"]),
    "source": (config('"file"', '"flie"'), ["stations.source", "'file'"]),
    "recipe": (config("[evaluation]", '[model]\nrecipe = "hybird"\n[evaluation]'), ["model.recipe", "'hybrid'"]),
    "scheme": (config('["site"]', '["sites"]'), ["evaluation.schemes", "'site'"]),
    "filling method": (config("fill = true", 'fill = "magic"'), ["layers.column.fill", "magic"]),
    "boundary": (config("[region]", '[region]\nboundary = "edge.geojson"'), ["region.boundary", "edge.geojson"]),
    "no config": (lambda region: region.config.unlink(), ["airq.toml"]),
    "no station file": (config("stations.csv", "monitors.csv"), ["monitors.csv"]),
    "no layer file": (config("people.tif", "persons.tif"), ["layers.people", "persons.tif"]),
    "swapped coordinates": (swap_coordinates, ["stations.csv", "swapped"]),
    "no station in the period": (
        lambda region: region.edit_readings(lambda rows: rows.assign(date=rows["date"].str.replace("2022", "2019"))),
        ["stations.csv", "2022-03-01"],
    ),
    "layer elsewhere": (
        lambda region: write_grid(region.folder / "people.tif", np.ones((9, 9)), west=100, north=20),
        ["layers.people", "region"],
    ),
}


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    def message_after(mistake, *arguments):
        region = Region.create(tmp_path, days=3)
        mistake(region)
        monkeypatch.setattr(sys, "argv", ["airq", "run", str(region.config), *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        assert stop.value.code == 2
        assert not region.store.exists()
        output = capsys.readouterr()
        assert not output.out and output.err.count("Error:") == 1
        return output.err.partition("Error:")[2]

    return message_after


@pytest.mark.parametrize(("mistake", "words"), MISTAKES.values(), ids=MISTAKES)
def test_mistakes_in_the_config_and_files(refusal, mistake, words):
    message = refusal(mistake)
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--only", "map"], ["--only", "'maps'"]),
        (["--only", "maps"], ["models/no2", "'models'"]),
        (["--from", "2023-01-01"], ["--from", "2022-03-01 to 2022-03-03"]),
        (["--from", "2022-03-03", "--to", "2022-03-01"], ["--from", "after"]),
    ],
)
def test_mistakes_in_the_arguments(refusal, arguments, words):
    message = refusal(lambda region: None, *arguments)
    assert all(word in message for word in words), message
