import pickle

import gymnasium
import numpy as np
import polars as pl
import pytest

import smtl
from smtl.monitor import Agent
from smtl_extractors.gym import record
from tests.support import needs, public_data
from tests.zoo import agents as zoo_agents
from tests.zoo import zoo

ROBOT = """value p = case {
    "charge": battery < 25,
    "charge": Y(action = "charge") & battery < 80,
    "move": true
};"""


def acts(agent, batteries=(50, 20, 50, 90, 50)):
    return [agent.act({"battery": battery}) for battery in batteries]


def test_it_comes_from_a_session_a_file_or_text_and_remembers_its_own_actions(tmp_path):
    (path := tmp_path / "p.smtl").write_text(ROBOT)
    (session := smtl.Session()).run(ROBOT)
    for source in (session, path, str(path), ROBOT, ROBOT[len("value p = ") : -1]):
        assert acts(Agent(source)) == ["move", "charge", "charge", "move", "move"]


def test_reset_forgets_and_a_pickle_remembers():
    agent = Agent(ROBOT, actions=["move", "charge"])
    assert acts(agent, [20]) == acts(pickle.loads(pickle.dumps(agent)), [50]) == [1]
    agent.reset()
    assert acts(agent, [50]) == [0]


def test_it_reads_earlier_rewards_and_the_action_really_taken():
    agent = Agent("case { 0: step() = 0, prev(action): prev(reward) > 0, 1 - prev(action): true }")
    told = []
    for outcome in ({"reward": 1}, {"reward": 0}, {"reward": 1, "action": 0}, {}):
        told.append(agent.act({}))
        agent.observe(outcome)
    assert told == [0, 0, 1, 0]
    with pytest.raises(smtl.Error, match=r"an earlier reward.*\n.*observe"):
        agent.act({})


def test_several_columns_are_one_action():
    agent = Agent("value p.gear = case { 1: x < 0, 2: true }; value p.gas = min(1, x + prev(gear))")
    assert [agent.act({"x": x}) for x in (-3, -0.5)] == [
        {"gear": 1, "gas": None},
        {"gear": 1, "gas": 0.5},
    ]


@pytest.mark.parametrize(
    ("source", "options", "told"),
    [
        ("case { 1: X a }", {}, "cannot see the future"),
        ("sum(reward)", {}, "cannot see the future"),
        ("case { 1: O(action = 1) }", {}, "read the action that they are to give"),
        ("value a = 1; value b = 2", {}, "name one of a, b"),
        ("formula a = true", {}, "defines no values"),
        (ROBOT, {"name": "q"}, "there is no value q"),
        (ROBOT, {"actions": ["move", "chrage"]}, "did you mean chrage"),
        ("value p = case { 1: }", {}, ":1:21"),
        ("case { 1: }", {}, ":1:11"),
        ("absent.smtl", {}, "absent.smtl"),
        (3, {}, "cannot be made from"),
    ],
)
def test_what_is_no_agent_is_refused(source, options, told):
    with pytest.raises(smtl.Error, match=told):
        Agent(source, **options)


def test_the_rules_of_an_expert_balance_the_pole():
    session = smtl.Session(expert=public_data("rl-episodes/imitation-cartpole/final.npz"))
    session.run("rules on expert as p")
    played = record("CartPole-v1", Agent(session))
    assert np.mean(played.lengths - 1) >= 490


@pytest.mark.parametrize(
    ("name", "env", "columns", "labels"),
    [
        ("thermostat", zoo_agents.Room, "temp, outside, humidity", ["off", "heat"]),
        ("delayed", zoo_agents.Signals, "cue, decoy, light", ["wait", "press"]),
    ],
)
def test_an_agent_with_a_memory_acts_as_the_original(name, env, columns, labels):
    session = smtl.Session(log=zoo(name))
    session.run("rules on log as p")
    agent = Agent(session, actions=labels)
    for _, steps in pl.read_parquet(zoo(name, episodes=10, seed=41)).group_by("episode"):
        original, seed = steps["action"].drop_nulls(), 41 * 100_000 + steps["episode"][0]
        limited = gymnasium.wrappers.TimeLimit(env(), 100)
        played = record(limited, agent, 1, seed=seed, rename={"observation": columns})
        taken = played.columns["action"].values[:-1]
        assert [labels[int(action)] for action in taken] == original.to_list()


SWAYING = "case { 0: step() = 0, 1 - prev(action): Y(reward = 1) & observation_2 < 1 }"


@pytest.mark.parametrize("mode", [None, *gymnasium.vector.AutoresetMode])
def test_each_environment_and_episode_has_its_own_memory(mode):
    env = gymnasium.make("CartPole-v1")
    if mode:
        env = gymnasium.make_vec("CartPole-v1", 3, "sync", {"autoreset_mode": mode})
    played = record(env, Agent(SWAYING), episodes=7)
    assert smtl.check(f"action = 0 & G(action = {SWAYING})", played).all()
    assert len(set(played.lengths)) > 2


def test_it_acts_in_a_vector_of_stable_baselines():
    make = needs("stable_baselines3.common.env_util").make_vec_env
    played = record(make("CartPole-v1", 2), Agent(SWAYING), episodes=4)
    assert smtl.check(f"action = 0 & G(action = {SWAYING})", played).all()


def test_learned_rules_for_several_columns_act_in_their_environment():
    class Plane(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-1, 1, (2,), np.float64)
        action_space = gymnasium.spaces.Box(-9, 9, (2,), np.float64)

        def reset(self, *, seed=None, options=None):
            super().reset(seed=seed)
            return self.step(None)[0], {}

        def step(self, action):
            return self.np_random.uniform(-1, 1, 2), 0.0, False, False, {}

    env = gymnasium.wrappers.TimeLimit(Plane(), 30)
    rename = {"observation": "x, y", "action": "action_steer, action_gas"}
    session = smtl.Session(log=record(env, lambda o: o[::-1] * [2, -3], 40, rename=rename))
    session.run("rules on log as p")
    played = record(env, Agent(session), 2, seed=5, rename=rename)
    close = "abs(action_steer - 2 * y) < 0.05 & abs(action_gas + 3 * x) < 0.05"
    assert smtl.check(f"({close}) & G({close})", played).all()


def test_a_continuous_action_is_a_formula():
    gas = "max(-2, min(2, 0.5 * spin))"
    played = record("Pendulum-v1", Agent(gas), 1, rename={"observation": "cos, sin, spin"})
    assert smtl.check(f"G(abs(action - {gas}) < 0.00001) & F(abs(action) > 0.1)", played).all()


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("case { 1: angle > 0, 0: true }", r"no column angle\n.*observation_0.*rename="),
        ('case { "left": true }', r"the label \"left\".*\n.*actions="),
        ("case { 1: observation_0 > 9 }", "no rule gives an action at step 0"),
        ("case { 2: true }", "the action 2, which is not in Discrete"),
        ("0.5", "the action 0.5, which is not in Discrete"),
        ("value p.a = 1; value p.b = 1", "give a, b, and this environment takes action"),
    ],
)
def test_rules_that_do_not_fit_the_environment_are_refused(source, told):
    with pytest.raises(smtl.Error, match=told):
        record("CartPole-v1", Agent(source), episodes=1)


@pytest.mark.parametrize(("stock", "kind"), [(3, int), (np.int64(3), int), (40, int), (3.0, float)])
def test_a_formula_of_integers_gives_an_integer(stock, kind):
    given = Agent("case { 0: stock >= 30, 50 - stock: true }").act({"stock": stock})
    assert type(given) is kind
    assert given == (47 if stock < 30 else 0)
