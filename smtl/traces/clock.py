"""The time of each step, as whole nanoseconds, so that bounds such as 0.3 s are exact."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax.errors import Error
from smtl.traces.clock_units import LONGEST, NAME_IT, named_unit, unit_of
from smtl.traces.columns import Column, Indices, Kind

_SMALLEST = -29  # the binary exponent of a nanosecond


def elapsed(name: str, column: Column, offsets: Indices, place: Callable[[int], str]) -> Indices:
    """For each step, the nanoseconds since its trace began. `place` names a step in messages."""
    if column.kind is not Kind.NUMBER:
        raise Error(f"the clock {name} holds neither numbers nor dates", hint=NAME_IT)
    known = np.isfinite(column.values) & column.known_steps()
    if not known.all():
        raise Error(f"the clock {name} has no value at {place(int(known.argmin()))}", hint=NAME_IT)
    if not len(known):
        return np.zeros(0, np.int64)
    if column.dates is None:
        values, unit = column.values, unit_of(name, float(column.values[0]))
    else:
        tick, _ = np.datetime_data(column.dates.dtype)
        values, unit = column.dates.view(np.int64), named_unit(tick) or 1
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
        raise Error(f"the clock {name} has run for over 146 years at {place(last)}", hint=NAME_IT)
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
