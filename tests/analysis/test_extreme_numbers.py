"""Logs use the largest float for "none", and it must upset no search."""

import sys

import numpy as np
import polars as pl
import pytest

import smtl


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_rules_are_found_among_the_largest_floats():
    x = np.random.default_rng(0).integers(0, 1000, 1000) / 100
    logged = np.where(x > 9, sys.float_info.max, np.where(x < 1, -sys.float_info.max, x))
    action = np.where(x > 5, "left", "right")
    frame = pl.DataFrame({"trace": np.arange(1000) // 25, "x": logged, "action": action})
    table = smtl.Session(agent=frame).run("rules on agent")
    assert table["condition"][0] in ("x > 5", "x <= 5")
    assert table["right"].to_list() == [1, 1]
