"""Wrappers that record whatever loop runs the environment, training included."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import iterate

from smtl.traces.traces import Traces
from smtl_extractors.gym.episode import Episode, Features, traces_of


class _Recording:
    episodes: list[Episode]  # in the order in which they began

    def traces(self, unfinished: bool = False, rename: Mapping[str, Any] | None = None) -> Traces:
        """The episodes that have ended; with `unfinished`, also those that were left midway."""
        kept = [e for e in self.episodes if e.is_over or (unfinished and len(e.facts) > 1)]
        return traces_of(kept, rename)


class Recorder(_Recording, gymnasium.Wrapper[Any, Any, Any, Any]):
    """`features(observation, info)` may return further columns for each state."""

    def __init__(self, env: gymnasium.Env[Any, Any], features: Features | None = None) -> None:
        gymnasium.Wrapper.__init__(self, env)
        self.episodes = []
        self._features = features

    def reset(self, **settings: Any) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(**settings)
        self.episodes.append(Episode(observation, info, self._features))
        return observation, info

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict[str, Any]]:
        taken = deepcopy(action)  # some environments clip it in place
        outcome = self.env.step(action)
        if self.episodes and not self.episodes[-1].is_over:
            self.episodes[-1].add(taken, *outcome)
        elif _resets_itself(self.env):
            self.episodes.append(Episode(outcome[0], outcome[4], self._features))
        return outcome


def _resets_itself(env: gymnasium.Env[Any, Any]) -> bool:
    while isinstance(env, gymnasium.Wrapper) and not isinstance(env, gymnasium.wrappers.Autoreset):
        env = env.env
    return isinstance(env, gymnasium.wrappers.Autoreset)


class VectorRecorder(_Recording, VectorWrapper):
    """Keeps the episodes of each environment apart, under each of the three autoreset modes."""

    def __init__(self, env: VectorEnv[Any, Any, Any], features: Features | None = None) -> None:
        VectorWrapper.__init__(self, env)
        self.episodes = []
        self.by_env: list[list[Episode]] = [[] for _ in range(env.num_envs)]
        self.mode = _autoreset_mode(env)
        self._features = features

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        observations, infos = self.env.reset(seed=seed, options=options)
        for i, observation in enumerate(iterate(self.observation_space, observations)):
            if chosen[i]:
                self._begin(i, observation, _info_of(infos, i))
        return observations, infos

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Any]:
        taken = list(iterate(self.action_space, deepcopy(actions)))
        observations, rewards, terminated, truncated, infos = outcome = self.env.step(actions)
        for i, observation in enumerate(iterate(self.observation_space, observations)):
            episode, info = self.by_env[i][-1], _info_of(infos, i)
            results = rewards[i], terminated[i], truncated[i]
            if episode.is_over:
                if self.mode is AutoresetMode.NEXT_STEP:  # this step was a reset, and no action
                    self._begin(i, observation, info)
            elif self.mode is AutoresetMode.SAME_STEP and (terminated[i] or truncated[i]):
                episode.add(taken[i], info.pop("final_obs"), *results, info.pop("final_info", {}))
                self._begin(i, observation, info)
            else:
                episode.add(taken[i], observation, *results, info)
        return outcome

    def _begin(self, i: int, observation: Any, info: Mapping[str, Any]) -> None:
        self.episodes.append(Episode(observation, info, self._features))
        self.by_env[i].append(self.episodes[-1])


def _autoreset_mode(env: VectorEnv[Any, Any, Any]) -> AutoresetMode:
    """Up to Gymnasium 1.3, the vectors of one class of environment share their `metadata`, so it
    holds the mode of the last one made. A vector's own attribute is right, where it has one."""
    declared = env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
    return AutoresetMode(getattr(env.unwrapped, "autoreset_mode", declared))


def _info_of(infos: Any, i: int) -> dict[str, Any]:
    """One environment's share. Beside each key, `_key` marks the environments that gave it."""
    if isinstance(infos, list):
        return dict(infos[i])
    return {
        key: _info_of(values, i) if isinstance(values, Mapping) else values[i]
        for key, values in infos.items()
        if not (str(key).startswith("_") and key[1:] in infos)
        and (f"_{key}" not in infos or infos[f"_{key}"][i])
    }
