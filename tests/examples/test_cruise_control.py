import math

import polars as pl
import pytest

import smtl
from tests.support import ROOT

FOLDER = ROOT / "examples" / "cruise_control"


def test_the_margins_and_the_tightest_bounds_are_those_of_the_log():
    results = smtl.Session().execute_file(FOLDER / "requirements.smtl")
    _, checked, margins, limit, settling, _ = (r.table for r in results if r.table is not None)
    rows = pl.read_csv(FOLDER / "drives.csv")
    peaks = rows.group_by("trace", "gain").agg(pl.col("speed").max())
    assert 0 < checked["satisfied"][0] == (peaks["speed"] <= 31).sum() < 30
    worst = peaks.group_by("gain").agg(speed=31 - pl.col("speed").max()).sort("gain")["speed"]
    assert margins.filter(value="margin(overshoot)")["min"].to_list() == pytest.approx(list(worst))
    assert limit["c"][0] == math.ceil(10 * peaks["speed"].max()) / 10
    was_off = ((pl.col("speed") - pl.col("target")).abs() > 0.5).shift().over("trace")
    assert settling["d"][0] == math.ceil(2 * rows.filter(was_off)["time"].max()) / 2
