"""Streams tell their value at each step once, as soon as it is settled, and so in any order.

These are the ones that look no further than one other step.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from enum import Enum
from typing import Any, Self

from smtl.monitor.windows import ENDLESS

News = Sequence[tuple[int, Any]]  # steps, and their values


class Unsettled(Enum):
    """Stands in for a value that later steps have yet to settle."""

    OPEN = "not yet"


OPEN = Unsettled.OPEN


class Stream(ABC):
    """`advance` is called for each row with its inputs' news, and once more at the end.

    It returns what it has settled of the steps up to `last`. At the end that must be all the rest.
    An input that is shared may tell of more steps than this stream has use for. A stream holds no
    generated code, so that it pickles.
    """

    ahead = 0  # how many steps after its own a value can need of the inputs
    last = ENDLESS

    @abstractmethod
    def advance(self, now: int, is_over: bool, *inputs: News) -> News: ...

    def up_to(self, last: int) -> Self:
        """Only the steps up to this one are wanted of it."""
        self.last = last
        return self


class Previous(Stream):
    """Its input, one step earlier."""

    def __init__(self, at_first: Any) -> None:
        self.early = [(0, at_first)]  # the value for a step that may never come

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        known = [(t + 1, value) for t, value in inputs[0] if t < self.last] + self.early
        self.early = [item for item in known if item[0] > now]
        return [item for item in known if item[0] <= now]


class Following(Stream):
    """Its input, one step later."""

    ahead = 1

    def __init__(self, at_last: Any) -> None:
        self.at_last = at_last

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        news = [(t - 1, value) for t, value in inputs[0] if 0 < t <= self.last + 1]
        return [*news, (now, self.at_last)] if is_over and now <= self.last else news


class Final(Stream):
    """Its input at the last step, which settles every step when the trace ends."""

    ahead = ENDLESS
    value: Any = None

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        self.value = next((value for t, value in inputs[0] if t == now), self.value)
        return [(t, self.value) for t in range(min(now, self.last) + 1)] if is_over else []
