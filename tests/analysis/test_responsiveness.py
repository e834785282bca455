"""The guards that judge a whole set: blind agents, late logs, repeats and picked subsets."""

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.comparison import Design, compare
from smtl.analysis.repeats import without_repeats
from smtl.analysis.responsiveness import Driver, responsiveness
from smtl.semantics.roles import assign_roles
from smtl.traces.sets import TraceSet
from smtl_extractors.sc2.simulation import simulate
from tests.zoo import zoo
from tests.zoo.blind import KINDS, blind

AGENTS = ["mountaincar", "cartpole", "acrobot", "pendulum", "blackjack", "taxi"]
AGENTS += ["thermostat", "delayed"]


def driver_of(source, **options):
    traces = source if isinstance(source, smtl.Traces) else smtl.load(source, **options)
    return responsiveness(traces, assign_roles(traces)).driver


def traces_from(**columns):
    return smtl.Traces.from_arrays(list(np.stack([*columns.values()], axis=2)), list(columns))


@pytest.mark.parametrize("kind", KINDS)
def test_a_blind_agent_is_told_for_what_it_is(kind):
    expected = Driver.NOTHING if kind in ("coin", "copies") else Driver.OWN_PAST
    assert driver_of(blind(kind, 0)) is (Driver.OWN_EFFECT if "late" in kind else expected)
    if "late" in kind:
        assert driver_of(blind(kind, 0), observed="after") in (Driver.NOTHING, Driver.OWN_PAST)


def test_a_noisy_timetable_is_a_schedule():
    rng = np.random.default_rng(0)
    actions = (rng.random(50) < 0.5) ^ (rng.random((80, 50)) < 0.1)
    traces = traces_from(x=np.roll(actions, 1, axis=1).cumsum(axis=1) * 0.5, action=actions)
    found = responsiveness(traces, assign_roles(traces))
    assert found.driver is Driver.SCHEDULE
    assert found.explained == pytest.approx(0.8**2, abs=0.05)


@pytest.mark.parametrize("agent", AGENTS)
def test_real_agents_read_the_state_and_random_ones_do_not(agent):
    drivers = [driver_of(zoo(agent + kind)) for kind in ("", "_eps", "_random")]
    assert drivers == [Driver.STATE, Driver.STATE, Driver.NOTHING]


@pytest.mark.parametrize("memory", [0, 0.8, 1])
def test_an_agent_in_a_world_that_it_cannot_affect_is_no_late_log(memory):
    rng = np.random.default_rng(0)
    a, b = signals = rng.normal(size=(2, 60, 50))
    for t in range(1, 50):
        signals[..., t] += memory * signals[..., t - 1]
    latch = a > 0
    for t in range(1, 50):
        latch[:, t] = (a[:, t] > 1) | (latch[:, t - 1] & (a[:, t] > -1))
    twice, noisy = (a > 0) & (np.roll(a, 1, axis=1) > 0), a + rng.normal(size=a.shape) > 0
    for action in (a > 0.3, a + b > 0, a - b, (a > 0) ^ (b > 0), abs(a) < 0.7, latch, twice, noisy):
        assert driver_of(traces_from(a=a, b=b, action=action)) is Driver.STATE


def test_the_user_settles_whether_it_reacts_to_changes():
    x = np.random.default_rng(0).normal(size=(60, 50)).cumsum(axis=1)
    frame = traces_from(x=x, action=np.diff(x, prepend=0) > 0).to_frame()
    assert driver_of(frame) is Driver.OWN_EFFECT
    assert driver_of(frame, observed="before") is Driver.STATE


def test_the_winners_of_a_coin_only_seem_to_respond():
    rng = np.random.default_rng(0)
    cue, action = rng.random((2, 2000, 12)) < 0.5
    everyone = traces_from(cue=cue, action=action)
    winners, roles = everyone.take((cue == action).sum(axis=1) >= 9), assign_roles(everyone)
    assert responsiveness(winners, roles).driver is Driver.STATE
    assert responsiveness(winners, roles, everyone).driver is Driver.SELECTION


def test_repeats_count_once_whatever_their_ids_and_times():
    frame = blind("copies", 0).with_columns(
        seed=pl.col("episode") * 7 % 100, wall=pl.int_range(pl.len()) * 0.013
    )
    assert len(without_repeats(smtl.load(frame))) == 5
    assert len(without_repeats(smtl.load(blind("coin", 0)))) == 100


def test_short_episodes_that_coincide_by_chance_all_count():
    hands = smtl.load(zoo("blackjack"))
    assert len(without_repeats(hands)) == len(hands)


def test_no_copy_lies_on_both_sides_of_the_holdout():
    comparison = compare(TraceSet(smtl.load(blind("copies", 0))), None, Design(holdout=0.4))
    (contrast,), episodes = comparison.contrasts, np.arange(100) % 5
    searched, held = episodes[contrast.searched.ours], episodes[contrast.held_out.ours]
    assert (len(held), sorted([*searched, *held])) == (2, [0, 1, 2, 3, 4])
    assert (comparison.is_held_out == np.isin(episodes, held)).all()


def test_an_expert_that_seldom_changes_its_orders_reads_the_state():
    traces = smtl.load(simulate("expert", 150, 3, "paper"))
    orders = [c for c in traces.columns if c.startswith(("AttackMove_", "NoOp_", "Target_"))]
    for actions in (orders, [name for name in orders if "Ground" in name]):
        assert responsiveness(traces, assign_roles(traces, actions=actions)).reads_state
