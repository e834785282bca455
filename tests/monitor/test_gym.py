import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import smtl
from smtl.monitor import Undecided
from smtl.monitor.gym import Verdicts
from smtl_extractors.gym import Recorder

FORMULAS = {
    "upright": "G(abs(observation_2) < 0.2)",
    "long": "length() > 20",
    "reacts": "G[0.5](action = 1 given observation_3 > 0)",
    "ends": "F(terminated & X missing(action))",
    "leans": "F[0,12](lean > 0.05 & reward = 1)",
}


def lean(observation, info):
    return {"lean": float(observation[2])}


class Corridor(gymnasium.Env):
    """Three steps. It reuses its buffer, and tells of success only at the end."""

    observation_space = gymnasium.spaces.Dict(at=gymnasium.spaces.Box(0, 9, (2,)))
    action_space = gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.at = np.zeros(2, np.float32)
        return {"at": self.at}, {}

    def step(self, action):
        self.at[1] += 1
        is_over = bool(self.at[1] == 3)
        info = {"cost": {"fuel": 2}} | ({"success": True} if is_over else {})
        return {"at": self.at}, 0.0, is_over, False, info


def episode(env):
    infos, is_over = [env.reset()[1]], False
    while not is_over:
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
        infos, is_over = [*infos, info], terminated or truncated
    return [info["smtl"] for info in infos]


def test_the_verdicts_are_those_of_check_on_a_recording():
    recorder = Recorder(gymnasium.make("CartPole-v1"), lean)
    env = Verdicts(recorder, FORMULAS, lean)
    env.reset(seed=0)
    env.action_space.seed(0)
    finals = [episode(env)[-1] for _ in range(30)]
    outcomes = set()
    for name, formula in FORMULAS.items():
        checked = smtl.check(formula, recorder.traces()).tolist()
        assert [final[name] for final in finals] == checked
        outcomes.add(len(set(checked)))
    assert 2 in outcomes


def test_a_verdict_appears_once_it_is_settled():
    formulas = {"moved": "F(observation.at_1 = 1 & info.cost.fuel = 2)", "won": "F info.success"}
    env = Verdicts(Corridor(), formulas, optional=["info.success"])
    assert episode(env) == episode(env) == [{}, {}, {"moved": True}, {"moved": True, "won": True}]


def test_an_info_that_reset_lacks_is_no_gap_but_one_that_a_step_lacks_is():
    recorder = Recorder(Corridor())
    assert episode(Verdicts(recorder, {"cheap": "G(info.cost.fuel < 3)"}))[-1] == {"cheap": True}
    smtl.Session(runs=recorder.traces()).run("assert G(info.cost.fuel < 3) on runs")

    def height(observation, info):
        return {"z": None if observation["at"][1] == 1 else 1.0}

    with pytest.raises(Undecided, match="the rule low cannot pass, as z is missing at step 1"):
        episode(Verdicts(Corridor(), {"low": "G(z < 3)"}, height))
    for options in ({"missing": "skip"}, {"optional": ["z"]}):
        env = Verdicts(Corridor(), {"low": "G(z < 3)"}, height, **options)
        assert episode(env)[-1] == {"low": True}


def test_the_closing_row_is_no_gap_and_a_column_can_be_the_clock():
    formulas = {"calm": "G(reward < 1)", "soon": "F[0,1.5s](observation.at_1 = 2)"}
    env = Verdicts(Corridor(), formulas, time="observation.at_1")
    assert episode(env)[-1] == {"calm": True, "soon": False}


def test_a_name_that_the_environment_lacks_is_refused():
    with pytest.raises(smtl.Error, match=r"did you mean info\.cost\.fuel\?"):
        episode(Verdicts(Corridor(), {"cheap": "G(info.cost.feul < 3)"}))


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.wrappers.Autoreset])
def test_a_vector_of_environments_tells_unsettled_from_false(wrap):
    def make():
        return Verdicts(wrap(Corridor()), {"near": "G(observation.at_1 < 3)"})

    envs = gymnasium.vector.SyncVectorEnv([make, make])
    envs.reset()
    told = [envs.step(np.zeros(2, int))[-1]["smtl"] for _ in range(7)]
    assert [t for t, verdicts in enumerate(told) if verdicts] == [2, 6]
    assert (told[2]["near"].tolist(), told[2]["_near"].tolist()) == ([False] * 2, [True] * 2)


def test_an_environment_that_resets_itself_starts_a_new_trace():
    env = Verdicts(gymnasium.wrappers.Autoreset(Corridor()), {"short": "length() = 4"})
    env.reset()
    assert [env.step(0)[-1]["smtl"] for _ in range(7)] == [*[{}, {}, {"short": True}, {}] * 2][:7]


@pytest.mark.filterwarnings("ignore:.*(unwrapped version|infinity)")
def test_it_is_a_proper_wrapper():
    env = Verdicts(gymnasium.make("CartPole-v1"), {"up": FORMULAS["upright"]})
    check_env(env, skip_render_check=True)
    assert isinstance(env.spec.make(), Verdicts)
