import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import smtl
from smtl_extractors.gridworld import world
from smtl_extractors.gridworld.agents import random_agent, scripted_agent
from smtl_extractors.gridworld.command import command
from smtl_extractors.gridworld.rollouts import roll_out
from smtl_extractors.gridworld.world import Status, advance, given_states, random_states

UP, DOWN, RIGHT, LEFT = range(4)
FAR = (7, 7)


def played(agent, episodes=300):
    rng = np.random.default_rng(0)
    return roll_out(agent, random_states(episodes, rng), rng)


@pytest.mark.parametrize(
    ("state", "action", "reward", "status"),
    [
        (((0, 0), FAR, (5, 5), [(0, 1)]), UP, world.FUEL_REWARD, Status.RUNNING),
        (((0, 0), FAR, (5, 5), [(0, 1)]), LEFT, 0, Status.RUNNING),
        (((0, 0), FAR, (1, 0), [(0, 1)]), RIGHT, world.EARLY_GOAL_REWARD, Status.GOAL),
        (((0, 1), FAR, (0, 0), []), DOWN, world.GOAL_REWARD, Status.GOAL),
        (((0, 0), (1, 0), (1, 0), []), RIGHT, -world.GOAL_REWARD, Status.CAUGHT),
    ],
)
def test_rewards_and_endings(state, action, reward, status):
    states = given_states(*state, count=20)
    _, rewards, statuses = advance(states, np.full(20, action), np.random.default_rng(0))
    assert (set(rewards), set(statuses)) == ({reward}, {status})


def test_the_adversary_chases_half_of_the_time():
    states = given_states((0, 3), (5, 3), FAR, count=20_000)
    after, _, _ = advance(states, np.full(len(states), LEFT), np.random.default_rng(0))
    cells, counts = np.unique(after.adversary, return_counts=True)
    assert world.POINTS[cells].tolist() == [[5, 2], [4, 3], [6, 3], [5, 4]]
    assert counts / len(states) == pytest.approx([1 / 8, 5 / 8, 1 / 8, 1 / 8], abs=0.01)


def test_the_adversarys_skill_can_be_set():
    agents, adversaries = np.full(20_000, 24), np.full(20_000, 29)  # in one row
    rng = np.random.default_rng(0)
    _, after = world.real_dynamics(agents, adversaries, np.full(20_000, LEFT), rng, chase=0.9)
    assert (after == 28).mean() == pytest.approx(0.9 + 0.1 / 4, abs=0.01)


@pytest.mark.parametrize("agent", [random_agent, scripted_agent])
def test_traces_keep_the_rules(agent):
    smtl.Session(runs=played(agent).table()).run(
        """
        template stride(x, y) = abs(x - prev(x)) + abs(y - prev(y)) <= 1;
        assert fuel_left = 3 & dist.agent.fuel_closest_to_agent > 0 & dist.agent.goal > 0 on runs;
        assert G(stride(agent.x, agent.y) & stride(adversary.x, adversary.y)) on runs;
        assert G(action = "up" & agent.y < 7 -> X(agent.y = prev(agent.y) + 1)) on runs;
        assert G(status = "running" <-> X true) & G(missing(action) <-> !X true) on runs;
        assert G(status = "caught" <-> dist.agent.adversary = 0) on runs;
        assert G(status = "timeout" -> step() = 50) & length() <= 51 on runs;
        assert G(X(fuel_left < prev(fuel_left)) -> reward = 1) on runs;
        assert G(fuel_left = 0 <-> missing(dist.goal.fuel_closest_to_goal)) on runs;
        """
    )


def test_the_scripted_agent_succeeds_and_the_random_one_does_not():
    done = 'F(status = "goal" & fuel_left = 0)'
    assert smtl.check(done, played(scripted_agent).table()).mean() > 0.9
    assert smtl.check(done, played(random_agent).table()).mean() < 0.05


def test_there_are_132_experiential_features():
    assert sum("." in name for name in played(random_agent, 2).table().columns) == 132


def test_rollouts_start_from_observed_states_in_other_dynamics():
    real = played(scripted_agent, 20)
    first = real.observed_states(step=2)
    assert np.array_equal(first.cells, real.states.cells[real.step == 2])
    frozen = roll_out(random_agent, first, np.random.default_rng(0), lambda a, b, *_: (a, b))
    assert np.array_equal(frozen.observed_states(step=49).cells, first.cells)
    assert set(frozen.status[frozen.step == 50]) == {Status.TIMEOUT}


@pytest.mark.parametrize(
    "state", [((8, 0), FAR, (1, 1)), ((0, 0), (0, 0), FAR), ((0, 0), FAR, FAR, [FAR] * 4)]
)
def test_impossible_states_are_refused(state):
    with pytest.raises(smtl.Error):
        given_states(*state)


@pytest.mark.parametrize("name", ["runs.csv", "runs.parquet"])
def test_the_command_writes_traces(tmp_path, name):
    assert CliRunner().invoke(command, [str(tmp_path / name), "--episodes", "30"]).exit_code == 0
    written = smtl.load(tmp_path / name).to_frame()
    expected = played(scripted_agent, 30).table()
    assert written.equals(expected.cast({pl.Int8: written["agent.x"].dtype}))


def test_the_command_refuses_other_formats(tmp_path):
    assert CliRunner().invoke(command, [str(tmp_path / "runs.txt")]).exit_code == 2
