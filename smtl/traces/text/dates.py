"""Timestamps in their usual spellings. One without a zone is taken as UTC."""

import re
from typing import Literal

import polars as pl

from smtl.traces.normalisation import SAMPLE
from smtl.traces.text.numerals import tidied

DAY_FIRST, MONTH_FIRST = "day first", "month first"
_Unit = Literal["us", "ns"]

# The shape of a date, and the formats that it may have, by the order that they assume.
_DATES: dict[str, dict[str | None, str]] = {
    r"\d{4}-\d\d?-\d\d?": {None: "%Y-%m-%d"},
    r"\d{4}/\d\d?/\d\d?": {None: "%Y/%m/%d"},
    r"\d{4}\.\d\d\.\d\d": {None: "%Y.%m.%d"},
    r"\d\d?\.\d\d?\.\d{4}": {None: "%d.%m.%Y"},
    r"\d\d?/\d\d?/\d{4}": {DAY_FIRST: "%d/%m/%Y", MONTH_FIRST: "%m/%d/%Y"},
    r"\d\d?/\d\d?/\d\d": {DAY_FIRST: "%d/%m/%y", MONTH_FIRST: "%m/%d/%y"},
    r"\d\d?-\d\d?-\d{4}": {DAY_FIRST: "%d-%m-%Y", MONTH_FIRST: "%m-%d-%Y"},
    r"\d\d? [A-Za-z]{3,9} \d{4}": {None: "%d %B %Y"},
    r"\d\d?-[A-Za-z]{3}-\d{4}": {None: "%d-%b-%Y"},
    r"\d\d?-[A-Za-z]{3}-\d\d": {None: "%d-%b-%y"},
    r"[A-Za-z]{3,9} \d\d?, \d{4}": {None: "%B %d, %Y"},
}
_TIMES = (
    *(f"{gap}%H:%M:%S%.f{zone}" for zone in ("", "%#z") for gap in " T"),
    *(f"{gap}%H:%M{zone}" for zone in ("", "%#z") for gap in " T"),
    *("", " %I:%M:%S%.f %p", " %I:%M %p", " %H:%M:%S%.f UTC", " %H:%M:%S,%3f", ":%H:%M:%S%.f"),
)
_FRACTIONS = {0: "", 4: ".%3f", 7: ".%6f", 10: ".%9f"}  # by their length
_ENDING = re.compile(r"(\.\d+)?(Z|\+00:00)?$")
_ANY = f"^(?:{'|'.join(_DATES)})(?:$|[ T:])"


def look_alike(text: pl.Series) -> pl.Series:
    """Which cells start as a date does."""
    return text.str.contains(_ANY)


def readings(text: pl.Series) -> dict[str | None, pl.Series]:
    """The column as timestamps, in each order of day and month under which all of it is."""
    sample = tidied(text.drop_nulls().head(SAMPLE)).drop_nulls()
    if sample.is_empty() or not look_alike(sample).all():
        return {}
    found: dict[str | None, pl.Series] = {}
    for order in (DAY_FIRST, MONTH_FIRST):
        dates = {shape: by.get(order) or by[None] for shape, by in _DATES.items()}
        if (times := _parsed(text, dates)) is not None:
            found[order] = times
        if not text.str.contains(r"^\s*\d\d?[/-]\d").any():
            return {None: times} if times is not None else {}
    return found


def clock_times(text: pl.Series) -> pl.Series | None:
    """Cells such as `9:05:30.5`, with no date, as seconds."""
    for part in (text.head(SAMPLE), text):
        if not part.str.contains(r"^[0-9]{1,4}:[0-5][0-9]:[0-5][0-9](?:\.[0-9]+)?$").all():
            return None
    hours, minutes, seconds = (text.str.split(":").list.get(i).cast(pl.Float64) for i in range(3))
    return 3600 * hours + 60 * minutes + seconds


def _parsed(text: pl.Series, dates: dict[str, str]) -> pl.Series | None:
    """Each round reads the cells that are spelled like the first of those left."""
    unit = _unit(text)
    times = pl.repeat(None, len(text), dtype=pl.Datetime(unit), eager=True).alias(text.name)
    rows = text.is_not_null().arg_true()
    left, is_tidy = text.gather(rows), False
    while len(left):
        if (spelling := _spelling(left.head(1), dates)) is not None:
            shape, form = spelling
            read = _as_times(left, form, unit)
            done = read.is_not_null() & left.str.contains(f"^{shape}(?:$|[ T:])")
            times.scatter(rows.filter(done), read.filter(done))
        elif is_tidy:
            return None
        else:
            left, is_tidy = tidied(left), True
            done = left.is_null()
        rows, left = rows.filter(~done), left.filter(~done)
    return times


def _spelling(cell: pl.Series, dates: dict[str, str]) -> tuple[str, str] | None:
    for shape, date in dates.items():
        if cell.str.contains(f"^{shape}(?:$|[ T:])")[0]:
            for time in _TIMES:
                if _as_times(cell, date + time).count():
                    narrow = date + _narrowed(time, cell[0])
                    return shape, narrow if _as_times(cell, narrow).count() else date + time
    return None


def _narrowed(time: str, cell: str) -> str:
    """With this cell's own decimals and UTC, as polars is far quicker at a fixed width."""
    fraction, zone = _ENDING.findall(cell)[0]
    return time.replace("%.f", _FRACTIONS.get(len(fraction), "%.f")).replace("%#z", zone or "%#z")


def _unit(text: pl.Series) -> _Unit:
    """Nanoseconds only where they are written, as they reach no further than 1678 and 2261."""
    is_fine = text.str.contains(r":\d\d\.\d{6}0*[1-9]").any()
    return "ns" if is_fine and text.str.contains(r"\b(?:1[7-9]|2[01])\d\d\b|^\D*$").all() else "us"


def _as_times(text: pl.Series, form: str, unit: _Unit = "us") -> pl.Series:
    times = text.str.to_datetime(form, time_unit=unit, strict=False, cache=False)
    return times.dt.replace_time_zone(None)
