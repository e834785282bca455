from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.display.sentences.roles import roles_line
from smtl.semantics.roles import assign_roles
from smtl.traces.profile import final_values
from smtl.traces.sets import TraceSet
from tests.support import ROOT, SAMPLES, public_data
from tests.zoo import zoo

CASES = ROOT / "tests" / "cases" / "findings"


def log(**columns):
    """40 episodes of 10 steps, in which the agent presses on a cue. `columns` are expressions."""
    rng, steps = np.random.default_rng(0), np.arange(400)
    cue = rng.random(400) < 0.3
    plain = {"episode": steps // 10, "step": steps % 10, "cue": cue, "x": rng.normal(size=400)}
    frame = pl.DataFrame(plain | {"action": np.where(cue, "press", "wait")})
    for name, value in columns.items():
        frame = frame.with_columns(value.alias(name))
    return frame


def where(traces, name):
    """The traces in which the column ends true, and the rest."""
    whole = replace(TraceSet(traces), picked_by=frozenset([name]))
    kept = final_values(traces, name).values == 1
    return whole.select(kept), whole.select(~kept)


@pytest.mark.parametrize(
    ("agent", "conditions"),
    [
        ("taxi", "row col passenger destination carrying at_passenger at_destination"),
        ("doorkey", "x y facing front has_key door_open at_goal"),
        ("blackjack", "total dealer soft"),
        ("thermostat", "temp outside humidity"),
        ("delayed", "cue decoy light"),
    ],
)
def test_an_agents_observations_are_its_conditions(agent, conditions):
    roles = assign_roles(smtl.load(zoo(agent)))
    assert roles.actions == ("action",)
    assert roles.conditions == tuple(conditions.split())
    assert set(roles.outcomes) <= {"reward", "terminated", "truncated"}


def test_what_a_strict_policy_reads_stays_a_condition_though_it_earns_the_reward():
    light = pl.when("cue").then(pl.lit("red")).otherwise(pl.lit("green"))
    roles = assign_roles(smtl.load(log(reward=pl.col("cue") * 1.0, light=light)))
    assert (roles.conditions, roles.outcomes) == (("cue", "x", "light"), ("reward",))


def test_a_proportional_controllers_input_is_no_copy_of_its_output():
    roles = assign_roles(smtl.load(log(action=-2 * pl.col("x"), torque=pl.col("action"))))
    assert roles.conditions == ("cue", "x")
    assert roles.assignments["torque"].reason == "restates the action"


@pytest.mark.parametrize("actions", [["steer", "throttle"], None])
def test_a_column_that_restates_the_action_is_bookkeeping(actions):
    roles = assign_roles(smtl.load(CASES / "action-index.csv.gz"), actions=actions)
    assert roles.conditions == ("waypoint",)


@pytest.mark.parametrize("kind", ["discrete/20", "continuous/14"])
def test_deepracer(kind):
    traces = smtl.load(public_data(f"rl-episodes/deepracer/{kind}-iteration.csv.gz"))
    roles = assign_roles(traces, actions=["steer", "throttle"])
    assert {"X", "Y", "yaw", "closest_waypoint"} <= set(roles.conditions)
    assert not any(name.startswith(("action", "tstamp")) for name in roles.conditions)
    assert {"reward", "done"} <= set(roles.outcomes)


@pytest.mark.parametrize("name", ["next_obstacle", "terminal", "returns"])
def test_a_name_is_believed_only_where_the_values_bear_it_out(name):
    frame = pl.read_csv(SAMPLES / "agent.csv").rename({"obstacle": name})
    assert name in assign_roles(smtl.load(frame)).conditions


def test_a_verdict_on_the_trace_is_an_outcome_but_a_state_of_that_name_is_not():
    frame = log(resolved=pl.col("episode") % 3 == 0, solved=pl.col("x") > 0)
    assert assign_roles(smtl.load(frame)).outcomes == ("resolved",)


def test_outcomes_and_their_copies():
    reward, last = pl.col("reward"), pl.col("step") == 9
    frame = log(
        reward=pl.col("x").abs(),
        r=reward,
        score=reward.cum_sum().over("episode"),
        total=reward.sum().over("episode"),
        to_go=reward.cum_sum(reverse=True).over("episode"),
        before=reward.shift().over("episode"),
        done=last,
        over=last,
        next_x=pl.col("x").shift(-1),
        next_state=pl.col("x").shift(-1),
    )
    assert assign_roles(smtl.load(frame)).conditions == ("cue", "x", "before")


def test_what_picked_the_sets_is_an_outcome_with_its_copies():
    won = pl.col("episode") % 3 == 0
    frame = log(
        ahead=won,
        verdict=pl.when(won).then(pl.lit("win")).otherwise(pl.lit("loss")),
        points=won * 100 + pl.col("episode") * 7 % 11,
        flag=won & (pl.col("step") == 9),
        level=pl.col("episode") % 2,
    )
    traces = smtl.load(frame)
    assert "ahead" in assign_roles(traces).conditions
    roles = assign_roles(*where(traces, "ahead"))
    assert roles.picked == set(roles.outcomes) == {"ahead", "verdict", "points", "flag"}
    assert "cue" in assign_roles(*where(traces, "cue")).conditions


def test_a_column_that_only_names_the_set_is_bookkeeping():
    ours, theirs = (smtl.load(log(source=pl.lit(name))) for name in ("ppo", "random"))
    roles = assign_roles(ours, theirs)
    assert roles_line(roles) == (
        "Action: action. Conditions: cue, x. Left out: source (names the set)."
    )


def test_a_column_named_in_full_is_taken_as_asked():
    traces = smtl.load(log(reward=pl.col("x").abs()))
    assert assign_roles(traces, conditions=["reward", "step"]).conditions == ("step", "reward")
    assert assign_roles(traces, conditions=["reward", "x"], named=[]).outcomes == ("reward",)
    assert assign_roles(traces, actions=["x"], ignore=["cue"]).conditions == ("action",)


def test_an_actions_number_mask_and_odds_are_not_actions():
    frame = log(
        action_id=pl.col("cue") + 3, action_mask_0=pl.col("x") > 0, action_prob=pl.col("x").abs()
    )
    roles = assign_roles(smtl.load(frame))
    assert (roles.actions, roles.conditions) == (("action",), ("cue", "x", "action_mask_0"))


def test_a_streamed_set_has_the_same_roles(tmp_path):
    log(reward=pl.col("x").abs(), r=pl.col("reward")).write_parquet(path := tmp_path / "a.parquet")
    streamed = smtl.load(path, stream=True)
    assert streamed.is_streamed
    assert assign_roles(streamed).assignments == assign_roles(smtl.load(path)).assignments
