"""An operator's window at every step, in steps or by the clock, and sweeps over those windows.

This is the engine's second way to evaluate: on plain arrays, for what does not fit packed bits.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, lru_cache
from math import ceil, floor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from smtl.engine.kernels import quantiles, sweeping
from smtl.engine.store import store_of
from smtl.syntax.bounds import is_endless, is_timed, rate_of, seconds_of, steps_of
from smtl.syntax.nodes import Bounds
from smtl.traces.clock_units import LONGEST, SECOND
from smtl.traces.columns import Indices, Mask
from smtl.traces.masks import latest_among
from smtl.traces.traces import Traces, offsets_of

Floats = NDArray[np.float64]
A = TypeVar("A", bound=NDArray[Any])


def timeline_of(traces: Traces, bounds: Bounds | None, is_past: bool) -> "Timeline":
    """The windows of checked bounds. In a template's instance they may be empty."""
    timed, (low, high) = is_timed(bounds), ends_of(bounds)
    rate = rate_of(bounds.rate) if bounds and bounds.rate is not None else None

    def make() -> Timeline:
        return Timeline(traces.offsets, traces.times if timed else None, is_past, low, high, rate)

    return store_of(traces).recall((timed, is_past, low, high, rate), make)


@lru_cache(1024)
def ends_of(bounds: Bounds | None) -> tuple[int, int | None]:
    """In steps, or in the clock's unit. An endless window's second is None."""
    if not bounds or bounds.low is None or bounds.high is None:
        return 0, None
    read = (lambda end: seconds_of(end) * SECOND) if is_timed(bounds) else steps_of
    high = None if is_endless(bounds.high) else min(floor(read(bounds.high)), LONGEST - 1)
    return min(ceil(read(bounds.low)), LONGEST), high


def runs(starts: Indices, lengths: Indices) -> Indices:
    """The rows of some runs, one after another."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Step t's window is the steps whose `clock` is `low` to `high` (None: endless) from its own.

    Arrays are taken and given in the table's order. Kernels only look ahead, so for the past the
    private ones are reversed.
    """

    offsets: Indices
    times: Indices | None  # None where the bounds count steps
    is_past: bool
    low: int
    high: int | None
    rate: Fraction | None

    def reaches(self, goal: Mask, broken: Mask | None = None) -> Mask:
        """Whether the window has a goal, with no broken step on the way to it."""
        out = np.empty(len(goal), bool)
        high = LONGEST - 1 if self.high is None else self.high
        faced, goal = self._facing(out), self._flags(goal)
        if broken is None and not self.low:
            sweeping.soon(faced, goal, self._facing(self.clock), self._offsets, high)
            return out
        broken = self._flags(np.broadcast_to(False, len(goal)) if broken is None else broken)
        goals = np.empty(len(goal) + 1, np.int64)
        sweeping.reach(faced, broken, goal, self._clock, self._offsets, self._firsts, high, goals)
        return out

    def delays(self, goal: Mask) -> Indices:
        """How long after each step the first goal comes from its window's start on, or `LONGEST`.

        A window of any length reaches a goal where this is at most its end.
        """
        backwards = np.append(True, self._facing(goal)[::-1])
        rows = (len(goal) - latest_among(backwards))[::-1].take(self._firsts)
        is_ahead = rows < np.repeat(self._offsets[1:], np.diff(self._offsets))
        delays = self._clock.take(rows, mode="clip") - self._clock
        return self._facing(np.where(is_ahead, delays, LONGEST))

    def held(self, hits: Mask) -> Indices:
        """How long the hits last in each window."""
        return self._facing(self._within(self._weighed(hits)))

    def needs(self, rate: Fraction) -> Indices:
        """The least that `held` must be to meet a rate, whatever its own."""
        totals, (k, m) = self._whole_totals, rate.as_integer_ratio()
        whole = totals // m  # as k times a total might overflow
        return self._facing(np.maximum(1, k * whole + (k * (totals - m * whole) + m - 1) // m))

    def meets_rate(self, hits: Mask, trials: Mask | None = None) -> Mask:
        """Whether the hits last for the rate of the time that the trials, or all steps, do."""
        out = np.empty(len(hits), bool)
        held, totals = self._weighed(hits), self._totals(trials)
        sweeping.share(self._facing(out), held, totals, *self.windows, *self._terms)
        return out

    def reaches_at_rate(self, hold: Mask, goal: Mask) -> Mask:
        """Whether the window has a goal, on the way to which `hold` meets the rate."""
        out, queue = np.empty(len(goal), bool), np.empty(len(goal), np.int64)
        sums, goal = (self._weighed(hold), self._spent), self._flags(goal)
        sweeping.rated_reach(self._facing(out), *sums, goal, *self.windows, *self._terms, queue)
        return out

    def total(self, x: Floats) -> Floats:
        return self._combined(x, adds=True)

    def greatest(self, x: Floats) -> Floats:
        """Minus infinity where the window is empty."""
        return self._combined(x, adds=False)

    def until(self, hold: Floats, goal: Floats) -> Floats:
        """The best, over the window, of the least of `goal` there and `hold` on the way.

        That is: unbroken up to the window, and from there up to a goal, with some goal inside it.
        """
        out = np.empty(len(goal))
        sweeping.until(*map(self._facing, (out, hold, goal)), self._offsets)
        if self.low:
            firsts = self.windows[0]
            out = self._facing(self._facing(out).take(firsts, mode="clip"))
            np.minimum(out, -self._slide(-hold, np.arange(len(out)), firsts, adds=False), out=out)
        if self.low or self.high is not None:
            np.minimum(out, self.greatest(goal), out=out)
        return out

    def level(self, x: Floats, trials: Mask | None = None) -> Floats:
        """The highest level that x keeps for the rate of the time: a sliding order statistic."""
        levels, ranks = np.unique(-self._facing(x), return_inverse=True)
        weights = self._facing(self.durations if trials is None else self.durations * trials)
        out, tree = np.empty(len(x), np.int64), np.zeros(len(levels) + 1, np.int64)
        totals = self._totals(trials)
        quantiles.select(out, ranks, weights, totals, *self.windows, *self._terms, tree)
        return self._facing(-np.append(levels, np.inf)[out])

    def until_level(self, hold: Floats, goal: Floats) -> Floats:
        """The highest level at which `reaches_at_rate` holds, by a bisection for all steps at once.

        A trace's levels are its values of both sides, and each round lowers the bar through them.
        """
        offsets, lengths = self._offsets, np.diff(self._offsets)
        values = np.stack([self._facing(hold), self._facing(goal)], axis=1).ravel()
        events = np.lexsort((-values, np.repeat(np.arange(len(lengths)), 2 * lengths)))
        lows, highs = (np.repeat(2 * edge, lengths) for edge in (offsets[:-1], offsets[1:]))
        highs -= 1
        arrays = self._facing(self.durations), self._spent, *self.windows, offsets
        met, tree = np.empty(len(goal), bool), np.empty((4 * lengths.max(), 3), np.int64)

        def attempt(levels: Indices) -> Mask:
            asked = np.argsort(levels)
            quantiles.try_levels(met, events, asked, levels, *arrays, *self._terms, tree)
            return met

        ever = attempt(highs).copy()
        while (lows < highs).any():
            middles = (lows + highs) // 2
            enough = attempt(middles)
            lows, highs = np.where(enough, lows, middles + 1), np.where(enough, middles, highs)
            np.minimum(lows, highs, out=lows)
        return self._facing(np.where(ever, values[events[highs]], -np.inf))

    def length_at(self, row: int) -> int:
        """What a rate is a share of at this row."""
        return int(self._facing(self._whole_totals)[row])

    @cached_property
    def clock(self) -> Indices:
        return np.arange(self.offsets[-1]) if self.times is None else self.times

    @cached_property
    def windows(self) -> tuple[Indices, Indices]:
        """Each window's first row and the row after its last, as the kernels face them."""
        firsts = self._firsts
        if self.high is None:
            return firsts, np.repeat(self._offsets[1:], np.diff(self._offsets))
        return firsts, firsts if self.high < self.low else self._edges(self.high + 1)

    @cached_property
    def durations(self) -> Indices:
        """A step lasts until the next, and the last as long as the one before it."""
        durations = self._gaps.copy()
        durations[self.offsets[1:] - 1] = self._pace(at_start=False)
        return durations

    @cached_property
    def _whole_totals(self) -> Indices:
        """How long each window lasts, as the kernels face them. One that has an end counts the
        steps that would come if the trace went on at its last pace."""
        totals = self._within(self._spent)
        if self.high is None:
            return totals
        ends = self._offsets[1:]
        counts = ends - np.searchsorted(self.windows[1], ends)
        rows = runs(ends - counts, counts)
        pace = np.repeat(self._facing(self._pace(at_start=self.is_past)), counts)
        left = np.repeat(self._clock[ends - 1], counts) - self._clock[rows]
        before = np.maximum(0, (self.low - left - 1) // pace)
        totals[rows] += np.maximum(0, (self.high - left) // pace - before) * pace
        return totals

    def _facing(self, array: A) -> A:
        return array[::-1] if self.is_past else array  # type: ignore[return-value]

    def _flags(self, mask: Mask) -> NDArray[Any]:
        return self._facing(mask).view(np.uint8)

    @cached_property
    def _firsts(self) -> Indices:
        return self._edges(self.low) if self.low else np.arange(len(self.clock))

    @cached_property
    def _offsets(self) -> Indices:
        return self.offsets[-1] - self.offsets[::-1] if self.is_past else self.offsets

    @cached_property
    def _clock(self) -> Indices:
        return LONGEST - 1 - self.clock[::-1] if self.is_past else self.clock

    @property
    def _terms(self) -> tuple[int, int]:
        assert self.rate
        return self.rate.numerator, self.rate.denominator

    def _edges(self, distance: int) -> Indices:
        out = np.empty(len(self.clock), np.int64)
        sweeping.edges(out, self._clock, self._offsets, distance)
        return out

    @cached_property
    def _gaps(self) -> Indices:
        gaps = np.empty(len(self.clock), np.int64)
        np.subtract(self.clock[1:], self.clock[:-1], out=gaps[:-1])
        gaps[self.offsets[1:] - 1] = 0
        return gaps

    def _pace(self, at_start: bool) -> Indices:
        """For each trace, its first or last gap that is not 0; or 1 if it has none."""
        firsts, lasts = self.offsets[:-1], self.offsets[1:] - 1
        pace = self._gaps[firsts if at_start else np.maximum(lasts - 1, firsts)]
        if not pace.all() and len(moving := np.flatnonzero(self._gaps)):
            places = np.searchsorted(moving, firsts if at_start else lasts) - (not at_start)
            rows = moving.take(places, mode="clip")
            pace = self._gaps[rows] * ((firsts <= rows) & (rows < lasts))
        return np.maximum(pace, 1)

    def _weighed(self, x: Mask) -> Indices:
        out = np.empty(len(x) + 1, np.int64)
        sweeping.weigh(out, self._flags(x), self._facing(self.durations))
        return out

    @cached_property
    def _spent(self) -> Indices:
        return self._weighed(np.broadcast_to(True, len(self.clock)))

    def _within(self, sums: Indices) -> Indices:
        firsts, ends = self.windows
        return sums.take(ends) - (sums.take(firsts) if self.low else sums[:-1])

    def _totals(self, trials: Mask | None) -> Indices:
        return self._whole_totals if trials is None else self._within(self._weighed(trials))

    def _combined(self, x: Floats, adds: bool) -> Floats:
        width = LONGEST - 1 if self.high is None else self.high - self.low
        if self.times is not None or width < 0:
            return self._slide(x, *self.windows, adds)
        out = np.empty(len(x))
        sweeping.slide_evenly(*map(self._facing, (out, x)), self._offsets, self.low, width, adds)
        return out

    def _slide(self, x: Floats, firsts: Indices, ends: Indices, adds: bool) -> Floats:
        out, (left, right) = np.empty(len(x)), np.empty((2, len(x) + 1))
        sweeping.slide(self._facing(out), self._facing(x), firsts, ends, adds, left, right)
        return out
