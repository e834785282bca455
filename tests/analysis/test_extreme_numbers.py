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


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_change_is_found_in_an_action_too_large_to_square():
    def log(seed, limit):
        x = np.random.default_rng(seed).integers(0, 1000, 1000) / 100
        action = (10 * (x > limit) + x / 10) * 1e200
        return pl.DataFrame({"trace": np.arange(1000) // 25, "x": x, "action": action})

    table = smtl.Session(old=log(0, 7), new=log(1, 5)).run("diff new against old")
    assert table["condition"].to_list() == ["x > 5 & x <= 7"]
