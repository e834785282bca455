"""Which column is the clock, and in what unit. The monitor reads this too, so it has no numpy."""

from collections.abc import Sequence

from smtl.syntax.errors import Error, abridged
from smtl.traces.names import CLOCK_NAMES, folded, words

SECOND = 10**9
# The longest trace, of about 146 years: any two times can then be added within 64 bits.
LONGEST = 2**62

_UNITS = {
    1: ("ns", "nanos", "nanoseconds"),
    10**3: ("us", "µs", "micros", "microseconds"),
    10**6: ("ms", "millis", "milliseconds"),
    SECOND: ("s", "sec", "secs", "seconds"),
    60 * SECOND: ("min", "mins", "minutes"),
    3600 * SECOND: ("h", "hours"),
    86400 * SECOND: ("days",),
}
NAME_IT = "load it with time = COLUMN, a column of seconds or of dates"


def find(names: Sequence[str], dates: Sequence[str], step: str | None) -> str:
    """The clock by convention: by its name, as the dates that order the rows, or as the only ones.

    `t` counts only after those, as it is often the number of the step.
    """
    for found in (
        [name for name in names if _is_named_as_clock(name)],
        [name for name in dates if name == step],
        dates,
        [name for name in names if name == "t"],
    ):
        if len(found) > 1:
            raise Error(f"which column is the clock: {abridged(found)}?", hint=NAME_IT)
        if found:
            return found[0]
    raise Error("these traces have no clock", hint=NAME_IT)


def named_unit(name: str) -> int | None:
    """The nanoseconds in the unit that ends a name such as `time_ms` or `Time (min)`."""
    last = "".join(words(name)[-1:])
    return next((unit for unit, spellings in _UNITS.items() if last in spellings), None)


def spelled_unit(unit: int) -> str:
    """The word for a unit of that many nanoseconds, in the plural."""
    return _UNITS[unit][-1]


def _is_named_as_clock(name: str) -> bool:
    stem = "".join(words(name)[:-1]) if named_unit(name) else ""
    return folded(name) in CLOCK_NAMES or stem in (*CLOCK_NAMES, "t")


def unit_of(name: str, first: float) -> int:
    """Seconds, unless the name says otherwise or they would lie past the year 5000.

    Such numbers are Unix times in milli-, micro- or nanoseconds.
    """
    by_size = 1 if first >= 1e17 else 10**3 if first >= 1e14 else 10**6 if first >= 1e11 else SECOND
    return named_unit(name) or by_size
