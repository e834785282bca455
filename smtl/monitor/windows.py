"""Windows in steps and by the clock, in one form.

A step's position is its number. For a window by the clock it is the step's time with its number in
the low bits. "From this step on, for 90 seconds" is then a plain range of positions, though steps
may share a time, and one piece of code serves both kinds of window.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from smtl.syntax.bounds import TimeInterval, window_of
from smtl.syntax.nodes import Bounds
from smtl.traces.clock_units import SECOND

STEP_BITS = 44  # a million steps a second, for over three months
STEP_MASK = 2**STEP_BITS - 1
ENDLESS = 2**128  # beyond any position
_SLACK = 2 ** (STEP_BITS - 1)  # more than any two steps' numbers differ by


@dataclass(frozen=True)
class TickWindow:
    """The positions `low` to `high` away. `ticks` has the same ends in steps or in nanoseconds."""

    low: int = 0
    high: int = ENDLESS
    is_past: bool = False
    is_timed: bool = False

    @property
    def is_endless(self) -> bool:
        return self.high == ENDLESS

    @property
    def offsets(self) -> tuple[int, int]:
        """Its first and last position, from the step's own."""
        return (-self.high, -self.low) if self.is_past else (self.low, self.high)

    @property
    def ticks(self) -> tuple[int, int]:
        return self.tick(self.low + _SLACK * self.is_timed), self.tick(self.high)

    def tick(self, position: int) -> int:
        return position >> STEP_BITS if self.is_timed else position

    def approach(self) -> "TickWindow":
        """The steps on the way to this window, which must start later than now."""
        return replace(self, low=0, high=self.low - 1)

    def from_now(self) -> "TickWindow":
        return replace(self, low=0)

    def at_once(self) -> "TickWindow":
        """One as wide, which starts now."""
        high = ENDLESS if self.is_endless else max(0, self.high - self.low)
        return replace(self, low=0, high=high)

    def mirrored(self) -> "TickWindow":
        return replace(self, is_past=not self.is_past)


class Quota(TickWindow):
    """A window of steps that must hold a number of events."""


def window_for(bounds: Bounds | None, is_past: bool) -> tuple[TickWindow, Fraction | None]:
    """The window that bounds give, and their rate."""
    found = window_of(bounds)
    if is_timed := isinstance(found, TimeInterval):
        low = max(0, (math.ceil(found.low * SECOND) << STEP_BITS) - _SLACK)
        high = (math.floor((found.high or 0) * SECOND) << STEP_BITS) + _SLACK
    else:
        low, high = int(found.low), int(found.high or 0)
    high = ENDLESS if found.high is None else min(high, ENDLESS)
    return TickWindow(min(low, ENDLESS // 2), high, is_past, is_timed), found.rate
