"""Code that reads an ordinary row's time as its `Clock` would, in a few operations.

Python is much quicker with floats than with large integers, so ticks are floats while they are
small enough to be exact.
"""

import math
from typing import Any

from smtl.monitor.clock import Clock, decimals_of
from smtl.monitor.windows import EXACT_TICKS, FIRST_TICK
from smtl.traces.clock_units import LONGEST

_GRAINS = 2**36  # that are counted from one start, which leaves bits to round by

# Small times hold every nanosecond. Larger ones, such as Unix times, hold whole grains.
READ_TICK = f"""\
time = row[clock]
if time.__class__ is not float:
    tick = time * unit + zero if time.__class__ is int and time < last_whole else tick_of(time)
elif time < small: tick = time * scale + float_zero
elif start <= time and time < end:
    tick = (time - start) * grains + {FIRST_TICK}.0 - {FIRST_TICK}.0
    tick = (tick if is_early else int(tick)) * grain + offset
else: tick = tick_of(time)"""


def set_dial(namespace: dict[str, Any], clock: Clock, longest: int) -> None:
    """Gives READ_TICK its variables. `longest` is the most that a window will add to a tick."""
    exact = EXACT_TICKS if longest < EXACT_TICKS else 0

    def tick_of(time: Any) -> int:
        tick = clock.tick(time)
        if type(time) is float and time >= 2 and tick < LONGEST // 2:
            namespace.update(_stretch(clock, time, exact))
        return tick

    small = (exact + min(0, clock.origin)) / clock.unit if abs(clock.origin) < exact else -math.inf
    zero = FIRST_TICK - clock.origin
    namespace.update(small=small, scale=float(clock.unit), float_zero=float(zero), start=math.inf)
    namespace.update(unit=clock.unit, zero=zero, last_whole=(LONGEST + clock.origin) // clock.unit)
    namespace.update(clock=clock.name, tick_of=tick_of)


def _stretch(clock: Clock, time: float, exact: int) -> dict[str, Any]:
    """The times from about this one on that hold as many decimals."""
    grains, start = 10 ** decimals_of(time), math.floor(time / 2) * 2  # halves round to even
    grain, rest = divmod(clock.unit, grains)
    if rest:
        return {}
    end = min(start + _GRAINS / grains, start + LONGEST / 2 / clock.unit, 2 ** math.frexp(time)[1])
    offset = FIRST_TICK + start * clock.unit - clock.origin
    is_early = end * clock.unit - clock.origin < exact
    kind = float if is_early else int
    found = {"start": float(start), "end": float(end), "grains": float(grains)}
    return found | {"is_early": is_early, "grain": kind(grain), "offset": kind(offset)}
