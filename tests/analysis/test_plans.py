import numpy as np
import polars as pl
import pytest

import smtl
from smtl.analysis.search.plans.discovery import plan_of
from smtl.display.sentences.plan import plan_lines
from smtl.semantics.roles import assign_roles
from tests.support import SAMPLES
from tests.zoo import zoo
from tests.zoo.blind import KINDS, blind


def plan_for(source):
    traces = smtl.load(source)
    return plan_of(traces, assign_roles(traces)), traces


def goals(plan):
    return [[str(stage.goal) for stage in route.stages] for route in plan.routes]


def calls(*scripts, count=60):
    """An event log in which each trace follows one of the scripts, with chatter in between."""
    rng, rows = np.random.default_rng(0), []
    for trace in range(count):
        for tool in scripts[trace % len(scripts)].split():
            rows += [(trace, "think"), (trace, "talk")] * rng.integers(1, 3) + [(trace, tool)]
    return pl.DataFrame(rows, ["trace", "tool"], orient="row")


@pytest.mark.parametrize("variant", ["", "_eps"])
@pytest.mark.parametrize("episodes", [{}, {"episodes": 20}])
def test_doorkey_is_key_door_goal(variant, episodes):
    plan, _ = plan_for(zoo("doorkey" + variant, **episodes))
    assert goals(plan) == [["has_key", "door_open", "at_goal"]]
    key, door, _ = plan.routes[0].stages
    assert (key.action, str(key.last_action)) == (None, 'action = "pickup"')
    assert (door.action, str(door.last_action)) == (None, 'action = "toggle"')


@pytest.mark.parametrize("agent", ["taxi", "taxi_eps", "taxi_bug", "taxi_hack"])
def test_taxi_is_pickup_dropoff(agent):
    (route,) = plan_for(zoo(agent))[0].routes
    assert [str(stage.last_action or stage.goal) for stage in route.stages] == [
        'action = "pickup"',
        'action = "dropoff"',
    ]
    assert route.stages[-1].share > 0.75


def test_the_robots_plan_has_its_true_thresholds():
    assert plan_lines(plan_for(SAMPLES / "agent.csv")[0], 200)[1:] == [
        "  move until battery < 25 (99%, 8 steps) → charge until battery >= 80 (95%, 8 steps)"
        ' → move until status = "delivered" (86%, 11 steps)'
    ]


@pytest.mark.parametrize(
    "agent",
    ["cartpole", "cartpole_eps", "thermostat", "delayed", "blackjack", "doorkey_random"],
)
def test_an_agent_with_no_plan_gets_none(agent):
    plan, _ = plan_for(zoo(agent))
    assert (plan.routes, plan_lines(plan)) == ((), [])


@pytest.mark.parametrize("kind", KINDS)
def test_a_blind_agent_gets_none(kind):
    assert not any(plan_for(blind(kind, seed))[0] for seed in range(3))


@pytest.mark.parametrize(
    "scripts",
    [
        ["login search book logout", "login search cancel logout"],
        ["login pay pack ship", "login pack pay ship"],
    ],
)
def test_alternatives_are_branches(scripts):
    plan, _ = plan_for(calls(*scripts))
    assert sorted(goals(plan)) == sorted([f'tool = "{t}"' for t in s.split()] for s in scripts)
    assert [route.stages[-1].share for route in plan.routes] == [0.5, 0.5]
    assert plan_lines(plan, 200)[2].startswith("  Or, after ")


@pytest.mark.parametrize("source", [lambda: zoo("taxi_bug"), lambda: SAMPLES / "agent.csv"])
def test_a_stages_share_its_formula_and_its_steps_agree(source):
    plan, traces = plan_for(source())
    (route,) = plan.routes
    for place, (stage, steps) in enumerate(zip(route.stages, route.steps(traces), strict=True)):
        holds = smtl.check(str(route.reached(place)), traces)
        assert (holds == (steps >= 0)).all()
        assert holds.mean() == stage.share
        goal = smtl.evaluate(str(stage.goal), traces)
        assert all(row[step] for row, step in zip(goal, steps, strict=True) if step >= 0)
    assert 0.8 * stage.share < smtl.check(str(route.formula), traces).mean() <= stage.share


def test_a_streamed_set_has_the_same_plan():
    streamed = smtl.load(zoo("doorkey"), stream=True)
    assert plan_of(streamed, assign_roles(streamed)) == plan_for(zoo("doorkey"))[0]


def errands(blind, count=100):
    """A walk on a line to a key, a door and a goal, each on either side, and taken on arrival."""
    rng, rows = np.random.default_rng(0), []
    for trace in range(count):
        gap, done = rng.choice([-1, 1]) * rng.integers(2, 6), 0
        for _ in range(300):
            move = rng.choice([-1, 1]) if blind or rng.random() < 0.3 else np.sign(gap)
            rows.append((trace, int(gap), done > 0, done > 1, done > 2, int(move)))
            if done == 3:
                break
            if not (gap := gap - move):
                gap, done = rng.choice([-1, 1]) * rng.integers(2, 6), done + 1
    return pl.DataFrame(rows, ["trace", "gap", "key", "door", "goal", "action"], orient="row")


def test_the_same_moves_may_lead_to_every_event_if_the_agent_steers():
    assert goals(plan_for(errands(blind=False))[0]) == [["key", "door", "goal"]]
    assert not plan_for(errands(blind=True))[0]


def test_the_winners_among_random_episodes_have_no_plan():
    session = smtl.Session(runs=errands(blind=True, count=400))
    *_, result = session.execute("chains on runs where length() < 60")
    assert result.headline[0].startswith("No chain was found")


def test_a_route_through_rooms_names_each_room_and_counts_a_deed_on_arrival():
    rng, rows = np.random.default_rng(0), []
    for trace in range(100):
        for room, work in (("hall", "walk"), [("kitchen", "cook"), ("study", "read")][trace % 2]):
            hurries = room != "hall" and trace % 10 == 0
            rows += [(trace, room, work)] * (0 if hurries else rng.integers(9, 15))
        rows.append((trace, room, "leave"))
    plan, _ = plan_for(pl.DataFrame(rows, ["trace", "room", "action"], orient="row"))
    assert sorted(goals(plan)) == [
        [f'room = "{room}"', 'action = "leave"'] for room in ("kitchen", "study")
    ]
    assert [route.stages[-1].share for route in plan.routes] == [0.5, 0.5]
