import subprocess
import sys
from itertools import permutations

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorWrapper

import smtl
from smtl_extractors.gym import Recorder, VectorRecorder, record
from tests.support import needs
from tests.traces.support import along, contents, refused


class Counter(gymnasium.Env):
    """Adds up its actions for `length` steps, always in the same buffer."""

    observation_space = spaces.Box(0, 100, (2,))
    action_space = spaces.Discrete(3)

    def __init__(self, length=2):
        self.length, self.state = length, np.zeros(2, np.float32)

    def reset(self, *, seed=None, options=None):
        self.state[:] = 0
        return self.state, {"fresh": True}

    def step(self, action):
        self.state += (1, action)
        ended = bool(self.state[0] == self.length)
        return (
            self.state,
            10.0 * action,
            ended,
            False,
            {"last": {"sum": self.state[1]}} if ended else {},
        )


def counting(observation):
    return observation[..., 0].astype(int) + 1


ONE_EPISODE = {
    "observation_0": [0, 1, 2],
    "observation_1": [0, 1, 3],
    "action": [1, 2, None],
    "reward": [10, 20, None],
    "terminated": [False, True, None],
    "truncated": [False, False, None],
    "info.fresh": [True, None, None],
    "info.last.sum": [None, None, 3],
}


def repeated(times):
    ids = {"episode": [[i] * 3 for i in range(times)]}
    return ids | {name: [values] * times for name, values in ONE_EPISODE.items()}


def test_a_row_has_a_state_and_the_action_taken_in_it():
    assert contents(record(Counter(), counting, 2)) == repeated(2)


class Fresh(gymnasium.ObservationWrapper):
    """Gymnasium's own `final_obs` is overwritten where an environment reuses its buffer."""

    def observation(self, observation):
        return observation.copy()


@pytest.mark.parametrize("mode", AutoresetMode)
def test_every_autoreset_mode_gives_the_same_episodes(mode):
    env = SyncVectorEnv([lambda: Fresh(Counter())] * 2, autoreset_mode=mode, copy=False)
    assert contents(record(env, counting, 5)) == repeated(5)


@pytest.mark.parametrize(("mode", "other"), list(permutations(AutoresetMode, 2)))
def test_a_vector_keeps_its_mode_when_another_is_made(mode, other):
    env, later = (
        SyncVectorEnv([lambda: Fresh(Counter())] * 2, autoreset_mode=own) for own in (mode, other)
    )
    env.metadata = later.metadata  # as it is already, up to Gymnasium 1.3
    assert contents(record(VectorWrapper(env), counting, 5)) == repeated(5)


@pytest.mark.parametrize("mode", AutoresetMode)
def test_short_episodes_are_not_favoured(mode):
    env = SyncVectorEnv([lambda: Counter(1), lambda: Counter(9)], autoreset_mode=mode)
    assert record(env, None, 4).lengths.tolist() == [2, 10, 2, 10]


def test_a_wrapper_keeps_unfinished_episodes_only_when_asked():
    env = Recorder(gymnasium.wrappers.Autoreset(Counter()))
    env.reset()
    with refused("no episode has ended"):
        env.traces()
    for action in (1, 2, 0, 1):
        env.step(action)
    assert contents(env.traces()) == repeated(1)
    assert along(env.traces(unfinished=True), "action") == [[1, 2, None], [1, None]]


def test_a_vector_wrapper_under_gymnasiums_own_cartpole():
    env = VectorRecorder(gymnasium.make_vec("CartPole-v1", 3))
    env.reset(seed=0)
    for _ in range(40):
        env.step(np.array([0, 1, 1]))
    traces = env.traces(rename={"observation": "x, v, angle, spin"})
    assert len(traces) >= 9
    falls = "abs(angle) <= 0.05 & G(reward = 1) & abs(final(angle)) > 0.209"
    assert smtl.check(f"{falls} & G(action = 1 -> X v > prev(v))", traces).all()


def test_no_policy_is_the_random_baseline_and_repeats():
    first, again, other = (record("CartPole-v1", episodes=20, seed=seed) for seed in (1, 1, 2))
    assert contents(first) == contents(again) != contents(other)
    assert 0.4 < first.columns["action"].present().mean() < 0.6


def test_tuples_and_features():
    traces = record("Blackjack-v1", episodes=5, features=lambda seen, info: {"bust": seen[0] > 21})
    assert smtl.check("G(bust <-> observation_0 > 21) & !bust", traces).all()


def test_images_are_left_out_and_the_final_state_is_not(notices):
    space = spaces.Box(0, 9, (64, 64))
    env = gymnasium.wrappers.TransformObservation(Counter(), lambda _: np.zeros((64, 64)), space)
    assert along(record(env, None, 1), "info.fresh") == [[True, None, None]]
    assert notices == ["left out, with over 2,048 values a step: observation"]


class Model:
    """Like a recurrent Stable-Baselines3 model: it counts the steps since an episode's start."""

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        state = np.where(episode_start, 0, 0 if state is None else state) + 1
        return state.reshape(observation.shape[:-1]), state


def test_a_model_is_told_where_episodes_start():
    assert contents(record(Counter(), Model(), 2)) == repeated(2)
    assert contents(record(SyncVectorEnv([Counter] * 2), Model(), 4)) == repeated(4)


def test_stable_baselines():
    baselines = needs("stable_baselines3")
    env = baselines.common.vec_env.DummyVecEnv([lambda: Fresh(Counter())] * 2)
    assert contents(record(env, Model(), 3)) == repeated(3)
    model = baselines.PPO("MlpPolicy", "CartPole-v1", seed=0)
    for env in ("CartPole-v1", model.get_env()):
        assert smtl.check(
            "F(terminated | truncated) & F missing(action)", record(env, model, 2)
        ).all()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"env": "CartPol-v1"}, "cannot make"),
        ({"env": Counter(-1), "max_steps": 50}, "not ended after 50 steps"),
        ({"env": Counter(), "episodes": 0}, "from 1"),
        ({"env": Counter(), "policy": "model.zip"}, "no policy"),
    ],
)
def test_bad_arguments(arguments, cause):
    with refused(cause):
        record(**arguments)


def test_a_missing_gymnasium_names_its_extra():
    code = "import sys; sys.modules['gymnasium'] = None; import smtl_extractors.gym"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "errors.Error" in done.stderr and "the extra `gym`" in done.stderr
