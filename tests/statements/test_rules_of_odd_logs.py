"""Logs drawn by lot, with gaps, infinities and extreme sizes, get an answer and no traceback."""

import re

import numpy as np
import polars as pl
import pytest

import smtl


def odd_log(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, rng.choice([3, 8, 40]), rng.choice([2, 5, 12, 60]), endpoint=True)
    steps, size = np.concatenate([np.arange(length) for length in lengths]), lengths.sum()

    def any_of(*options):
        return options[rng.integers(len(options))]

    def formula():
        x, y = (signals[rng.integers(len(signals))] for _ in range(2))
        before = np.where(steps > 0, np.roll(x, 1), 0)
        return any_of(x, x * y, before, x - before, np.ones(size), steps / 10, 2 * x + y)

    def spoiled(values):
        is_odd = rng.random(size) < any_of(0, 0, 0.005, 0.05, 0.5)
        return np.where(is_odd, any_of(np.nan, np.inf, -np.inf, 3.4e38), values)

    signals = [any_of(x, x.cumsum() / 9, np.rint(3 * x)) for x in rng.normal(size=(3, size))]
    action = np.where(signals[0] > rng.normal(), formula(), formula())
    for row in np.flatnonzero(steps) if rng.random() < 0.4 else ():
        action[row] = 0.7 * action[row - 1] + 0.3 * action[row]
    wild = np.where(rng.random(size) < 0.05, rng.normal(0, 20, size), action)
    action = any_of(action, action.clip(-1, 1), np.rint(4 * action), wild, action * 1e30)
    columns = {f"x{i}": spoiled(x * any_of(1, 1e-8, 1e11)) for i, x in enumerate(signals)}
    frame = pl.DataFrame(columns | {"action": spoiled(action)}).cast(any_of(pl.Float32, pl.Float64))
    return frame.with_columns(episode=np.arange(len(lengths)).repeat(lengths))


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@pytest.mark.parametrize("seed", range(60))
def test_the_list_prints_and_runs(seed):
    session = smtl.Session(t=odd_log(seed))
    (result,) = session.execute("rules on t as policy")
    assert not re.search(r"\bnan\b|\binf\b(?!\])", str(result))
    assert result.table["condition"][-1] == "true"
    assert session.run("check F !missing(policy) on t")["p"][0] > 0


def test_an_action_that_is_never_finite_is_none():
    frame = pl.DataFrame({"x": [1.0, 2.0], "action": [np.inf, -np.inf]})
    with pytest.raises(smtl.Error, match="no step has an action"):
        smtl.Session(t=frame).run("rules on t")


@pytest.mark.parametrize("name", ["a`b", "gap (m)", "C:\\in"])
def test_a_columns_name_is_told_as_it_is(name):
    x, y = np.random.default_rng(0).random((2, 600))
    columns = {name: x, "y": y, "action": np.where(x + y > 1, "go", "stop")}
    session = smtl.Session(t=pl.DataFrame(columns | {"episode": np.arange(600) // 20}))
    assert name in session.run("rules on t")["english"][0]
