"""Records a pysc2 environment while an agent plays in it."""

import os
from typing import Any

import polars as pl

from smtl.syntax.errors import Error
from smtl_extractors.sc2.abilities import known_orders
from smtl_extractors.sc2.config import Config, read_config
from smtl_extractors.sc2.extraction import check_needs, check_orders, extract, stacked
from smtl_extractors.sc2.libraries import prepare_pysc2
from smtl_extractors.sc2.sources.observations import COLUMNS, Episode

__all__ = ["Recorder", "prepare_pysc2"]


class Recorder:
    """Stands in for an `SC2Env` or a wrapper of one, and makes a trace of each agent's episodes.

    The environment needs `use_raw_units=True` and `send_observation_proto=True`.
    """

    def __init__(self, env: Any, config: str | os.PathLike[str] | Config = "ladder") -> None:
        self._env = env
        self._game = _unwrapped(env)
        self._config = config if isinstance(config, Config) else read_config(config)
        check_needs(self._config, COLUMNS, "an observation")
        check_orders(self._config, known_orders(), "the game")
        self._running: list[Episode] = []
        self._tables: list[pl.DataFrame] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._env, name)

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, *failure: object) -> None:
        self._env.close()

    def reset(self, *arguments: Any, **settings: Any) -> Any:
        return self._recorded(self._env.reset(*arguments, **settings))

    def step(self, *arguments: Any, **settings: Any) -> Any:
        return self._recorded(self._env.step(*arguments, **settings))

    def table(self) -> pl.DataFrame:
        """The features so far, an unfinished episode's too. `smtl.load` takes it as it is."""
        if not (tables := self._tables + self._extracted()):
            raise Error("nothing has been recorded", hint="reset the recorder, not the environment")
        return stacked(tables)

    def _recorded(self, timesteps: Any) -> Any:
        if timesteps[0].first() or not self._running:
            self._tables += self._extracted()
            self._running = [Episode(info) for info in self._game.game_info]
        for episode, timestep in zip(self._running, timesteps, strict=True):
            if "_response_observation" not in timestep.observation:
                hint = "give AgentInterfaceFormat send_observation_proto=True"
                raise Error("the environment does not pass on the game's observations", hint=hint)
            episode.add(timestep.observation["_response_observation"]())
        return timesteps

    def _extracted(self) -> list[pl.DataFrame]:
        begun = enumerate(filter(len, self._running), len(self._tables))
        return [extract(episode.recording(number), self._config) for number, episode in begun]


def _unwrapped(env: Any) -> Any:
    """The environment that describes the game, which pysc2's wrappers do not pass on."""
    inner = env
    while not hasattr(inner, "game_info"):
        if (inner := getattr(inner, "_env", getattr(inner, "env", None))) is None:
            hint = "give Recorder the SC2Env itself, and wrap the recorder"
            raise Error(f"found no SC2Env in this {type(env).__name__}", hint=hint)
    return inner
