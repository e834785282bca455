"""`why` points at planted faults, and at nothing where failures fall by chance."""

import numpy as np
import polars as pl
import pytest

import smtl
from tests.support import SAMPLES, public_data
from tests.zoo import zoo


def diagnosed(source, failure, options=""):
    (result,) = smtl.Session(t=source).execute(f"why {failure} on t {options}")
    return result


def first(source, failure):
    return diagnosed(source, failure).table.row(0, named=True)


def test_the_landers_crashes_follow_its_exception():
    row = first(zoo("lander_bug"), "F(reward = -100)")
    assert row["kind"] == "exception"
    assert row["english"].startswith("When x > 0.3, it chooses noop")
    assert row["lead"] > 10


def test_the_taxis_square_and_destination_are_named():
    row = first(zoo("taxi_bug"), "sum(reward) < -30")
    assert all(test in row["condition"] for test in ("row = 3", "col = 3", 'destination = "G"'))
    assert (row["p"], row["q"]) == (1, 0)


def test_a_reward_hack_is_a_loop():
    row = first(zoo("taxi_hack"), "sum(reward) < -30")
    assert row["kind"] == "loop"
    assert "repeating pickup" in row["english"]
    assert "then dropoff" in row["english"]


def test_hovering_is_standing_still():
    row = first(zoo("lander_hack"), "F truncated")
    assert (row["kind"], row["english"][:15]) == ("loop", "It stands still")


def test_a_risk_that_all_episodes_run_is_found_by_its_hazard():
    row = first(SAMPLES / "random.csv", 'F(status = "crashed")')
    assert set(row["condition"].split(" & ")) == {"obstacle", 'action = "move"'}
    assert row["lead"] == 1


@pytest.mark.parametrize(
    ("name", "failure"), [("taxi_bug", "sum(reward) < -30"), ("lander_bug", "F(reward = -100)")]
)
def test_the_shares_are_those_of_the_printed_formulas(name, failure):
    traces = smtl.load(zoo(name))
    result, fails = diagnosed(traces, failure), smtl.check(failure, traces)
    for formula, p, q, english in result.table.select("formula", "p", "q", "english").iter_rows():
        holds = smtl.check(formula, traces)
        assert (holds[fails].mean(), holds[~fails].mean()) == pytest.approx((p, q))
        assert "cause" not in english
    assert f"{fails.sum()} of {len(fails)} episodes" in result.headline[0]


def walks(seed, fails):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(10, 40, 200)
    episode = np.repeat(np.arange(200), lengths)
    frame = pl.DataFrame({"episode": episode, "noise": rng.normal(size=len(episode))})
    frame = frame.with_columns(
        x=pl.Series(rng.normal(size=len(frame))),
        action=pl.Series(rng.choice(["left", "right"], len(frame))),
        coin=pl.Series(rng.random(200)[episode] < 0.3),
    )
    frame = frame.with_columns(pl.col("x").cum_sum().over("episode"))
    is_last = pl.col("episode").is_last_distinct()
    return frame.with_columns(crashed=is_last & fails.over("episode")).drop("coin")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fails", [pl.col("coin"), pl.len() > 28], ids=["coin", "length"])
def test_chance_and_length_explain_nothing(fails, seed):
    result = diagnosed(walks(seed, fails), "F crashed", "with ignore = {x}")
    assert result.table.is_empty()
    assert "could have been missed" in result.headline[1]


def test_a_hard_start_is_told_as_one():
    row = first(walks(0, pl.col("noise").first() > 0.5), "F crashed")
    assert (row["kind"], row["condition"]) == ("start", "noise > 0.5")


def test_the_failure_is_not_said_again_with_a_lower_threshold():
    table = diagnosed(walks(0, pl.col("coin")), "F(x > 5)").table
    assert not table.filter(kind="situation")["condition"].str.contains("x ").any()


@pytest.mark.parametrize(("failure", "message"), [("true", "every trace"), ("false", "no trace")])
def test_one_side_alone_is_refused(failure, message):
    with pytest.raises(smtl.Error, match=message):
        diagnosed(SAMPLES / "agent.csv", failure)


def test_deepracers_wheels_warn_before_it_leaves_the_track():
    logs = public_data("rl-episodes/deepracer/discrete/*.csv.gz")
    table = diagnosed(logs, 'F(episode_status = "off_track")').table
    assert "!all_wheels_on_track" in table["condition"]
    assert table["lead"].min() >= 4


def test_a_skipped_call_is_named_with_the_call_that_needed_it():
    rng, rows = np.random.default_rng(0), []
    for episode in range(400):
        intent, verifies = rng.choice(["refund", "exchange", "info"]), rng.random() < 0.65
        calls = ["greet", *["verify"] * verifies, *["lookup"] * rng.integers(1, 3), intent, "close"]
        success = rng.random() < (0.1 if intent == "refund" and not verifies else 0.9)
        rows += [(episode, str(tool), str(intent), success) for tool in calls]
    frame = pl.DataFrame(rows, ["episode", "tool", "intent", "success"], orient="row")
    (row,) = diagnosed(frame, "!success").table.filter(kind="situation").iter_rows(named=True)
    assert "refund" in row["condition"]
    assert "it was never calling verify before" in row["english"]


def test_turning_back_is_not_standing_still():
    rng, rows = np.random.default_rng(0), []
    for episode in range(150):
        turns, way = episode % 5 == 0, np.arange(rng.integers(60, 80))
        place = np.minimum(way, 80 - way) if turns else way
        rows += [(episode, x + rng.normal(0, 0.01), "fly", turns) for x in place]
    frame = pl.DataFrame(rows, ["episode", "x", "action", "lost"], orient="row")
    assert "loop" not in diagnosed(frame, "lost").table["kind"]
