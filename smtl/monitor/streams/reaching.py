"""The streams of operators without a rate. Each step is handled once, whatever the window."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import heappop, heappush
from math import inf
from typing import Any

from smtl.monitor.streams.ordered import Ordered, rank, with_item
from smtl.monitor.streams.simple import OPEN, News, Stream
from smtl.monitor.windows import ENDLESS, TickWindow

Moment = tuple[float, int]  # a step's position, and then its number, as steps may share a time
_NEVER = (inf, 0)


class ClosedWindows:
    """Steps whose window has closed with no goal found, but with some of its steps unheard.

    Windows come in order: none starts or ends before an earlier one does.
    """

    def __init__(self) -> None:
        self.latest = -1
        self.goals: Ordered = []  # the moments that are unheard, up to the latest step
        self.windows: Ordered = []  # the first and last moment of each, and whose it is

    def waits(self, own: int, unheard: dict[int, float], first: Moment, last: Moment) -> bool:
        """Whether a step has to, for a window of these moments. `unheard` has steps' positions."""
        if not unheard:
            return False
        for step in range(max(first[1], self.latest + 1), last[1] + 1):
            self.latest = step
            if step in unheard:
                self.goals = with_item(self.goals, (unheard[step], step))
        if self._goal(rank(self.goals, first)) > last:
            return False
        self.windows = with_item(self.windows, (first, last, own))
        return True

    def settled_by(self, heard: Moment, is_goal: bool) -> list[int]:
        """The steps that get this same verdict, on hearing it of a moment."""
        goals, windows = self.goals, self.windows
        if self._goal(place := rank(goals, heard)) != heard:
            return []
        del goals[place]
        if is_goal:
            start = end = rank(windows, (heard, _NEVER))
            while start and windows[start - 1][1] >= heard:
                start -= 1
        else:  # the windows that lie wholly between two unheard steps have nothing to hope for
            start = end = rank(windows, (goals[place - 1], _NEVER)) if place else 0
            while end < len(windows) and windows[end][1] < self._goal(place):
                end += 1
        settled = [own for _, _, own in windows[start:end]]
        del windows[start:end]
        return settled

    def _goal(self, place: int) -> Moment:
        return self.goals[place] if place < len(self.goals) else _NEVER


class Once(Stream):
    """Whether a goal is true somewhere in a past window. The first input is the positions."""

    def __init__(self, window: TickWindow) -> None:
        self.window, self.closed = window, ClosedWindows()
        self.unheard: dict[int, float] = {}
        self.early: list[
            float
        ] = []  # a heap of the positions of goals that no window has reached yet
        self.found = -inf  # the latest that one has

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        unheard, early, closed, news = self.unheard, self.early, self.closed, []
        if is_new := not is_over and now <= self.last:
            position = unheard[now] = inputs[0][0][1]
        for step, is_goal in inputs[1]:
            if step in unheard:
                heard_at = unheard.pop(step)
                if step <= closed.latest:
                    news += [(t, is_goal) for t in closed.settled_by((heard_at, step), is_goal)]
                if is_goal:
                    heappush(early, heard_at)
        if is_new:
            low, high = position - self.window.high, position - self.window.low
            while early and early[0] <= high:
                self.found = max(self.found, heappop(early))
            if self.found >= low:
                news.append((now, True))
            elif not closed.waits(now, unheard, (low, 0), (high, now)):
                news.append((now, False))
        return news


@dataclass(eq=False, slots=True)
class _Cell:
    """The steps from `step` to `reach`, which share a value. All but `step` only pass it on.

    It names its neighbours by their steps, as pickle would recurse along a chain of references.
    """

    step: int
    reach: int
    event: Any = OPEN
    other: Any = OPEN
    beyond: Any = OPEN  # the value of `source`, once it is settled
    source: int = -1
    dependent: int = -1


class Recurrence(Stream):
    """A value that comes from its own step, or else from the next one (or the previous one).

    The inputs are an event and one other. `edge` is the value beyond the trace.
    """

    def __init__(self, edge: Any, is_past: bool, span: int = ENDLESS) -> None:
        self.edge, self.is_past = edge, is_past
        self.ahead = 0 if is_past else span
        self.waiting: set[int] = set()
        self.coming = _Cell(0, 0, beyond=edge if is_past else OPEN)
        self.cells = {0: self.coming}

    @abstractmethod
    def value(self, cell: _Cell) -> Any:
        """Its value, or OPEN."""

    @abstractmethod
    def passes_on(self, cell: _Cell) -> bool:
        """Whether its value is sure to be that of its source."""

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        if now > self.last and not self.waiting:
            return []
        if not is_over and now <= self.last + self.ahead:
            self._add(now)
        news: list[tuple[int, Any]] = []
        for field, source in zip(("event", "other"), inputs, strict=False):
            for t, value in source:
                if (cell := self.cells.get(t)) and cell is not self.coming:
                    setattr(cell, field, value)
                    self._review(cell, news)
        if is_over and not self.is_past:
            self._settle(self.coming, self.edge, news)
        return news

    def _add(self, now: int) -> None:
        cell = self.coming
        self.coming = self.cells[now + 1] = _Cell(now + 1, now + 1)
        source, dependent = (cell, self.coming) if self.is_past else (self.coming, cell)
        dependent.source, source.dependent = source.step, dependent.step
        if now <= self.last:
            self.waiting.add(now)

    def _review(self, cell: _Cell, news: list[tuple[int, Any]]) -> None:
        if (value := self.value(cell)) is not OPEN:
            self._settle(cell, value, news)
        elif self.passes_on(cell) and (source := self.cells.get(cell.source)):
            del self.cells[cell.step]
            source.reach, source.dependent = cell.reach, cell.dependent
            if dependent := self.cells.get(cell.dependent):
                dependent.source = source.step

    def _settle(self, cell: _Cell | None, value: Any, news: list[tuple[int, Any]]) -> None:
        while cell and value is not OPEN:
            first, last = sorted((cell.step, cell.reach))
            news += self._told(range(first, min(last, self.last) + 1), value)
            del self.cells[cell.step]
            if cell := self.cells.get(cell.dependent):
                cell.beyond = value
                value = self.value(cell)

    def _told(self, steps: Iterable[int], value: Any) -> list[tuple[int, Any]]:
        settled = [t for t in steps if t in self.waiting]
        self.waiting.difference_update(settled)
        return [(t, value) for t in settled]


class UntilStream(Recurrence):
    """The inputs are the goal, what must hold, and perhaps whether the goal comes soon enough.

    Where it does not, the answer is of no more use, and is given as false.
    """

    def value(self, cell: _Cell) -> Any:
        if cell.event is True or (cell.other is True and cell.beyond is True):
            return True
        if cell.event is False and (cell.other is False or cell.beyond is False):
            return False
        return OPEN

    def passes_on(self, cell: _Cell) -> bool:
        return cell.event is False and cell.other is True

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        news = [*super().advance(now, is_over, *inputs)]
        for in_time in inputs[2:]:
            news += self._told((t for t, is_soon in in_time if not is_soon), False)
        return news


class AtEvent(Recurrence):
    """The second input, at the nearest step from this one on where the first is true."""

    def value(self, cell: _Cell) -> Any:
        return OPEN if cell.event is OPEN else cell.other if cell.event else cell.beyond

    def passes_on(self, cell: _Cell) -> bool:
        return cell.event is False
