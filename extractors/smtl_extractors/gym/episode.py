"""What is kept of an episode as it runs, and the traces that episodes make."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from smtl.syntax.errors import Error
from smtl.traces.loading import load
from smtl.traces.normalisation import distinctly_named
from smtl.traces.readers import episodes as arrays
from smtl.traces.readers.records import frame_of
from smtl.traces.traces import Traces

# Columns of the user's own, from an observation and the info that came with it.
Features = Callable[[Any, Mapping[str, Any]], Mapping[str, Any]]
# Gives the final state its row even where the observations are images, which are not kept.
_ROWS = "observation.\0"


class Episode:
    """Values are copied as they come, since environments reuse their buffers."""

    def __init__(
        self, observation: Any, info: Mapping[str, Any], features: Features | None
    ) -> None:
        self.values: dict[str, list[np.ndarray]] = {}
        self.facts: list[dict[str, Any]] = []  # of each state
        self.too_wide: set[str] = set()
        self.is_over = False
        self._features = features
        self._see(observation, info)

    def add(
        self,
        action: Any,
        observation: Any,
        reward: Any,
        terminated: Any,
        truncated: Any,
        info: Mapping[str, Any],
    ) -> None:
        self._keep("action", action)
        self._keep("reward", np.asarray(reward, np.float64))
        self._keep("terminated", bool(terminated))
        self._keep("truncated", bool(truncated))
        self._see(observation, info)
        self.is_over = bool(terminated or truncated)

    def latest(self) -> dict[str, Any]:
        """The present state, with the action that led to it and that action's outcome."""
        return {path: values[-1] for path, values in self.values.items()} | self.facts[-1]

    def _see(self, observation: Any, info: Mapping[str, Any]) -> None:
        self._keep("observation", observation)
        own = self._features(observation, info) if self._features else {}
        self.facts.append(self._plain({**own, "info": info}, ""))

    def _keep(self, name: str, value: Any) -> None:
        for path, leaf in _leaves(name, value):
            if arrays.is_too_wide((1, *np.shape(leaf))):
                self.too_wide.add(path)
            else:
                self.values.setdefault(path, []).append(np.array(leaf).reshape(-1))

    def _plain(self, facts: Mapping[Any, Any], prefix: str) -> dict[str, Any]:
        plain: dict[str, Any] = {}
        for key, value in facts.items():
            if isinstance(value, Mapping):
                plain[str(key)] = self._plain(value, f"{prefix}{key}.")
            elif isinstance(value, np.ndarray) and arrays.is_too_wide((1, *value.shape)):
                self.too_wide.add(f"{prefix}{key}")
            else:
                plain[str(key)] = _as_json(value)
        return plain


def _as_json(value: Any) -> Any:
    """A copy in plain types. Anything else becomes a list that no column can hold."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple | set):
        return [_as_json(item) for item in value]
    return value if isinstance(value, bool | int | float | str | None) else [{}]


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for key, part in value.items():
            yield from _leaves(f"{name}.{key}", part)
    elif isinstance(value, tuple):
        for i, part in enumerate(value):
            yield from _leaves(f"{name}_{i}", part)
    else:
        yield name, value


def traces_of(episodes: Sequence[Episode], rename: Mapping[str, Any] | None) -> Traces:
    if not episodes:
        raise Error("no episode has ended yet", hint="unfinished = True keeps those under way")
    stacked = [
        {name: _stacked(name, values) for name, values in episode.values.items()}
        for episode in episodes
    ]
    arrays.mention_too_wide(sorted({name for episode in episodes for name in episode.too_wide}))
    for episode, values in zip(episodes, stacked, strict=True):
        values[_ROWS] = np.zeros(len(episode.facts), bool)
    steps = arrays.from_episodes(stacked, range(len(episodes)), "the recording").frame.drop(_ROWS)
    facts = frame_of((facts for episode in episodes for facts in episode.facts), "the recording")
    frame = distinctly_named([*steps, *facts])
    return load(frame, trace="episode", step="", rename=rename)


def _stacked(name: str, values: list[np.ndarray]) -> np.ndarray:
    if len({value.shape for value in values}) > 1:
        raise Error(f"{name} changes its size from step to step, and so fits no columns")
    return np.stack(values)
