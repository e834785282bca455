"""Where the table is in a text file or a sheet: its separator, its header and its blank rows."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from smtl.feedback import counted, notice
from smtl.syntax.errors import Error
from smtl.traces.names import STEP_NAMES, TRACE_NAMES, folded
from smtl.traces.normalisation import NO_VALUE, distinctly_named
from smtl.traces.readers.base import Settings, Table

HEAD_LINES = 100
_SEPARATORS = "\t;|,"  # on a tie the comma loses, as it also stands in numbers and in prose
_VALUE = re.compile(r"[+-]?[.,]?\d[\d.,:/ TZ+-]*(e[+-]?\d+)?|true|false", re.IGNORECASE)
_UNIT = re.compile(
    r"(?!(?i:true|false|yes|no|inf)$)[\[(]?(?:1/)?[^\d\s\[(.+-][^\s\d]{0,11}\d?[\])]?"
)
_TOTAL = re.compile(r"(?:grand )?(?:totals?|sum|summe|gesamt|average):?", re.IGNORECASE)


class Record(NamedTuple):
    """A row of the file with the lines that it spans, as a quoted field may hold line breaks."""

    line: int
    last_line: int
    fields: list[str]

    def filled(self) -> int:
        return len(self.fields) - list(map(str.strip, self.fields)).count("")


@dataclass(frozen=True)
class TableLayout:
    """What has to be known of a file before its rows can be read."""

    separator: str
    names: list[str]  # empty for a column that has none
    lines_above: int  # the first row of data
    title: int = 0  # lines with text above the header
    is_quoted: bool = False  # whether some field below it is in quotes

    def mention_title(self, source: str) -> None:
        if self.title:
            notice(
                f"the header of {source} is taken to be line {self.lines_above:,}, and what is "
                "above it a title; header = LINE names another"
            )


def records_of(
    lines: Iterable[str], separator: str, above: int = 0, source: str | None = None
) -> Iterator[Record]:
    """With a `source` to blame, a quote that is out of place is an error."""
    if separator == " ":
        lines = (re.sub(r"^#\s+", "#", line.strip()) + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=bool(source))
    done = above
    try:
        for fields in reader:
            yield Record(done + 1, done := above + reader.line_num, fields)
    except csv.Error as error:
        raise Error(
            f"a quote in line {done + 1:,} of {source} is not closed where its field ends: {error}",
            hint='the file may be cut off; within quotes, a quote is written ""',
        ) from None


def separator_of(lines: Sequence[str]) -> str | None:
    """The one that gives the most lines the same number of fields; None for a single column."""
    scores = {}
    for separator in filter("".join(lines).__contains__, _SEPARATORS):
        widths = [len(r.fields) for r in records_of(lines, separator) if r.filled()]
        several = Counter(width for width in widths if width > 1)
        if several and (agreeing := several.most_common(1)[0][1]) * 2 > len(widths):
            scores[separator] = agreeing
    if scores:
        return max(scores, key=scores.__getitem__)
    if _is_spaced([record for record in records_of(lines, " ") if record.filled()], lines):
        return " "
    # A short table, under a long title or with a bad row: its first or its last two lines decide.
    for separator in _SEPARATORS:
        widths = [len(r.fields) for r in records_of(lines, separator) if r.filled()]
        if widths and (widths[0] > 1 or min(widths[-2:]) == max(widths[-2:]) > 1):
            return separator
    return None


def _is_spaced(records: Sequence[Record], lines: Sequence[str]) -> bool:
    """Spaces separate numbers, as from NumPy, or a table from R, but not the words of a label."""
    rows = [record.fields for record in records[1:] if not record.fields[0].startswith("#")]
    if not rows or min(map(len, rows)) < 2:
        return False
    if all(_is_number(field) for row in rows for field in row):
        return True
    header = records[0].fields
    if {len(row) - len(header) for row in rows} not in ({0}, {1}) or any(map(_is_number, header)):
        return False
    if lines[records[0].line - 1].count('"') == 2 * len(header):
        return len(rows[0]) > 1
    numeric = sum(all(map(_is_number, column)) for column in zip(*rows, strict=True))
    return len(header) > 1 and numeric >= (1 if _has_usual_name(records[0]) else 2)


def _is_number(field: str) -> bool:
    with suppress(ValueError):
        float(field)
        return True
    return False


def find(records: Sequence[Record], separator: str, source: str, header: int | None) -> TableLayout:
    """`header` is the line of the header, if the user has named it, or 0 for none."""
    rows = [record for record in records if record.filled()]
    if not rows:
        raise Error(f"{source} is empty", hint="a table has a header and a row per step")
    if header == 0:
        return TableLayout(separator, [f"column_{i}" for i in range(len(rows[0].fields))], 0)
    if header is not None:
        if (found := next((row for row in rows if row.line == header), None)) is None:
            raise Error(f"there is no header in line {header} of {source}")
        return TableLayout(separator, _names(found), found.last_line)
    at = _header(rows)
    names = _names(rows[at])
    counts_up = [name for name in names if name] == [str(i) for i in range(rows[at].filled())]
    if all(_VALUE.fullmatch(name) for name in names if name) and not (
        counts_up and (len(names) > 2 or "" in names)
    ):
        raise Error(
            f"line {rows[at].line} of {source} has values where a header would have names",
            hint=f"header = 0 reads a file without one; header = {rows[at].line} takes it as it is",
        )
    return TableLayout(separator, names, rows[at].last_line, at)


def _header(rows: Sequence[Record]) -> int:
    """The first row, unless it and those after it are plainly a title above a header."""
    later = rows[len(rows) // 2 :]
    width = Counter(len(row.fields) for row in reversed(later)).most_common(1)[0][0]
    used = max(row.filled() for row in rows if len(row.fields) == width)
    is_plain = True  # whether none of the rows so far could be a header with gaps
    for at, row in enumerate(rows):
        is_comment = row.fields[0].lstrip().startswith("#")
        gaps = [below.line > above.last_line + 1 for above, below in pairwise(rows[at : at + 3])]
        is_apart = gaps in ([True], [True, False])  # and not merely double-spaced
        # pandas leaves its index without a name.
        if row.filled() + (used > 2 and not row.fields[0].strip()) >= used:
            may_be_title = (is_comment or (is_apart and used <= 2)) and not _has_usual_name(row)
            if not (may_be_title and _is_header(rows, at + 1, False)):
                return at if at and _is_header(rows, at, is_plain) else 0
        elif is_comment or is_apart or row.filled() == 1:
            is_plain |= is_apart
        elif row.filled() <= max(2, used // 2):
            is_plain = False
        else:
            break
    return 0


def _is_header(rows: Sequence[Record], at: int, is_expected: bool) -> bool:
    """Whether a row has words that differ and never come again.

    Unless a header is expected here, it also needs a usual name, or a column of values below.
    """
    if at >= len(rows):
        return False
    cells = {i: field.strip() for i, field in enumerate(rows[at].fields) if field.strip()}
    if len(set(cells.values())) < len(cells) or any(map(_VALUE.fullmatch, cells.values())):
        return False
    below = [(i, field.strip()) for row in rows[at + 1 :] for i, field in enumerate(row.fields)]
    if any(cells.get(i) == field for i, field in below):
        return False
    filled = {i for i, field in below if field}
    with_words = {i for i, field in below if field and not _VALUE.fullmatch(field)}
    return is_expected or _has_usual_name(rows[at]) or bool((filled - with_words) & cells.keys())


def _has_usual_name(row: Record) -> bool:
    return any(folded(field) in TRACE_NAMES + STEP_NAMES for field in row.fields)


def _names(header: Record) -> list[str]:
    first, *rest = header.fields
    fields = [re.sub(r"^\s*#\s*(?=\S)", "", first), *rest]
    return [unicodedata.normalize("NFC", " ".join(field.split())) for field in fields]


def kept_as_text(shape: TableLayout, settings: Settings) -> set[str]:
    """The columns in which `007` may not be `7`."""
    asked = settings.structure.trace
    keys = {*(TRACE_NAMES if asked is None else map(folded, asked)), *map(folded, settings.text)}
    return {name for name in shape.names if folded(name) in keys or settings.keyed}


def frame_of(rows: Sequence[Sequence[str]], width: int) -> pl.DataFrame:
    """Rows of `width` cells as columns of text, named by their positions."""
    columns = list(zip(*rows, strict=True)) or [()] * width
    return pl.DataFrame(
        [pl.Series(str(i), cells, pl.String).replace("", None) for i, cells in enumerate(columns)]
    )


def table_of(
    frame: pl.DataFrame,
    shape: TableLayout,
    source: str,
    settings: Settings,
    place: Callable[[int], str],
) -> Table:
    """The rows below a header under its names, without those that hold no step."""
    is_blank, is_header = _rows_like(frame, [""] * frame.width), _rows_like(frame, shape.names)
    if not shape.names[-1] and any(shape.names):
        # A note beside the table does not make a step of the row that it is in.
        width = max(i for i, name in enumerate(shape.names) if name) + 1
        is_empty, is_blank = is_blank, _rows_like(frame[:, :width], [""] * width)
        if len(notes := (is_blank & ~is_empty).arg_true()):
            notice(f"{place(notes[0])} of {source} has values only beside the table")
    skipped = is_blank
    if is_blank.any() and not _has_keys(shape, settings):
        # With no id or step to miss, a row of empty cells may be a step of which nothing is known.
        skipped = is_blank.reverse().cum_min().reverse()
        if inner := (is_blank & ~skipped).sum():
            notice(
                f"{source} has {counted(int(inner), 'empty row')}: each is a step with no values"
            )
    for row, what in _summaries(frame, (~skipped).arg_true()):
        notice(f"{place(row)} of {source} is passed over, as it holds {what}")
        skipped = skipped.clone().scatter(row, True)
    headers = []
    if frame.width > 1 and (repeats := (is_header & ~is_blank).sum()):
        notice(f"{source} repeats its header in {counted(int(repeats), 'row')}, passed over")
        skipped = skipped | is_header
        kept = (~skipped).cum_sum()
        headers = [row for row in kept.filter(is_header & ~is_blank) if 0 < row < kept[-1]]
    if skipped.any():
        rows, frame, unskipped = (~skipped).arg_true(), frame.filter(~skipped), place

        def place(row: int) -> str:
            return unskipped(rows[row])

    named = distinctly_named(
        series.alias(name or f"column_{i}")
        for i, (series, name) in enumerate(zip(frame, shape.names, strict=True))
        if name or not _rows_like(series.to_frame(), [""]).all()
    )
    return Table(named, untyped=named.columns, place=place, is_grid=True, headers=headers)


def _summaries(frame: pl.DataFrame, rows: pl.Series) -> Iterator[tuple[int, str]]:
    """A first row of units and a last row of totals, which are about the steps and are none."""
    if len(rows) < 3 or frame.width < 2:
        return

    def cells(positions: pl.Series) -> list[list[str]]:
        texts = frame[positions].cast(pl.String).fill_null("")
        return [[cell.strip() for cell in series] for series in texts]

    columns = cells(rows.head(HEAD_LINES))
    heads = [
        (c[0], any(c[1:]) and all(map(_VALUE.fullmatch, filter(None, c[1:])))) for c in columns
    ]
    has_dashes = ("-", True) in heads  # for numbers with no unit, as no later one is written so
    units = [first for first, has_values in heads if has_values and first not in ("", "-")]
    words = [first for first, has_values in heads if not has_values and first not in ("", "-")]
    is_apart = all(_UNIT.fullmatch(unit) and unit.lower() not in NO_VALUE for unit in units)
    if (
        (units or has_dashes)
        and is_apart
        and all(word[0] in "[(" and _UNIT.fullmatch(word) for word in words)
    ):
        yield rows[0], "units"
    last = [column[0] for column in cells(rows.tail(1))]
    title, *figures = [cell for cell in last if cell] or [""]
    if _TOTAL.fullmatch(title) and figures and all(map(_VALUE.fullmatch, figures)):
        at = last.index(title)
        is_alone = (frame.to_series(at) == title).sum() == 1
        if is_alone and ("" in last or _VALUE.fullmatch(columns[at][1])):
            yield rows[-1], "totals"


def _rows_like(frame: pl.DataFrame, cells: Sequence[str]) -> pl.Series:
    alike = pl.repeat(True, len(frame), eager=True)
    # Typed columns are quickest to compare, and one of them usually rules out every row.
    for series, cell in sorted(
        zip(frame, cells, strict=True), key=lambda p: p[0].dtype == pl.String
    ):
        if series.dtype != pl.String:
            alike &= series.is_null() & (not cell)
        else:
            alike &= series.str.strip_chars().eq(cell).fill_null(not cell)
        if not alike.any():
            break
    return alike


def _has_keys(shape: TableLayout, settings: Settings) -> bool:
    keys = replace(settings.structure, end=())
    with suppress(Error):
        keys = keys.among(shape.names)
    return bool(keys.trace or keys.step or settings.keyed)
