"""What is computed over a sliding window: items are added at one end, and dropped at the other."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import inf
from typing import Any

from smtl.monitor.streams.ordered import Ordered, rank, with_item
from smtl.monitor.windows import TickWindow

Pair = tuple[Any, Any]


class Fold(ABC):
    """A summary of the items in a window, kept up to date as it slides."""

    is_padded = False  # if so, the last part of an item is how long its step lasts

    @abstractmethod
    def add(self, item: Any, stays: bool) -> None:
        """An item that `stays` is never dropped, and nor is any after it."""

    @abstractmethod
    def drop(self) -> None:
        """Removes the oldest item."""

    @abstractmethod
    def value(self, beyond: int) -> Any:
        """`beyond` is how long the window's steps past the edge of the trace would last."""


class Running(Fold):
    """Any associative operation, by the two-stack queue: a constant time a step, on average.

    Nothing is ever subtracted, so a sum keeps no rounding error from steps that have left.
    """

    def __init__(self, combine: Callable[[Any, Any], Any], identity: Any) -> None:
        self.combine, self.identity = combine, identity
        self.older: list[Any] = []  # each with all that came after it, the oldest last
        self.newer: list[Any] = []
        self.of_newer = self.staying = identity

    def add(self, item: Any, stays: bool) -> None:
        if stays:
            self.staying = self.combine(self.staying, item)
        else:
            self.newer.append(item)
            self.of_newer = self.combine(self.of_newer, item)

    def drop(self) -> None:
        if not self.older:
            rest = self.of_newer = self.identity
            while self.newer:
                self.older.append(rest := self.combine(self.newer.pop(), rest))
        self.older.pop()

    def value(self, beyond: int) -> Any:
        found = self.combine(self.older[-1], self.of_newer) if self.older else self.of_newer
        return found if self.staying is self.identity else self.combine(found, self.staying)


class _Best(Running):
    """Over pairs of what a stretch of steps does to the way, and the best goal within it."""

    def value(self, beyond: int) -> Any:
        return super().value(beyond)[1]


class BestGoal(_Best):
    """An until's margin. Items are the margins of what must hold and of the goal."""

    def __init__(self, is_past: bool) -> None:
        super().__init__(_goal_behind if is_past else _goal_ahead, (inf, -inf))


def _goal_ahead(near: Pair, far: Pair) -> Pair:
    return min(near[0], far[0]), max(near[1], min(near[0], far[1]))


def _goal_behind(far: Pair, near: Pair) -> Pair:
    return _goal_ahead(near, far)


class BestScore(_Best):
    """The best score on the way to a goal. Items are a step's score, and 0 at a goal or -inf."""

    def __init__(self, is_past: bool) -> None:
        super().__init__(_score_behind if is_past else _score_ahead, (0, -inf))


def _score_ahead(near: Pair, far: Pair) -> Pair:
    return near[0] + far[0], max(near[1], near[0] + far[1])


def _score_behind(far: Pair, near: Pair) -> Pair:
    return _score_ahead(near, far)


class _Rated(Fold):
    """Items are a value, the time that it counts for, and how long its step lasts."""

    def __init__(self, rate: Fraction, is_padded: bool) -> None:
        self.rate, self.is_padded = rate.as_integer_ratio(), is_padded
        self.items: deque[Pair] = deque()
        self.whole = 0

    def add(self, item: Any, stays: bool) -> None:
        if not stays:
            self.items.append(item[:2])
        self.whole += item[1]
        self._count(*item[:2])

    def drop(self) -> None:
        value, weight = self.items.popleft()
        self.whole -= weight
        self._count(value, -weight)

    def needed(self, beyond: int) -> int:
        return -(-self.rate[0] * (self.whole + beyond) // self.rate[1])

    @abstractmethod
    def _count(self, value: Any, weight: int) -> None:
        """Takes in a value, or with a negative weight takes it out."""


class Share(_Rated):
    """Whether the value is true for the rate of the time."""

    held = 0

    def _count(self, value: Any, weight: int) -> None:
        self.held += weight * value

    def value(self, beyond: int) -> bool:
        return 0 < self.needed(beyond) <= self.held


class Level(_Rated):
    """The highest level that the value keeps for the rate of the time: an order statistic."""

    def __init__(self, rate: Fraction, is_padded: bool) -> None:
        super().__init__(rate, is_padded)
        self.ranked: Ordered = []  # the highest first: values negated, and weights

    def _count(self, value: Any, weight: int) -> None:
        if weight > 0:
            self.ranked = with_item(self.ranked, (-value, weight))
        elif weight:
            del self.ranked[rank(self.ranked, (-value, -weight))]

    def value(self, beyond: int) -> float:
        if not 0 < (needed := self.needed(beyond)) <= self.whole:
            return -inf
        if self.whole == len(self.ranked):  # every weight is 1
            return -self.ranked[needed - 1][0]
        sums = list(accumulate(weight for _, weight in self.ranked))
        return -self.ranked[bisect_left(sums, needed)][0]


class LevelUntil(Fold):
    """A rated until's margin, over the steps from now to the end of its window.

    Items are the two margins, how long the step lasts, and its position. Each value takes a pass.
    """

    def __init__(self, window: TickWindow, rate: Fraction) -> None:
        self.window, self.rate = window, rate
        self.items: deque[tuple[float, float, int, int]] = deque()

    def add(self, item: Any, stays: bool) -> None:
        self.items.append(item)

    def drop(self) -> None:
        self.items.popleft()

    def value(self, beyond: int) -> float:
        items = list(reversed(self.items) if self.window.is_past else self.items)
        way, best = Level(self.rate, is_padded=False), -inf
        for hold, goal, lasting, position in items:
            if goal > best and abs(position - items[0][3]) >= self.window.low:
                best = max(best, min(goal, way.value(0)) if way.whole else goal)
            way.add((hold, lasting), stays=True)
        return best
