"""Reads the time of each row as the loader does: in whole nanoseconds, so that 0.3 s is exact."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any

from smtl.monitor.arithmetic import Single
from smtl.monitor.windows import FIRST_TICK
from smtl.syntax.errors import Error, suggest
from smtl.traces.clock_units import LONGEST, find, unit_of

_NAME_IT = 'give the monitor time="COLUMN", a column of seconds or of dates'
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SINGLE_SPACING = 2**29  # how much coarser than a float64


@dataclass(frozen=True)
class Clock:
    """`unit` is the nanoseconds in one of the column's numbers, and `origin` the first row's."""

    name: str
    unit: int
    origin: int

    def tick(self, time: Any) -> int:
        """The nanoseconds since the first row, counted from FIRST_TICK."""
        if (found := nanoseconds_of_date(time)) is None:
            found = _nanoseconds(_number(time, self.name), self.unit)
        if found - self.origin >= LONGEST:
            raise Error(f"the clock {self.name} has run for over 146 years", hint=_NAME_IT)
        return FIRST_TICK + found - self.origin


def clock_of(row: Mapping[str, Any], name: str | None) -> Clock:
    """The clock that starts at this row. Without a name it is found as `load` finds it."""
    names = [key for key in row.keys() if isinstance(key, str)]  # noqa: SIM118 (a Series differs)
    if name is None:
        try:
            name = find(names, [key for key in names if _is_date(row[key])], None)
        except Error as error:
            message = error.message.replace("these traces have", "this row has")
            raise Error(message, hint=_NAME_IT) from None
    if name not in names:
        raise Error(f"this row has no clock {name}", hint=suggest(name, names, "columns"))
    if (origin := nanoseconds_of_date(row[name])) is not None:
        return Clock(name, 1, origin)
    unit = unit_of(name, first := _number(row[name], name))
    return Clock(name, unit, _nanoseconds(first, unit))


def nanoseconds_of_date(value: Any) -> int | None:
    """Since 1970, for a date of Python, pandas or NumPy, or one in ISO's form. Else None."""
    if isinstance(value, str):
        try:
            value = datetime.fromisoformat(value)
        except ValueError:
            return None
    if not _is_date(value) or value != value:
        return None
    if not isinstance(value, date):
        return int(value.astype("datetime64[ns]").astype("int64"))
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    since = value.replace(tzinfo=value.tzinfo or UTC) - _EPOCH
    return int(since // timedelta(microseconds=1) * 1000 + getattr(value, "nanosecond", 0))


def _is_date(value: Any) -> bool:
    return isinstance(value, date) or type(value).__name__ == "datetime64"


def _number(time: Any, name: str) -> float:
    if time is None or time != time or time in (math.inf, -math.inf):
        raise Error(f"the clock {name} has no value in this row")
    if hasattr(time, "item"):
        time = Single(time) if time.dtype == "float32" else time.item()
    if not isinstance(time, int | float):
        raise Error(f"the clock {name} holds neither numbers nor dates", hint=_NAME_IT)
    return time


def _nanoseconds(time: float, unit: int) -> int:
    """A float is rounded to the decimals that one of its size holds."""
    if isinstance(time, int):
        return time * unit
    whole, scale = math.floor(time), 10.0 ** decimals_of(time)
    return whole * unit + round(round((time - whole) * scale) / scale * unit)


def decimals_of(time: float) -> int:
    """How many decimal places a float of this size holds."""
    spacing = math.ulp(time) * (_SINGLE_SPACING if type(time) is Single else 1)
    return min(15, max(0, math.floor(-math.log10(spacing))))
