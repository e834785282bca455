"""Windows in steps and by the clock, in one form.

A step's *position* is its number, or for a window by the clock its *tick*, in nanoseconds.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from smtl.syntax.bounds import TimeInterval, window_of
from smtl.syntax.nodes import Bounds
from smtl.traces.clock_units import SECOND

ENDLESS = 2**128  # beyond any position
FIRST_TICK = 3 * 2**51  # around here floats are the whole numbers, so a sum rounds itself
EXACT_TICKS = 2**50  # a float holds the first tick plus two numbers below this


@dataclass(frozen=True)
class TickWindow:
    """The positions `low` to `high` away."""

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
    def steps_ahead(self) -> int:
        """How many steps after its own it can hold."""
        return 0 if self.is_past else ENDLESS if self.is_timed else self.high

    @property
    def spans(self) -> tuple[float, float]:
        """Its ends, in the type that is quickest to compare with a difference of positions."""
        low, high = (
            float(x) if self.is_timed and x < EXACT_TICKS else x for x in (self.low, self.high)
        )
        return low, high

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
    unit = SECOND if (is_timed := isinstance(found, TimeInterval)) else 1
    low = min(math.ceil(found.low * unit), ENDLESS // 2)
    high = ENDLESS if found.high is None else min(math.floor(found.high * unit), ENDLESS)
    return TickWindow(low, high, is_past, is_timed), found.rate
