"""The streams of operators without a rate. Each step is handled once, whatever the window."""

from abc import abstractmethod
from bisect import bisect_left, bisect_right, insort
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from smtl.monitor.streams.simple import OPEN, News, Stream, take
from smtl.monitor.windows import ENDLESS, TickWindow

_FIRST, _SECOND = itemgetter(0), itemgetter(1)


class ClosedWindows:
    """Steps whose window has closed with no goal found, but with some of its steps unheard.

    Windows come in order: none starts or ends before an earlier one does.
    """

    def __init__(self) -> None:
        self.goals: list[tuple[int, float]] = []  # the unheard steps, and their positions
        self.latest = -1  # up to this one
        self.windows: list[tuple[int, int, int]] = []  # the first and last step, and whose it is

    def waits(
        self,
        own: int,
        unheard: dict[int, float],
        first: int,
        last: int,
        low: float,
        high: float = ENDLESS,
    ) -> bool:
        """Whether a step has to, for the steps `first` to `last` with positions `low` to `high`."""
        if not unheard:
            return False
        goals = self.goals
        for step in range(max(first, self.latest + 1), last + 1):
            if step in unheard:
                goals.append((step, unheard[step]))
        self.latest = last
        start = bisect_left(goals, low, bisect_left(goals, (first,)), key=_SECOND)
        if start >= (end := bisect_right(goals, high, key=_SECOND)):
            return False
        self.windows.append((goals[start][0], goals[end][0] - 1 if end < len(goals) else last, own))
        return True

    def settled_by(self, step: int, is_goal: bool) -> list[int]:
        """The steps that get this same verdict, on hearing it of a step."""
        goals, windows = self.goals, self.windows
        place = bisect_left(goals, (step,))
        if place == len(goals) or goals[place][0] != step:
            return []
        del goals[place]
        if is_goal:
            start, end = bisect_left(windows, step, key=_SECOND), bisect_left(windows, (step + 1,))
        else:  # the windows that lie wholly between two unheard steps have nothing to hope for
            start = bisect_left(windows, (goals[place - 1][0] + 1,)) if place else 0
            beyond = goals[place][0] if place < len(goals) else ENDLESS
            end = bisect_left(windows, beyond, key=_SECOND)
        settled = [own for _, _, own in windows[start:end]]
        del windows[start:end]
        return settled


class Once(Stream):
    """Whether a goal is true somewhere in a past window. The first input is the positions."""

    def __init__(self, window: TickWindow) -> None:
        self.window, self.closed = window, ClosedWindows()
        self.unheard: dict[int, float] = {}
        self.found: list[
            float
        ] = []  # the positions of goals, but for those that are of no more use

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        unheard, found, news = self.unheard, self.found, []
        if is_new := not is_over and now <= self.last:
            position = unheard[now] = inputs[0][0][1]
        for step, is_goal in inputs[1]:
            if step in unheard:
                if self.closed.goals:
                    news += [(t, is_goal) for t in self.closed.settled_by(step, is_goal)]
                heard_at = unheard.pop(step)
                if is_goal:
                    insort(found, heard_at)
        if is_new:
            low, high = position - self.window.high, position - self.window.low
            del found[: max(0, bisect_right(found, high) - 1)]
            if found and low <= found[0] <= high:
                news.append((now, True))
            elif not self.closed.waits(now, unheard, 0, now, low, high):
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
        self.waiting: list[int] = []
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
            self.waiting.append(now)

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
            news += [(t, value) for t in take(self.waiting, *sorted((cell.step, cell.reach)))]
            del self.cells[cell.step]
            if cell := self.cells.get(cell.dependent):
                cell.beyond = value
                value = self.value(cell)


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
            news += [(t, False) for t, soon in in_time if not soon and take(self.waiting, t, t)]
        return news


class AtEvent(Recurrence):
    """The second input, at the nearest step from this one on where the first is true."""

    def value(self, cell: _Cell) -> Any:
        return OPEN if cell.event is OPEN else cell.other if cell.event else cell.beyond

    def passes_on(self, cell: _Cell) -> bool:
        return cell.event is False
