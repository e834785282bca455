"""Runs a policy for a number of episodes."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from smtl.feedback import progress
from smtl.monitor import Agent
from smtl.syntax.errors import Error
from smtl.traces.traces import Traces
from smtl_extractors.gym.episode import Episode, Features, traces_of
from smtl_extractors.gym.rule_actor import RuleActor
from smtl_extractors.gym.wrappers import Recorder, VectorRecorder

# The actions for a batch of observations, or one, given the episodes that they belong to.
Act = Callable[[Any, list[Episode]], Any]
Rollout = Iterator[list[list[Episode]]]  # after each step, the episodes of each environment


def record(
    env: Any,
    policy: Any = None,
    episodes: int = 100,
    *,
    seed: int = 0,
    deterministic: bool = True,
    max_steps: int = 100_000,
    features: Features | None = None,
    rename: Mapping[str, Any] | None = None,
) -> Traces:
    """The traces of `policy` in `env`, or with no policy, those of random actions.

    `env` is an id, an environment, a vector of them, or a Stable-Baselines3 `VecEnv`. `policy` is a
    function of the observation, a model with `predict`, which is given `deterministic`, or an
    `smtl.monitor.Agent`, which reads the columns that are recorded.
    `features(observation, info)` may return further columns. An episode that outlasts `max_steps`
    is an error.
    """
    if not isinstance(episodes, int | np.integer) or episodes < 1:
        raise Error(f"episodes is a whole number from 1, and not {episodes}")
    if isinstance(env, str):
        with closing(_make(env)) as made:
            return record(
                made,
                policy,
                episodes,
                seed=seed,
                deterministic=deterministic,
                max_steps=max_steps,
                features=features,
                rename=rename,
            )
    if isinstance(env, gymnasium.Env):
        rollout = _single
    elif isinstance(env, VectorEnv):
        rollout = _vector
    elif hasattr(env, "step_async"):
        rollout = _baselines
    else:
        raise Error(f"cannot record a {type(env).__name__}", hint="give a Gymnasium environment")
    if isinstance(policy, Agent):
        act: Act = RuleActor(policy, env, rename or {})
    else:
        act = _actor(env, policy, seed, deterministic)
    steps = rollout(env, act, seed, features)
    return traces_of(_first(steps, episodes, max_steps), rename)


def _make(name: str) -> gymnasium.Env[Any, Any]:
    try:
        return gymnasium.make(name)
    except gymnasium.error.Error as error:
        raise Error(f"cannot make the environment {name}: {error}") from None


def _first(steps: Rollout, count: int, max_steps: int) -> list[Episode]:
    """Each environment gives its share. Taking the first to end would favour short episodes."""
    with progress("recording", count) as advance:
        done = 0
        while True:
            by_env = next(steps)
            shares = [len(range(i, count, len(by_env))) for i in range(len(by_env))]
            ended = 0
            for own, share in zip(by_env, shares, strict=True):
                ended += min(share, len(own) - (not own[-1].is_over))
                if len(own) <= share and len(own[-1].facts) > max_steps and not own[-1].is_over:
                    raise Error(
                        f"an episode has not ended after {max_steps:,} steps",
                        hint="wrap the environment in TimeLimit, or raise max_steps",
                    )
            advance(ended - done)
            if (done := ended) == count:
                return [by_env[i % len(by_env)][i // len(by_env)] for i in range(count)]


def _actor(env: Any, policy: Any, seed: int, deterministic: bool) -> Act:
    if policy is None:
        space = deepcopy(env.action_space)
        # Seeded like the environment, the actions would repeat its own random numbers.
        space.seed(int(np.random.SeedSequence([seed, 1]).generate_state(1)[0]))
        if isinstance(env, gymnasium.Env | VectorEnv):
            return lambda observation, episodes: space.sample()
        return lambda observation, episodes: np.array([space.sample() for _ in episodes])
    if not hasattr(policy, "predict"):
        if not callable(policy):
            raise Error(f"a {type(policy).__name__} is no policy: it has no `predict`")
        return lambda observation, episodes: policy(observation)
    memory = None

    def predict(observation: Any, episodes: list[Episode]) -> Any:
        nonlocal memory
        starts = np.array([len(episode.facts) == 1 for episode in episodes])
        action, memory = policy.predict(
            observation, state=memory, episode_start=starts, deterministic=deterministic
        )
        # Environments that look an action up need a number, and not an array of no dimensions.
        return action[()] if isinstance(action, np.ndarray) else action

    return predict


def _single(env: Any, act: Act, seed: int, features: Features | None) -> Rollout:
    recorder = Recorder(env, features)
    observation, _ = recorder.reset(seed=seed)
    while True:
        episode = recorder.episodes[-1]
        observation, *_ = recorder.step(act(observation, [episode]))
        yield [recorder.episodes]
        if episode.is_over:
            observation, _ = recorder.reset()


def _vector(env: Any, act: Act, seed: int, features: Features | None) -> Rollout:
    recorder = VectorRecorder(env, features)
    observations, _ = recorder.reset(seed=seed)
    while True:
        episodes = [own[-1] for own in recorder.by_env]
        observations, _, terminated, truncated, _ = recorder.step(act(observations, episodes))
        yield recorder.by_env
        if recorder.mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            observations, _ = recorder.reset(options={"reset_mask": ended})


def _baselines(env: Any, act: Act, seed: int, features: Features | None) -> Rollout:
    """A `VecEnv` resets within the last step, and puts the final state in its info."""

    def begin(i: int) -> Episode:
        return Episode(_entry(observations, i), env.unwrapped.reset_infos[i], features)

    env.seed(seed)
    observations = env.reset()
    by_env = [[begin(i)] for i in range(env.num_envs)]
    while True:
        actions = act(observations, [own[-1] for own in by_env])
        taken = deepcopy(actions)
        observations, rewards, ends, infos = env.step(actions)
        for i, own in enumerate(by_env):
            info = dict(infos[i])
            reached = info.pop("terminal_observation", _entry(observations, i))
            truncated = info.pop("TimeLimit.truncated", False)
            own[-1].add(taken[i], reached, rewards[i], ends[i] and not truncated, truncated, info)
            if ends[i]:
                own.append(begin(i))
        yield by_env


def _entry(batch: Any, i: int) -> Any:
    if isinstance(batch, Mapping):
        return {key: part[i] for key, part in batch.items()}
    return tuple(part[i] for part in batch) if isinstance(batch, tuple) else batch[i]
