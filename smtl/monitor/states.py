"""A program's state is a list of plain values, queues and streams, so it copies and compares."""

import pickle
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

State = list[Any]
Told = dict[int, Any]  # values, by step or by rule

_IMMUTABLE = frozenset([bool, int, float, str, type(None)])
# Comparing takes about as long as a step for each so many bytes, and is done that seldom.
BYTES_A_STEP = 200


@dataclass(frozen=True)
class GeneratedCode:
    """Generated functions: `advance(state, now, position, *inputs)`, and `close(state, now)`."""

    start: Callable[[], State]
    advance: Callable[..., Told]
    close: Callable[[State, int], Told]


def copied(state: State) -> State:
    """A copy that can go on without changing this one."""
    return [
        x if type(x) in _IMMUTABLE else x.copy() if type(x) in (deque, dict) else _rebuilt(x)
        for x in state
    ]


def _rebuilt(stream: Any) -> Any:
    return pickle.loads(pickle.dumps(stream))  # as `deepcopy` would, in a fifth of its time


def fingerprint(state: object) -> bytes:
    """States with one fingerprint are equal. Equal ones have the same, as a rule."""
    return pickle.dumps(state)
