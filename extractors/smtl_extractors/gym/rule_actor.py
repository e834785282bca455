"""Lets an agent made of rules act in environments. It reads the columns that are being recorded."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import concatenate, create_empty_array

from smtl.monitor import Agent
from smtl.monitor.observations import column_names, columns_of
from smtl.syntax.errors import Error, abridged, suggest
from smtl.traces.renaming import new_names
from smtl_extractors.gym.episode import Episode

_OUTCOME = ("reward", "terminated", "truncated")


class RuleActor:
    """Each environment has its own copy of the agent, which starts afresh with each episode."""

    def __init__(self, agent: Agent, env: Any, rename: Mapping[str, Any]) -> None:
        self.space = getattr(env, "single_action_space", env.action_space)
        self.is_single, self.rename = isinstance(env, gymnasium.Env), rename
        self.agents = [deepcopy(agent) for _ in range(1 if self.is_single else env.num_envs)]
        self.idle = deepcopy(self.space).sample()  # for a step that only resets
        self.actions = column_names({"action": self.idle})
        self.names: dict[str, str] = {}  # what the rules call each column

    def __call__(self, observation: Any, episodes: list[Episode]) -> Any:
        self.names = self.names or self._named(episodes[0])
        actions = [self._act(*pair) for pair in zip(self.agents, episodes, strict=True)]
        if self.is_single:
            return actions[0]
        batch: Any = create_empty_array(self.space, len(actions))
        return concatenate(self.space, actions, batch)

    def _named(self, episode: Episode) -> dict[str, str]:
        agent, columns = self.agents[0], [*column_names(episode.latest()), *self.actions, *_OUTCOME]
        # An entry of the info may come only at later steps.
        wanted = {old: new for old, new in self.rename.items() if not old.startswith("info.")}
        wanted |= {old: new for old, new in self.rename.items() if old in columns}
        names = new_names(columns, wanted)
        for name in agent.columns:
            if name not in (*names.values(), *agent.values) and not name.startswith("info."):
                hint = 'name the columns with rename={"observation": "x, y, …"} or features'
                near = suggest(name, names.values(), "columns")
                raise Error(f"this environment has no column {name}", hint=f"{near} ({hint})")
        if len(agent.values) != len(self.actions):
            given, taken = abridged(agent.values), abridged(self.actions)
            raise Error(f"the rules give {given}, and this environment takes {taken}")
        known = {*names.values(), *agent.values}
        later = {name: name for name in agent.columns if name not in known}
        return later | {
            old: new for old, new in names.items() if new in agent.columns or old in self.actions
        }

    def _act(self, agent: Agent, episode: Episode) -> Any:
        if episode.is_over:
            return self.idle
        found = columns_of(episode.latest(), self.names)
        if len(episode.facts) == 1:
            agent.reset()
        else:
            agent.observe({self.names[old]: found[old] for old in _OUTCOME if old in found})
        others = (*_OUTCOME, *self.actions)
        chosen = agent.act(
            {new: found.get(old) for old, new in self.names.items() if old not in others}
        )
        chosen = chosen if agent.is_joint else dict.fromkeys(agent.values, chosen)
        if None in chosen.values():
            hint = "end the list with a rule whose condition is true"
            raise Error(f"no rule gives an action at step {len(episode.facts) - 1}", hint=hint)
        names = [self.names[column] for column in self.actions]
        # Where the columns have other names than the environment's, their order tells.
        values = [chosen[name] for name in (names if {*names} == chosen.keys() else chosen)]
        return _action(self.space, iter(values))


def _action(space: spaces.Space[Any], values: Iterator[Any]) -> Any:
    """A member of the space, from the values of its columns in order."""
    if isinstance(space, spaces.Dict):
        return {key: _action(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_action(part, values) for part in space)
    entries = [next(values) for _ in range(int(np.prod(space.shape or ())))]
    if labels := [entry for entry in entries if isinstance(entry, str)]:
        hint = f'list the labels of 0, 1, … in order: Agent(…, actions=["{labels[0]}", …])'
        raise Error(f'the rules give the label "{labels[0]}", and {space} takes numbers', hint=hint)
    given = np.reshape(entries, space.shape or ())
    action = given.astype(space.dtype)
    if not isinstance(space, spaces.Box) and not (
        space.contains(action) and (action == given).all()
    ):
        raise Error(f"the rules give the action {given}, which is not in {space}")
    return action[()] if isinstance(space, spaces.Discrete) else action
