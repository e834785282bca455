"""The time of each step, as whole nanoseconds, so that bounds such as 0.3 s are exact."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Column, Indices, Kind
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
_SMALLEST = -29  # the binary exponent of a nanosecond
_NAME_IT = "load it with time = COLUMN, a column of seconds or of dates"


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
            raise Error(f"which column is the clock: {abridged(found)}?", hint=_NAME_IT)
        if found:
            return found[0]
    raise Error("these traces have no clock", hint=_NAME_IT)


def elapsed(name: str, column: Column, offsets: Indices, place: Callable[[int], str]) -> Indices:
    """For each step, the nanoseconds since its trace began. `place` names a step in messages."""
    if column.kind is not Kind.NUMBER:
        raise Error(f"the clock {name} holds neither numbers nor dates", hint=_NAME_IT)
    known = np.isfinite(column.values) & column.known_steps()
    if not known.all():
        raise Error(f"the clock {name} has no value at {place(int(known.argmin()))}", hint=_NAME_IT)
    if not len(known):
        return np.zeros(0, np.int64)
    if column.dates is None:
        values, unit = column.values, _unit(name, column.values)
    else:
        tick, _ = np.datetime_data(column.dates.dtype)
        values, unit = column.dates.view(np.int64), _named_unit(tick) or 1
    falls = values[1:] < values[:-1]
    falls[offsets[1:-1] - 1] = False
    if falls.any():
        raise Error(
            f"the clock {name} runs backwards at {place(int(falls.argmax()) + 1)}",
            hint=f'load it with step = "{name}" to order the rows by it, or name another with time',
        )
    firsts = offsets[:-1]
    spans = values[offsets[1:] - 1].astype(np.float64) - values[firsts]
    if spans.max() * unit >= LONGEST:
        last = int(offsets[spans.argmax() + 1]) - 1
        raise Error(f"the clock {name} has run for over 146 years at {place(last)}", hint=_NAME_IT)
    lengths = np.diff(offsets)
    if values.dtype.kind != "f":
        whole = values.astype(np.int64, copy=False)
        return (whole - np.repeat(whole[firsts], lengths)) * unit
    floors = np.floor(values).astype(np.float64, copy=False)
    times = _fractions(values, floors, unit)
    floors -= np.repeat(floors[firsts], lengths)
    times += floors.astype(np.int64) * unit
    times -= np.repeat(times[firsts], lengths)
    return times


def _named_unit(name: str) -> int | None:
    """The nanoseconds in the unit that ends a name such as `time_ms` or `Time (min)`."""
    last = "".join(words(name)[-1:])
    return next((unit for unit, spellings in _UNITS.items() if last in spellings), None)


def _is_named_as_clock(name: str) -> bool:
    stem = "".join(words(name)[:-1]) if _named_unit(name) else ""
    return folded(name) in CLOCK_NAMES or stem in (*CLOCK_NAMES, "t")


def _unit(name: str, values: NDArray[Any]) -> int:
    """Seconds, unless the name says otherwise or they would lie past the year 5000.

    Such numbers are Unix times in milli-, micro- or nanoseconds.
    """
    size = float(values[0])
    by_size = 1 if size >= 1e17 else 10**3 if size >= 1e14 else 10**6 if size >= 1e11 else SECOND
    return _named_unit(name) or by_size


def _fractions(values: NDArray[Any], floors: NDArray[np.float64], unit: int) -> Indices:
    """The nanoseconds after the point, rounded to the decimals that a float of that size holds."""
    limits = np.finfo(values.dtype)
    spacings = np.arange(_SMALLEST, limits.maxexp + 1) - limits.nmant - 1  # 2 to these powers
    scales = 10.0 ** np.clip(np.floor(-spacings * np.log10(2)), 0, 15)
    scale = scales.take(np.frexp(values)[1] - _SMALLEST, mode="clip")
    parts = values - floors
    parts *= scale
    np.rint(parts, out=parts)
    parts /= scale
    parts *= unit
    return np.rint(parts, out=parts).astype(np.int64)
