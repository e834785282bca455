"""Gives each column of text its type. Every row has a say, however far down."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices
from smtl.traces.names import action_columns
from smtl.traces.normalisation import MAX_MEMBERS, NO_VALUE, SAMPLE, TRUTHS, tidy_labels, truths
from smtl.traces.text import dates, numerals, printed, serials

_NOT_WORDS = {*NO_VALUE, *TRUTHS, "inf", "-inf", "infinity", "-infinity"}
_NO_LABEL = ("NA", "#N/A", "<NA>", "NaN", "nan")
_WITH_UNIT = r"^(?:\p{Sc} ?-?[0-9][0-9.,]*|-?[0-9][0-9.,]*(?: ?[\p{Sc}%°]| \p{L}{1,3}))$"
_THOUSANDS_OR_DECIMALS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


@dataclass(frozen=True)
class Spelling:
    """What the user has said of how values are written."""

    decimal: str | None = None
    dates: str | None = None
    missing: tuple[str, ...] = ()
    is_grid: bool = False  # whether the cells are those of a CSV or a sheet


def typed(
    frame: pl.DataFrame, names: Collection[str], spelling: Spelling, place: Callable[[int], str]
) -> pl.DataFrame:
    """`frame` with the text columns among `names` as what they spell."""
    texts = [
        _without(series, spelling.missing)
        for series in frame
        if series.name in names and series.dtype == pl.String
    ]
    evident = {text.name: _evident(text) for text in texts}
    others = [text for text in texts if evident[text.name] is None and not _is_words(text)]
    marks = {text.name: numerals.marks(text) for text in others}
    has_commas = any(marks[t.name] == [","] and t.str.contains(",").any() for t in others)
    if has_commas or spelling.decimal == ",":
        # Then `1.234` is no longer evident.
        floats = [t for t in texts if (c := evident[t.name]) is not None and c.dtype.is_float()]
        marks |= {text.name: numerals.marks(text) for text in floats}
    # Beside decimal points, `1,2` is more likely a pair than a number.
    mark = spelling.decimal or ("," if has_commas and ["."] not in marks.values() else ".")
    if mark == "," and not spelling.decimal:
        notice('numbers such as 1,5 are read with a decimal comma; text = "…" keeps a column as is')
    columns = []
    for text in texts:
        if (possible := marks.get(text.name, [])) == [","] and mark == ".":
            notice(f'{text.name} is read as labels; decimal = "," reads it as numbers')
            columns.append(tidy_labels(text))
        elif possible:
            if len(possible) > 1 and not spelling.decimal:
                _refuse_doubt(text, mark, place)
            columns.append(_numbers(text, mark if mark in possible else possible[0]))
        else:
            column = evident[text.name]
            columns.append(_others(text, spelling, place) if column is None else column)
    frame = frame.with_columns(columns)
    if not spelling.is_grid:
        return frame
    own = [series for series in frame if series.name in names]
    clocks = {t.name for t in others if t.drop_nulls().head(1).str.contains(":").any()}
    numbers = [s for s in own if s.dtype.is_numeric() and s.name not in clocks]
    has_na = cache(
        lambda: any(frame[t.name].dtype != pl.String and (t == "NA").any() for t in texts)
    )
    return frame.with_columns(
        *(_without_na(s, has_na) for s in own if s.dtype == pl.String),
        *(serials.as_dates(s, spelling.dates, place) for s in numbers),
    )


def _without_na(labels: pl.Series, is_used_elsewhere: Callable[[], bool]) -> pl.Series:
    """R, pandas and spreadsheets have words for a missing label. But `NA` is also a region."""
    if not (is_absent := labels.is_in(_NO_LABEL)).any():
        return labels
    if (is_na := labels == "NA").any():
        others = labels.filter(~is_absent).unique()
        is_code = (
            others.str.contains("^[A-Z]{2}$").any() or others.str.contains("^[A-Z]{2,5}$").all()
        )
        if len(others) and is_code and not (action_columns([labels.name]) or is_used_elsewhere()):
            notice(f'NA is a label in {labels.name}; missing = "NA" reads it as no value')
            is_absent &= ~is_na
        else:
            notice(f'NA is no value in {labels.name}; text = "{labels.name}" keeps it as a label')
    return labels.set(is_absent.fill_null(False), None)


def ids(text: pl.Series) -> pl.Series:
    """Whole numbers where nothing is lost by it. `NA` is an id, and `007` is not `7`."""
    # An id repeats along its trace, so only the first of each run is looked at.
    is_first = text.ne_missing(text.shift()).scatter(0, True)
    firsts = tidy_labels(text.filter(is_first))
    starts: Indices = is_first.arg_true().cast(pl.Int64).to_numpy()
    lengths = np.diff(starts, append=len(text))
    if firsts.str.contains(r"^(?:0|-?[1-9][0-9]{0,17})(?:\.0)?$").all():
        firsts = firsts.str.strip_suffix(".0").cast(pl.Int64)
        if not firsts.has_nulls():
            return pl.Series(text.name, np.repeat(firsts.to_numpy(), lengths))
    return firsts.gather(np.repeat(np.arange(len(firsts)), lengths))


def _without(text: pl.Series, missing: tuple[str, ...]) -> pl.Series:
    if not missing:
        return text
    return text.set(text.str.strip_chars().is_in(missing).fill_null(False), None)


def _is_words(text: pl.Series) -> bool:
    """Whether it is plain at once that the column holds no numbers, dates or vectors."""
    spellings = text.head(SAMPLE).drop_nulls().unique()
    if spellings.is_empty() or spellings.str.contains(r"[\d\[(]|^np\.").any():
        return False
    return all(word.strip().lower() not in _NOT_WORDS for word in spellings)


def _evident(text: pl.Series) -> pl.Series | None:
    if (numbers := numerals.plain(text)) is None:
        return truths(text)
    return tidy_labels(text) if numerals.are_codes(text, numbers) else numbers


def _refuse_doubt(text: pl.Series, mark: str, place: Callable[[int], str]) -> None:
    """For a column that fits both marks: the other one, before three digits, could be either."""
    tidy = numerals.tidied(text)
    doubtful = tidy.str.contains(_THOUSANDS_OR_DECIMALS) & ~tidy.str.contains(mark, literal=True)
    if doubtful.any():
        row = doubtful.arg_true()[0]
        raise Error(
            f"{text.name} is {tidy[row]} in {place(row)}: are those thousands or decimals?",
            hint='name the decimal mark, with decimal = "." or decimal = ","',
        )


def _numbers(text: pl.Series, mark: str) -> pl.Series:
    numbers = numerals.with_mark(text, mark)
    return tidy_labels(text) if numerals.are_codes(text, numbers) else numbers


def _others(text: pl.Series, spelling: Spelling, place: Callable[[int], str]) -> pl.Series:
    """Timestamps, vectors, or else labels."""
    if _is_words(text):
        _mention_near_twins(text := tidy_labels(text), place)
        return text
    times = dates.readings(text)
    if spelling.dates in times:
        return times[spelling.dates]
    if len(times) == 2 and (differs := times[dates.DAY_FIRST] != times[dates.MONTH_FIRST]).any():
        row = differs.arg_true()[0]
        raise Error(
            f"{text.name} is {text[row]} in {place(row)}: which is the day, and which the month?",
            hint=f'say dates = "{dates.DAY_FIRST}" or dates = "{dates.MONTH_FIRST}"',
        )
    if times and (None in times or spelling.dates not in (dates.DAY_FIRST, dates.MONTH_FIRST)):
        return next(iter(times.values()))
    for read in (dates.clock_times, printed.values):
        if (column := read(text)) is not None:
            return column
    text = tidy_labels(text)
    _mention_stray(text, place)
    _mention_near_twins(text, place)
    return text


def _mention_stray(text: pl.Series, place: Callable[[int], str]) -> None:
    """Says which cell keeps a column from the type that most of it has."""
    kinds: dict[str, Callable[[pl.Series], pl.Series]] = {
        "numbers": lambda tidy: numerals.fits(tidy, ".") | numerals.fits(tidy, ","),
        "Booleans": lambda tidy: tidy.str.to_lowercase().is_in(list(TRUTHS)),
        "dates": dates.look_alike,
    }
    sample = numerals.tidied(text.drop_nulls().head(SAMPLE)).drop_nulls()
    for kind, fits in kinds.items():
        if 2 * fits(sample).sum() >= len(sample) > 0:
            strays = (~fits(numerals.tidied(text))).arg_true()
            if len(strays):
                notice(
                    f"{text.name} is read as labels and not as {kind}, since it is "
                    f'"{text[strays[0]][:40]}" in {place(strays[0])}; '
                    'missing = "…" reads a word as no value'
                )
            elif kind != "Booleans":
                notice(f"{text.name} is read as labels: its {kind} do not fit one known spelling")
            return
    if len(sample) and sample.str.contains(_WITH_UNIT).all():
        notice(f'{text.name} is read as labels, as its numbers have units: "{sample[0]}"')


def _mention_near_twins(text: pl.Series, place: Callable[[int], str]) -> None:
    """`Left` and `left` stay two labels, and a query for one would miss the other unawares."""
    if text.head(SAMPLE).n_unique() > MAX_MEMBERS:
        return
    spellings = text.drop_nulls().unique(maintain_order=True)
    keys = spellings.str.normalize("NFKC").str.to_lowercase().str.strip_chars_end(".")
    if len(twins := (~keys.is_first_distinct() & (keys.str.len_chars() > 1)).arg_true()):
        first, second = spellings.filter(keys == keys[twins[0]])[:2]
        notice(
            f'{text.name} has both "{first[:40]}" and, in {place((text == second).arg_true()[0])}, '
            f'"{second[:40]}": they are different labels'
        )
