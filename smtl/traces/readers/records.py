"""A table from dictionaries, which need not agree on their keys or on the types of their values."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from smtl.feedback import notice
from smtl.syntax.errors import Error, abridged
from smtl.traces.normalisation import MAX_WIDTH

MAX_FIELDS = 10_000
Record = Mapping[str, Any]
Fields = dict[str, tuple[list[int], list[Any]]]  # the rows that have a field, and its values


def frame_of(records: Iterable[Record], source: str) -> pl.DataFrame:
    """A row for each record, with `a.b` for a nested field. Mixed types become text."""
    records = list(records)
    return frame_from(fields_of(records), len(records), source)


def fields_of(records: Iterable[Record]) -> Fields:
    """The records, field by field."""
    fields: Fields = {}
    for row, record in enumerate(records):
        _collect(record, "", row, fields)
    return fields


def frame_from(fields: Fields, count: int, source: str, labels: Iterable[str] = ()) -> pl.DataFrame:
    """As `frame_of`, from the fields of `count` records.

    The columns named in `labels` are text, and stay, even where they are empty.
    """
    left_out = []
    for depth in (2, 1):
        fields, crowded = _without_crowds(fields, depth)
        left_out += crowded
    if (different := len({name.partition(".")[0] for name in fields})) > MAX_FIELDS:
        raise Error(f"{source} has {different:,} different fields; the limit is {MAX_FIELDS:,}")
    columns, labels = [], set(labels)
    for name, (rows, values) in fields.items():
        kinds = set(map(type, values)) - {type(None)} or ({str} if name in labels else set())
        if (series := _series(values, kinds)) is None:
            left_out.append(name)
            continue
        if len(rows) < count:
            entries = pl.repeat(None, count, dtype=pl.Int64, eager=True)
            series = series.gather(entries.scatter(rows, pl.int_range(len(rows), eager=True)))
        columns.append(series.alias(_valid(name)))
    if left_out:
        notice(f"left out, as they hold no single value or vector a step: {abridged(left_out)}")
    # A field that is null in one record and has fields in another is not a column besides those.
    parents = {name.rpartition(".")[0] for name in fields}
    parents.difference_update(labels)
    kept = {c.name: c for c in columns if c.count() or c.name not in parents}
    return pl.DataFrame(kept)


def _without_crowds(fields: Fields, depth: int) -> tuple[Fields, list[str]]:
    """A dictionary whose keys are data, such as ids, would give a column to every row."""
    parents = {n: ".".join(n.split(".")[:depth]) for n in fields if n.count(".") >= depth}
    crowded = {name: None for name, size in Counter(parents.values()).items() if size > MAX_WIDTH}
    kept = {name: field for name, field in fields.items() if parents.get(name) not in crowded}
    return kept, [f"{name}.*" for name in crowded]


def _collect(record: Record, prefix: str, row: int, fields: Fields) -> None:
    for key, value in record.items():
        name = prefix + key
        if type(value) is dict:
            _collect(value, name + ".", row, fields)
            continue
        rows, values = fields.get(name) or fields.setdefault(name, ([], []))
        if rows and rows[-1] == row:
            if value is None:
                continue
            raise Error(f"a record has two fields that would both be the column {name}")
        rows.append(row)
        values.append(value)


def _series(values: list[Any], kinds: set[type]) -> pl.Series | None:
    if list in kinds:
        return _lists(values) if kinds == {list} else None
    if kinds == {bool}:
        return pl.Series(values, dtype=pl.Boolean)
    if kinds == {int}:
        numbers = pl.Series(values, dtype=pl.Int64, strict=False)
        if numbers.null_count() == values.count(None):  # none was beyond 64 bits
            return numbers
    if kinds != {int} and kinds <= {int, float}:
        return pl.Series(values, dtype=pl.Float64, strict=False)
    if kinds == {str}:
        with suppress(UnicodeEncodeError):
            return pl.Series(values, dtype=pl.String)
    # pandas writes NaN for a missing text.
    texts = [None if v is None or v != v else _valid(str(v)) for v in values]
    return pl.Series(texts, dtype=pl.String)


def _lists(values: list[Any]) -> pl.Series | None:
    """Lists of numbers, Booleans or labels, all nested to one depth."""
    depth, level = 0, values
    kinds: set[type] = {list}
    while kinds == {list}:
        level = [item for entry in level if entry for item in entry]
        depth, kinds = depth + 1, set(map(type, level)) - {type(None)}
    dtype: pl.DataType
    if kinds == {str} and depth == 1:
        values = [v and [item and _valid(item) for item in v] for v in values]
        dtype = pl.String()
    elif kinds == {bool}:
        dtype = pl.Boolean()
    elif kinds and kinds <= {int, float} and depth <= 4:
        is_whole = kinds == {int} and all(abs(v) < 2**63 for v in level if v)
        dtype = pl.Int64() if is_whole else pl.Float64()
    else:
        return None
    for _ in range(depth):
        dtype = pl.List(dtype)
    return pl.Series(values, dtype=dtype, strict=False)


def _valid(text: str) -> str:
    """JSON can spell half of a surrogate pair, which is no character."""
    return text if text.isascii() else text.encode(errors="replace").decode()
