"""The streams of operators with a rate k/m, in whole numbers: a hit gains m - k, a miss loses k."""

from collections import OrderedDict, deque
from fractions import Fraction
from heapq import heappop, heappush

from smtl.monitor.streams.ordered import Ordered, rank, with_item
from smtl.monitor.streams.simple import News, Stream
from smtl.monitor.windows import ENDLESS


class _Alarms:
    """Steps, each with a level."""

    def __init__(self) -> None:
        self.levels: dict[int, int] = {}
        self.heap: list[tuple[int, int]] = []  # also has levels that are no longer set

    def set(self, step: int, level: int) -> None:
        self.levels[step] = level
        heappush(self.heap, (level, step))
        if len(self.heap) > 2 * len(self.levels):
            self.heap = sorted(zip(self.levels.values(), self.levels, strict=True))

    def clear(self, step: int) -> None:
        self.levels.pop(step, None)

    def reached_by(self, level: int) -> list[int]:
        """Removes and returns the steps whose level is at most this."""
        steps = []
        while self.heap and self.heap[0][0] <= level:
            reached, step = heappop(self.heap)
            if self.levels.get(step) == reached:
                del self.levels[step]
                steps.append(step)
        return steps


class _Tally:
    """Where one input is true, and where it is unheard. Old and late steps are only counted."""

    def __init__(self, weight: int) -> None:
        self.weight = weight
        self.unheard: Ordered = []
        self.true: Ordered = []
        self.before = self.after = 0

    def forget(self, first_kept: int) -> None:
        if old := rank(self.true, first_kept):
            self.before += old
            del self.true[:old]

    def extremes(self, first: int, last: int, to_come: int) -> list[int]:
        """The least and the most that the steps `first` to `last` can add to a score."""
        sure = rank(self.true, last + 1) - rank(self.true, first) + self.after
        sure += self.before if first <= 0 else 0
        unheard = rank(self.unheard, last + 1) - rank(self.unheard, first)
        return sorted([sure * self.weight, (sure + unheard + to_come) * self.weight])


class Score(Stream):
    """Whether the weights of the true inputs, over `t + low` to `t + high`, come to `least`.

    A step that is open is looked at again only when enough has been heard that could settle it.
    """

    def __init__(self, weights: tuple[int, ...], low: int, high: int, least: int) -> None:
        self.tallies = list(map(_Tally, weights))
        self.low, self.high, self.least, self.ahead = low, high, least, max(0, high)
        self.waiting: OrderedDict[int, None] = OrderedDict()
        self.opened = 0  # steps before this have been looked at
        self.good = self.bad = 0  # all that has been heard for, and against
        self.on_good, self.on_bad = _Alarms(), _Alarms()

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        if self.opened > self.last and not self.waiting:
            return []
        for source, tally in zip(inputs, self.tallies, strict=True):
            self._hear(source, tally, None if is_over else now)
        fresh = range(self.opened, min(self.last, now if is_over else now - max(0, self.low)) + 1)
        self.opened += len(fresh)
        if is_over:
            steps = [*self.waiting, *fresh]
            return [(t, self._extremes(t, 0)[0] >= self.least) for t in steps]
        self.waiting.update(dict.fromkeys(fresh))
        due = {*self.on_good.reached_by(self.good), *self.on_bad.reached_by(self.bad), *fresh}
        news = [(t, verdict) for t in due if (verdict := self._review(t, now)) is not None]
        oldest = next(iter(self.waiting), self.opened)
        for tally in self.tallies:
            tally.forget(oldest + (self.high + 1 if self.low == -ENDLESS else self.low))
        return news

    def _hear(self, source: News, tally: _Tally, now: int | None) -> None:
        if now is not None and now <= self.last + self.ahead:
            tally.unheard = with_item(tally.unheard, now)
        for step, value in source:
            if step > self.last + self.ahead:
                continue
            del tally.unheard[rank(tally.unheard, step)]
            if value is (tally.weight >= 0):
                self.good += abs(tally.weight)
            else:
                self.bad += abs(tally.weight)
            if value and self.high == ENDLESS and step >= self.last + self.low:
                tally.after += 1  # it is in every window
            elif value:
                tally.true = with_item(tally.true, step)

    def _extremes(self, t: int, to_come: int) -> list[int]:
        parts = [tally.extremes(t + self.low, t + self.high, to_come) for tally in self.tallies]
        return [sum(side) for side in zip(*parts, strict=True)]

    def _review(self, t: int, now: int) -> bool | None:
        worst, best = self._extremes(t, max(0, t + self.high - now))
        if worst < self.least <= best:
            self.on_good.set(t, self.good + self.least - worst)
            self.on_bad.set(t, self.bad + best - self.least + 1)
            return None
        self.on_good.clear(t)
        self.on_bad.clear(t)
        del self.waiting[t]
        return worst >= self.least


def final_scores(scores: dict[int, int], last: int, low: int, least: int) -> News:
    """For each step `t` up to `last`, whether the scores from `t + low` on come to `least`."""
    rest, news = sum(score for step, score in scores.items() if step >= low), []
    for t in range(last + 1):
        news.append((t, rest >= least))
        rest -= scores.get(t + low, 0)
    return news


class RatedUntil(Stream):
    """True at t if, at a goal in the window, the running score is no lower than it was at t.

    To keep that score it reads the steps of its inputs, what must hold and the goal, in order.
    """

    def __init__(self, low: int, high: int, rate: Fraction) -> None:
        self.low, self.high, self.ahead = low, high, high
        self.gain, self.loss = rate.denominator - rate.numerator, rate.numerator
        self.holds: dict[int, bool] = {}
        self.goals: dict[int, bool] = {}
        self.cursor = self.score = 0
        self.early: deque[tuple[int, int]] = deque()  # steps and scores, not in a window yet
        self.in_window = _Alarms()  # by the score at t
        self.waiting = _Alarms()  # by how much can be lost before the rate is out of reach
        self.is_at_goal = True  # and not at what must hold, within the step at the cursor

    def advance(self, now: int, is_over: bool, *inputs: News) -> News:
        if self.cursor > self.last and not self.waiting.levels:
            return []
        for heard, source in zip((self.holds, self.goals), inputs, strict=True):
            heard.update(item for item in source if item[0] <= self.last + self.ahead)
        news: list[tuple[int, bool]] = []
        while self.cursor in (self.goals if self.is_at_goal else self.holds):
            news += self._goal() if self.is_at_goal else self._hold()
            self.is_at_goal = not self.is_at_goal
        return news + [(t, False) for t in self.waiting.levels] if is_over else news

    def _goal(self) -> list[tuple[int, bool]]:
        if (u := self.cursor) <= self.last:
            self.early.append((u, self.score))
            self.waiting.set(u, self.gain * (u + self.high) - self.score)
        if self.early and self.early[0][0] + self.low <= u:
            t, score = self.early.popleft()
            if t in self.waiting.levels:
                self.in_window.set(t, score)
        reached = self.in_window.reached_by(self.score) if self.goals.pop(u) else []
        news = self._told(reached, True)
        expired = u - self.high
        return news + self._told([expired] if expired in self.waiting.levels else [], False)

    def _hold(self) -> News:
        self.score += self.gain if self.holds.pop(self.cursor) else -self.loss
        self.cursor += 1
        return self._told(self.waiting.reached_by(self.gain * self.cursor - self.score - 1), False)

    def _told(self, steps: list[int], verdict: bool) -> list[tuple[int, bool]]:
        for t in steps:
            self.waiting.clear(t)
            self.in_window.clear(t)
        return [(t, verdict) for t in steps]
