"""Slides a fold along the trace. These take the steps of their input in order."""

from collections import deque
from typing import Any

from smtl.monitor.streams.folds import Fold
from smtl.monitor.streams.simple import News, Stream
from smtl.monitor.windows import ENDLESS, FIRST_TICK, TickWindow


class _Slider:
    def __init__(self, fold: Fold, window: TickWindow) -> None:
        self.fold, self.window = fold, window
        self.pace = 0  # of the steps that are imagined past the edge

    def beyond(self, position: int, edge: int) -> int:
        """How long the steps 1, 2, … paces past the edge of the trace last within the window."""
        window, pace = self.window, self.pace or 1
        low, high, away = window.low, window.high, abs(int(edge) - int(position))
        if away > high:
            return 0
        first, last = max(1, -((away - low) // pace)), (high - away) // pace
        return max(0, last - first + 1) * pace


class Behind(_Slider):
    """A window in the past, whose value is known at each step as it comes."""

    def __init__(self, fold: Fold, window: TickWindow) -> None:
        super().__init__(fold, window)
        self.early: deque[tuple[int, Any]] = deque()  # not in the window yet
        self.inside: deque[int] = deque()  # the positions of the items that will be dropped

    def push(self, position: int, item: Any) -> Any:
        """The value at this step."""
        fold, early, inside = self.fold, self.early, self.inside
        low, high = self.window.low, self.window.high
        early.append((position, item))
        while early and early[0][0] + low <= position:
            entered, entering = early.popleft()
            fold.add(entering, stays := high == ENDLESS)
            if not stays:
                inside.append(entered)
        while inside and inside[0] + high < position:
            inside.popleft()
            fold.drop()
        if not fold.is_padded:
            return fold.value(0)
        self.pace = self.pace or item[-1]
        return fold.value(self.beyond(position, FIRST_TICK if self.window.is_timed else 0))


class Ahead(_Slider):
    """A window in the future, for which each step waits until it closes."""

    def __init__(self, fold: Fold, window: TickWindow) -> None:
        super().__init__(fold, window)
        self.waiting: deque[tuple[int, int]] = deque()  # steps, and their positions
        self.inside: deque[tuple[int, int]] = deque()  # the same, of the items that will be dropped
        self.latest = 0

    def push(self, step: int, position: int, item: Any, is_wanted: bool) -> list[tuple[int, Any]]:
        """The values of the windows that have closed. `is_wanted` is about this step's own."""
        window, waiting = self.window, self.waiting
        news = self._closed(position)
        if is_wanted:
            waiting.append((step, position))
        if waiting:
            stays = not is_wanted and window.is_endless and position >= waiting[-1][1] + window.low
            self.fold.add(item, stays)
            if not stays:
                self.inside.append((step, position))
        self.latest = position
        if self.fold.is_padded:
            self.pace = item[-1]
        # Steps may share a time, so only a later one shows that a window by the clock is over.
        return news if window.is_timed else news + self._closed(position + 1)

    def finish(self) -> list[tuple[int, Any]]:
        return self._closed(2 * ENDLESS, is_cut=self.fold.is_padded)

    def _closed(self, position: int, is_cut: bool = False) -> list[tuple[int, Any]]:
        fold, waiting, inside, news = self.fold, self.waiting, self.inside, []
        while waiting and waiting[0][1] + self.window.high < position:
            step, start = waiting.popleft()
            while inside and (inside[0][0] < step or inside[0][1] < start + self.window.low):
                inside.popleft()
                fold.drop()
            beyond = self.beyond(start, self.latest) if is_cut else 0
            news.append((step, fold.value(beyond)))
        return news


class Sliding(Stream):
    """The inputs are the steps' positions, and the items."""

    def __init__(self, slider: Behind | Ahead) -> None:
        self.slider, self.ahead = slider, slider.window.steps_ahead
        self.positions: deque[int] = deque()  # from the cursor on
        self.items: dict[int, Any] = {}
        self.cursor = 0

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        slider, items, needed = self.slider, self.items, self.last + self.ahead
        if self.cursor > self.last and (isinstance(slider, Behind) or not slider.waiting):
            return []
        if not is_over and now <= needed:
            self.positions.append(inputs[0][0][1])
        for t, item in inputs[1]:
            if t <= needed:
                items[t] = item
        news = []
        while (t := self.cursor) in items:
            self.cursor += 1
            if isinstance(slider, Behind):
                news.append((t, slider.push(self.positions.popleft(), items.pop(t))))
            else:
                news += slider.push(t, self.positions.popleft(), items.pop(t), t <= self.last)
        return news + slider.finish() if is_over and isinstance(slider, Ahead) else news
