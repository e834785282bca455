"""The simulation as a Gymnasium environment. It needs the extra `gym`."""

from typing import Any

import gymnasium
import numpy as np

from smtl.syntax.errors import Error
from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.log import Log
from smtl_extractors.sc2.simulation.scenario import sample
from smtl_extractors.sc2.simulation.senses import Observations, sense_of
from smtl_extractors.sc2.units import Recording


class CombatEnv(gymnasium.Env[Observations, Any]):
    """An action is an order, a grid cell and a target for each commanded type, in one flat row.

    It is given for `repeat` steps of the simulation. The `observation` is a "vector" that sums the
    battle up, or the paper's map of "pixels".
    """

    def __init__(self, repeat: int = 1, observation: str = "vector") -> None:
        if repeat < 1:
            raise Error(f"repeat is a whole number from 1, and not {repeat}")
        self._sense = sense_of(observation)
        self.action_space = gymnasium.spaces.MultiDiscrete(np.tile(w.ACTION_SIZES, w.COMMANDED))
        self.observation_space = gymnasium.spaces.Box(0, 1, self._sense.shape, np.float32)
        self._repeat = repeat
        self._log: Log | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, dict[str, Any]]:
        super().reset(seed=seed)
        self._log = Log(sample([self.np_random]))
        return self._sense.observe(self._log.battles)[0], {}

    def step(self, action: Any) -> tuple[Observations, float, bool, bool, dict[str, Any]]:
        if (log := self._log) is None or not log.running[0]:
            raise Error("no episode is running", hint="call reset() first")
        reward = sum(log.step(action)[0] for _ in range(self._repeat) if log.running[0])
        outcome = int(log.battles.worlds["outcome"][0])
        ended, timed_out = outcome in (w.WON, w.LOST), outcome == w.TIMED_OUT
        info = {"outcome": w.OUTCOMES[outcome]}
        return self._sense.observe(log.battles)[0], float(reward), ended, timed_out, info

    def recording(self, episode: int = 0) -> Recording:
        """The current episode as a table of units, for `extract`."""
        if self._log is None:
            raise Error("no episode has begun", hint="call reset() first")
        return self._log.recording(range(episode, episode + 1))
