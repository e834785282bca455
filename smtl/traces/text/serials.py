"""Dates that a spreadsheet has written as it counts them: in days since the end of 1899."""

import re
from collections.abc import Callable

import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces.names import words
from smtl.traces.normalisation import SAMPLE

SERIAL, NONE = "serial", "none"  # values of the option `dates`

_UNIX_EPOCH = 25569
_LIKELY = (29221, 58440)  # the years 1980 to 2059
_DAY = 86400
_DATE = re.compile(r"date|datetime|datum|.*\bdate\b.*")
_TIME = re.compile(r"(.* )?(time|timestamp|at|start|end|created|updated|completed|when)")


def as_dates(numbers: pl.Series, said: str | None, place: Callable[[int], str]) -> pl.Series:
    """The column as timestamps if it is shown to hold serials, and else as it is.

    All its values must lie in recent decades. Then either its name says date, or its fractions are
    times of day. Under a name such as `time`, other such numbers could as well be seconds.
    """
    name = " ".join(words(numbers.name))
    is_named = _DATE.fullmatch(name) or _TIME.fullmatch(name)
    limits = (1, 2958466) if said == SERIAL and is_named else _LIKELY
    for part in (numbers.head(SAMPLE), numbers):
        if said == NONE or not part.is_between(*limits).all():
            return numbers
    if not numbers.count():
        return numbers
    days = numbers.cast(pl.Float64)
    is_shown = _DATE.fullmatch(name) or _times_of_day(days) >= (1 if is_named else 3)
    if not is_shown and not is_named:
        return numbers
    if not is_shown and said != SERIAL:
        row = numbers.is_not_null().arg_true()[0]
        raise Error(
            f"{numbers.name} is {numbers[row]} in {place(row)}: is that a spreadsheet's date?",
            hint=f'if so, say dates = "{SERIAL}"; dates = "{NONE}" keeps it a number',
        )
    if said != SERIAL:
        notice(f'{numbers.name} is read as a spreadsheet\'s dates; dates = "{NONE}" keeps numbers')
    return ((days - _UNIX_EPOCH) * _DAY * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms"))


def _times_of_day(days: pl.Series) -> int:
    """If every fraction is a whole second, how many are so by more than being short decimals."""
    seconds = days * _DAY
    if not ((seconds - seconds.round()).abs() < 1e-3).all():
        return 0
    return days.filter((days - days.round(4)).abs() > 1e-8).n_unique()
