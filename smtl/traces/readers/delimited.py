"""Text with a separator between its fields: CSV, TSV and the like.

polars parses it. Python's csv module only splits the first lines, for `layout` to judge, and finds
the line that a message is about.
"""

import csv
import io
import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from smtl.feedback import counted
from smtl.syntax.errors import Error
from smtl.traces.normalisation import SAMPLE
from smtl.traces.readers import layout
from smtl.traces.readers.base import Settings, Source, Table
from smtl.traces.readers.layout import Record, TableLayout
from smtl.traces.text import numerals, printed

LARGE = 1 << 20  # bytes from which a file is mapped, and its numbers are parsed as they are read

Content = bytes | mmap.mmap


def read(source: Source, settings: Settings) -> Table:
    """The table in a text file. A row that does not fit its header is an error."""
    data = _content(source, settings)
    shape = _layout(data, source, settings)
    shape.mention_title(source.name)
    try:
        frame = _rows(data, source, shape, settings)
    except pl.exceptions.PolarsError:
        source.text(settings.encoding)  # raises where it is not text
        _refuse_bad_line(data, shape, source.name)
        raise

    def place(row: int) -> str:
        # Read again, so that no table holds on to its file's bytes for the sake of a message.
        records = _records(_content(source, settings), shape, source.name)
        return f"line {next(islice(records, row, None)).line:,}"

    return layout.table_of(frame, shape, source.name, settings, place)


def as_utf8(source: Source, encoding: str | None) -> Content:
    """The content with `\\n` at the end of each line. A large file is mapped, and not copied."""
    data: Content
    if isinstance(source.content, Path) and source.content.stat().st_size >= LARGE:
        with source.content.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    else:
        data = source.data()
    if encoding or json.detect_encoding(data[:4]) != "utf-8":
        data = source.text(encoding).encode(errors="replace")
    return re.sub(rb"\r\r?\n|\r", b"\n", data) if re.search(rb"\r(?!\n)", data[:LARGE]) else data


def _content(source: Source, settings: Settings) -> Content:
    """With quotes around the vectors that a script has printed between commas without them."""
    data = as_utf8(source, settings.encoding)
    vector = rb'("[^"]*+")|(?<![^,\n])(%b)(?=,|\r?$)' % printed.UNQUOTED.encode()
    pattern = re.compile(vector, re.MULTILINE)
    head = data[: _size(data, layout.HEAD_LINES)]
    if not any(b"," in (match[2] or b"") for match in pattern.finditer(head)):
        return data
    quoted = partial(pattern.sub, lambda match: match[1] or b'"%b"' % match[2])
    lines = head_of(quoted(head), source, settings)
    return quoted(data) if (settings.separator or layout.separator_of(lines)) == "," else data


def head_of(data: Content, source: Source, settings: Settings) -> list[str]:
    """The first lines, from which the layout is judged."""
    # The limit is the module's, for the whole process; a cell may be as long as its file.
    csv.field_size_limit(max(csv.field_size_limit(), min(len(data), 2**31 - 1)))
    head = data[: _size(data, layout.HEAD_LINES + (settings.header or 0))]
    return io.StringIO(replace(source, content=head).text("utf-8"), newline="\n").readlines()


def _size(data: Content, lines: int) -> int:
    """The bytes in so many first lines."""
    size = 0
    for _ in range(lines):
        size = data.find(b"\n", size) + 1 or len(data)
    return size


def _layout(data: Content, source: Source, settings: Settings) -> TableLayout:
    lines = head_of(data, source, settings)
    separator = settings.separator or layout.separator_of(lines) or ","
    records = list(layout.records_of(lines, separator))
    shape = layout.find(records, separator, source.name, settings.header)
    # Where no field opens with a quote, one within a field is text, as in `5" nail`.
    shape = replace(shape, is_quoted=_has_quote(data, shape, rb'[\n%b] *"'))
    below = [record for record in records if record.line > shape.lines_above and record.filled()]
    if below and all(len(r.fields) > len(shape.names) and not r.fields[-1].strip() for r in below):
        return replace(shape, names=[*shape.names, ""])  # only the rows end in a separator
    # R writes the name of each row first, and nothing above those in the header.
    has_row_names = all(
        len(r.fields) == len(shape.names) + 1 and (separator == " " or lines[r.line - 1][0] == '"')
        for r in below
    )
    if below and has_row_names and len({record.fields[0] for record in below}) == len(below):
        return replace(shape, names=["", *shape.names])
    return shape


def _has_quote(data: Content, shape: TableLayout, pattern: bytes) -> bool:
    """Whether a quote below the header fits a pattern, in which `%b` is the separator."""
    top = _size(data, shape.lines_above)
    search = re.compile(pattern % re.escape(shape.separator.encode())).search
    return data.find(b'"', top) >= 0 and bool(search(data if top else b"\n" + data[:], top - 1))


def _rows(data: Content, source: Source, shape: TableLayout, settings: Settings) -> pl.DataFrame:
    """The rows below the header, in columns that are named by their positions."""
    is_padded = shape.is_quoted and _has_quote(data, shape, rb'%b +"(?!")')
    if shape.separator != " " and not is_padded:
        with suppress(pl.exceptions.PolarsError):
            return _parsed(data, source, shape, settings)
    return _parsed(_unpadded(data, shape), source, shape, settings)


def _unpadded(data: Content, shape: TableLayout) -> bytes:
    """Without the blank lines and the spaces before fields, which polars would take for data."""
    padding = [rb"^ +", rb"(?<=%b) +" % re.escape(shape.separator.encode())]
    if shape.separator == " ":
        padding.insert(0, rb" ++(?=\r?$)")
    if len(shape.names) > 1:  # in a single column, a blank line is a missing value
        padding.insert(0, rb"^ *+\r?(?:\n|\Z)")
    kept = rb'("[^"]*+")' if shape.is_quoted else rb"((?!))"
    top = _size(data, shape.lines_above)
    return data[:top] + re.sub(b"|".join([kept, *padding]), rb"\1", data[top:], flags=re.MULTILINE)


def _parsed(data: Content, source: Source, shape: TableLayout, settings: Settings) -> pl.DataFrame:
    as_text = pl.Schema({str(i): pl.String() for i in range(len(shape.names))})
    if _size(data, shape.lines_above) == len(data):
        return as_text.to_frame()

    def parse(schema: pl.Schema, rows: int | None = None) -> pl.DataFrame:
        return pl.read_csv(
            source.content if isinstance(data, mmap.mmap) else data,
            schema=schema,
            n_rows=rows,
            has_header=False,
            skip_lines=shape.lines_above,
            separator=shape.separator,
            quote_char='"' if shape.is_quoted else None,
            glob=False,
        )

    frame = None
    if len(data) >= LARGE and not settings.missing:
        with suppress(pl.exceptions.PolarsError):  # a later cell is of another type
            frame = parse(_likely_types(parse(as_text, SAMPLE), shape, settings))
    if frame is None or any(numerals.is_huge(series) for series in frame):
        frame = parse(as_text)
    last_breaks = data[-4096:][len(data[-4096:].rstrip(b"\r\n")) :].count(b"\n")
    frame = frame.head(max(0, len(frame) - max(0, last_breaks - 1)))
    if frame.to_series(frame.width - 1).has_nulls() and _has_short_row(frame, data, shape):
        raise pl.exceptions.ShapeError("a row has too few fields")
    return frame


def _has_short_row(frame: pl.DataFrame, data: Content, shape: TableLayout) -> bool:
    """polars fills a short row with missing values, so only a count of separators shows one."""
    body = np.frombuffer(data, np.uint8, offset=_size(data, shape.lines_above))
    blocks = np.array_split(body, 1 + len(body) // LARGE)
    written = sum(int(np.count_nonzero(block == ord(shape.separator))) for block in blocks)
    texts = [series for series in frame if shape.is_quoted and series.dtype == pl.String]
    in_cells = sum(int(s.str.count_matches(shape.separator, literal=True).sum()) for s in texts)
    return written - in_cells != (frame.width - 1) * len(frame)


def _likely_types(sample: pl.DataFrame, shape: TableLayout, settings: Settings) -> pl.Schema:
    """The type that each column starts with, unless its spelling could matter."""
    with_commas = (series for series in sample if series.str.contains(",", literal=True).any())
    if settings.decimal == "," or any(numerals.marks(series) == [","] for series in with_commas):
        return sample.schema
    texts = layout.kept_as_text(shape, settings)
    return pl.Schema(
        (series.name, pl.String() if name in texts or not series.count() else _likely_type(series))
        for series, name in zip(sample, shape.names, strict=True)
    )


def _likely_type(text: pl.Series) -> pl.DataType:
    if (numbers := numerals.plain(text)) is not None:
        return pl.String() if numerals.has_leading_zeros(text) else numbers.dtype
    return pl.Boolean() if text.str.to_lowercase().is_in(["true", "false"]).all() else pl.String()


def _refuse_bad_line(data: Content, shape: TableLayout, source: str) -> None:
    """Names the line that polars could not read, which its own errors do not."""
    width, stray_quote = len(shape.names), None
    for record in _records(data, shape, source):
        if len(record.fields) != width:
            raise Error(
                f"line {record.line:,} of {source} has {counted(len(record.fields), 'field')}, "
                f"and its header has {width:,}: it starts with {''.join(record.fields[:1])[:20]}",
                hint="the file may be cut off, or a value may hold the separator without quotes; "
                'header = LINE and separator = "…" say how it is laid out',
            )
        if any(field.count('"') % 2 for field in record.fields):
            stray_quote = stray_quote or record.line
    if stray_quote:
        raise Error(
            f"a quote in line {stray_quote:,} of {source} stands within a field",
            hint='other fields are in quotes: put this one in quotes too, and write its own as ""',
        )


def _records(data: Content, shape: TableLayout, source: str) -> Iterator[Record]:
    """The rows below the header. A blank line is none, unless it could be a lone missing value."""
    lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    below = islice(lines, shape.lines_above, None)
    for record in layout.records_of(below, shape.separator, shape.lines_above, source):
        if len(record.fields) > 1 or len(shape.names) == 1 or "".join(record.fields).strip():
            yield record
