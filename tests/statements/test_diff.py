"""`diff` names the changes between checkpoints, and none where there is none."""

import re

import numpy as np
import polars as pl
import pytest

import smtl
from tests.support import public_data
from tests.zoo import zoo

# Where each second checkpoint does what the first would not have.
CHANGED = {
    "thermostat": 'action = "heat" & temp > 22',
    "blackjack": "!soft & total = 16 & !(dealer in {2..6})",
    "mountaincar": "velocity >= 0 & velocity < 0.005",
    "delayed": "!(O[3,3] cue <-> O[4,4] cue)",
    "cartpole": "!(angle + 0.3 * spin > 0 <-> angle + 0.1 * spin > 0)",
}


def compared(new, old, options=""):
    (result,) = smtl.Session(new=new, old=old).execute(f"diff new against old {options}")
    return result


def steps_where(formula, traces):
    return np.concatenate(smtl.evaluate(f"({formula}) & !missing(action)", traces))


@pytest.mark.parametrize("name", CHANGED)
def test_the_change_is_named(name):
    new = smtl.load(zoo(f"{name}_b"))
    table = compared(new, zoo(name)).table
    found = steps_where(" | ".join(f"({each})" for each in table["condition"]), new)
    truth = steps_where(CHANGED[name], new)
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) >= 0.9
    assert table["p_value"].max() <= 0.05
    assert len(table) <= 2


def test_the_sentence_has_the_numbers_and_its_figures_are_plain_counts():
    new, old = zoo("thermostat_b"), zoo("thermostat")
    row = compared(new, old, "with holdout = 0").table.row(0, named=True)
    assert "22 < temp <= 23" in row["english"]
    assert (row["old"], row["new"], row["p_value"]) == ("off", "heat", None)
    there = pl.col("temp").is_between(22, 23) & (pl.col("action").shift().over("episode") == "heat")
    frame = pl.read_parquet(new).with_columns(there=there.fill_null(False)).drop_nulls("action")
    assert row["share"] == pytest.approx(frame["there"].mean())
    assert row["new_rate"] == pytest.approx((frame.filter("there")["action"] == "heat").mean())


def test_the_landers_bug_is_found():
    row = compared(zoo("lander_bug"), zoo("lander")).table.row(0, named=True)
    assert "x > 0.3" in row["condition"]
    assert (row["old"], row["new"]) == ("main", "noop")


@pytest.mark.parametrize(("new", "old"), [("taxi_same", "taxi"), ("cartpole_same", "cartpole")])
def test_an_agent_has_not_changed_from_itself(new, old):
    result = compared(zoo(new), zoo(old))
    assert result.table.is_empty()
    assert "could have been missed" in result.headline[1]


def stochastic(seed, centre=0.0, bias=0.0):
    rng, size = np.random.default_rng(seed), 100 * 40
    x, y = rng.normal(centre, 1, size), rng.normal(size=size)
    is_left = rng.random(size) < 1 / (1 + np.exp(-2 * x)) + bias * (y > 1)
    action = np.where(is_left, "left", "right")
    return pl.DataFrame({"episode": np.arange(size) // 40, "x": x, "y": y, "action": action})


def test_other_states_are_new_territory_and_no_change():
    result = compared(stochastic(1, centre=2.5), stochastic(0))
    assert result.table.is_empty()
    assert [note.split(",")[0] for note in result.notes[:2]] == [
        "Counting unlike situations too",
        "New territory",
    ]


def test_a_change_of_odds_is_found():
    table = compared(stochastic(1, bias=0.5), stochastic(0)).table
    assert table["new"][0] == "left"
    assert "y > 1" in table["condition"][0] or "y > 0.9" in table["condition"][0]


def calls(seed, tasks, eager=0.0):
    """Each task has its own liking for `search`."""
    rng, likings = np.random.default_rng(seed), np.linspace(0.1, 0.7, 60)
    task = np.repeat(tasks, 12)
    tool = np.where(rng.random(len(task)) < likings[task] + eager, "search", "answer")
    return pl.DataFrame(
        {"episode": np.arange(len(task)) // 12, "task": task.astype(str), "tool": tool}
    )


def test_within_compares_task_by_task():
    every = np.arange(60)
    easy, hard = (np.concatenate([every, *[more] * 5]) for more in (every[:20], every[40:]))
    same, ignoring = (calls(0, hard), calls(1, easy)), "with ignore = {task}"
    assert not compared(*same, ignoring).table.is_empty()
    assert compared(*same, f"{ignoring}, within = task").table.is_empty()
    changed = compared(calls(0, hard, eager=0.3), calls(1, easy), f"{ignoring}, within = task")
    assert changed.table["new"].to_list()[:1] == ["search"]


@pytest.mark.parametrize("strata", [1, 2, 4])
def test_a_few_large_strata_hide_no_change(strata):
    def agent(seed, eager=0.0):
        tasks = np.arange(200) % strata * 15
        return calls(seed, tasks, eager)

    options = "with ignore = {task}, within = task"
    assert compared(agent(0, eager=0.2), agent(1), options).table["new"].to_list() == ["search"]
    assert compared(agent(0), agent(1), options).table.is_empty()


def cooling(seed, pause):
    """It answers a low or a high load, unless it has done so lately."""
    rng, rows = np.random.default_rng(seed), []
    for episode in range(100):
        load, since = 50.0, 99
        for _ in range(60):
            load += rng.normal(0, 8) + (50 - load) / 10
            action = "hold" if since <= pause or 30 < load < 70 else "up" if load > 50 else "down"
            since = since + 1 if action == "hold" else 1
            rows.append((episode, round(load), action))
    return pl.DataFrame(rows, ["episode", "load", "action"], orient="row")


def test_a_longer_pause_is_found_after_each_action():
    table = compared(cooling(1, pause=5), cooling(0, pause=3)).table
    assert sorted(table.select("old", "new").rows()) == [("down", "hold"), ("up", "hold")]
    assert all("O[1,5]" in condition for condition in table["condition"])


def steering(seed, gain=0.8, bias=0.0, start=0.4):
    """A car keeps its lane, so the state makes up for most of any change."""
    rng, frames = np.random.default_rng(seed), []
    offset, heading, speed = rng.normal(0, start, 120), np.zeros(120), rng.uniform(10, 30, 120)
    for step in range(60):
        curve = rng.normal(0, 0.07, 120)
        action = (
            curve - gain * offset - 2 * heading + bias * (speed > 25) + rng.normal(0, 0.03, 120)
        )
        state = {"offset": offset, "heading": heading, "curve": curve, "speed": speed}
        frames.append(
            pl.DataFrame({"episode": range(120), "step": step, **state, "action": action})
        )
        heading = heading + 0.2 * (action - curve)
        offset = offset + 0.03 * heading * speed
    return pl.concat(frames).sort("episode", "step")


def test_a_change_of_gain_gives_both_formulas():
    result = compared(steering(1, gain=0.5), steering(0))
    assert set(result.table["new"]) == {"action higher", "action lower"}
    assert re.search(r"was .*0\.8 \* offset.* is now .*0\.5 \* offset", result.notes[0])


def test_a_bias_is_found_with_its_place_and_size():
    row = compared(steering(1, bias=0.3), steering(0)).table.row(0, named=True)
    assert (row["condition"], row["new"]) == ("speed > 25", "action higher")
    assert "a shift of +0.3 on average" in row["english"]


def test_a_controller_that_starts_further_out_has_not_changed():
    assert compared(steering(1, start=1.2), steering(0)).table.is_empty()


def test_an_amount_that_no_rule_gives_is_compared_by_level():
    def noisy(seed, limit):
        frame = stochastic(seed)
        noise = pl.Series(np.random.default_rng(seed + 9).normal(size=len(frame)))
        return frame.with_columns(action=pl.when(pl.col("y") > limit).then(-2).otherwise(noise))

    table = compared(noisy(1, limit=1), noisy(0, limit=9)).table
    assert "y > 1" in table["condition"][0]
    assert table["new"][0].startswith("action <=")


@pytest.mark.parametrize("seed", range(4))
def test_a_taxi_that_starts_in_other_rows_has_not_changed(seed):
    frame = pl.read_parquet(zoo("taxi"))
    firsts = frame.filter(step=0).sample(fraction=1, shuffle=True, seed=seed)
    starts = (firsts.filter(side).head(50) for side in (pl.col("row") > 2, pl.col("row") < 2))
    assert compared(*(frame.join(own, "episode", "semi") for own in starts)).table.is_empty()


def test_a_schedule_that_comes_sooner_is_a_change():
    def timed(seed, turn):
        step, frame = pl.int_range(pl.len()).over("episode"), stochastic(seed)
        return frame.with_columns(action=pl.when(step < turn).then(0).otherwise(1))

    (condition,) = compared(timed(1, turn=4), timed(0, turn=8)).table["condition"]
    assert "step()" in condition


def test_too_few_traces_are_refused():
    with pytest.raises(smtl.Error, match="too few traces"):
        compared(stochastic(0).head(80), stochastic(1))


def test_deepracer_learns_where_to_steer():
    folder = public_data("rl-episodes/deepracer/discrete")
    table = compared(folder / "2[1-6]-*.csv.gz", folder / "[0-5]-*.csv.gz").table
    assert re.search("closest_waypoint|`X`|`Y`", table["condition"][0])
    assert table["new"][0].startswith("steer 30")
