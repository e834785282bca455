"""The streams of operators without a rate. Each step is handled once, whatever the window."""

from bisect import bisect_left, bisect_right, insort
from collections import deque
from dataclasses import dataclass
from typing import Any

from smtl.monitor.streams.simple import OPEN, News, Stream, take
from smtl.monitor.windows import ENDLESS


class Somewhere(Stream):
    """Whether the input is true at a step from `t + low` to `t + high`.

    Where positions are sparse, a new step may pass the end of windows that do not hold it.
    """

    def __init__(self, low: int, high: int, is_sparse: bool) -> None:
        self.low, self.high, self.is_sparse = low, high, is_sparse
        self.ahead = max(0, high)
        self.waiting: list[int] = []  # own steps; nothing is found in their windows so far
        self.unheard: list[int] = []  # the input's steps
        self.found: list[int] = []  # those that a window into the past has yet to reach

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        low, high, waiting, unheard = self.low, self.high, self.waiting, self.unheard
        if now > self.last and not waiting:
            return []
        if is_new := not is_over and now <= self.last:
            waiting.append(now)
        if not is_over and now <= self.last + self.ahead:
            unheard.append(now)
        hits: list[int] = []
        cleared = [now + high] if is_new and low < 0 else [now] if self.is_sparse else []
        for step, value in inputs[0]:
            if unheard and unheard[-1] == step:  # as it mostly is
                unheard.pop()
            elif not take(unheard, step, step):
                continue
            if not value:
                cleared.append(step)
                continue
            hits += take(waiting, step - high, step - low)
            if low < 0 and now < self.last:
                insort(self.found, step)
        if is_new and low < 0 and (reached := bisect_right(self.found, now + high)):
            del self.found[: reached - 1]
            if self.found[0] >= now + low:
                hits += take(waiting, now, now)
        misses = take(waiting, 0, now) if is_over else []
        for step in cleared if waiting and waiting[0] + high <= now else ():
            # The windows that lie wholly between two unheard steps have nothing more to hope for.
            place = bisect_left(unheard, step)
            first = unheard[place - 1] + 1 - low if place else 0
            last = (unheard[place] if place < len(unheard) else now + 1) - 1 - high
            misses += take(waiting, first, last)
        news = []
        for t in hits:
            news.append((t, True))
        for t in misses:
            news.append((t, False))
        return news


class Entering(Stream):
    """The input at the nearest step that is `low` or more away. False if there is none."""

    def __init__(self, low: int, is_past: bool) -> None:
        self.low, self.is_past = low, is_past
        self.ahead = 0 if is_past else low
        self.recent: deque[int] = deque()
        self.values: dict[int, bool] = {}  # of the recent steps, when looking back
        self.asking: dict[int, list[int]] = {}  # own steps, by the step whose value they take

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        recent, news = self.recent, []
        if is_over:
            news = [] if self.is_past else [(t, False) for t in recent]
        elif now <= self.last:
            recent.append(now)
            news = self._look_back(now) if self.is_past else []
        while not (is_over or self.is_past) and recent and recent[0] + self.low <= now:
            self.asking.setdefault(now, []).append(recent.popleft())
        for step, value in inputs[0]:
            news += [(t, value) for t in self.asking.pop(step, ())]
            if self.is_past and recent[0] <= step <= self.last:
                self.values[step] = value
        return news

    def _look_back(self, now: int) -> list[tuple[int, bool]]:
        recent = self.recent
        while len(recent) > 1 and recent[1] + self.low <= now:
            self.values.pop(recent.popleft(), None)
        if recent[0] + self.low > now:
            return [(now, False)]
        if recent[0] in self.values:
            return [(now, self.values[recent[0]])]
        self.asking.setdefault(recent[0], []).append(now)
        return []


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

    def value(self, cell: _Cell) -> Any:
        raise NotImplementedError

    def passes_on(self, cell: _Cell) -> bool:
        raise NotImplementedError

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
