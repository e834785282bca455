"""Large JSON Lines through polars, where that gives what the standard library's parser gives.

Given a schema, polars refuses a value of another type, with two exceptions: it passes over a field
that the schema lacks, and makes text of anything in a column of text. Either would leave the file
with other numbers of colons and quotes than the table accounts for, so those are counted.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

MIN_BYTES = 1_000_000  # below this there is no time to save
_SAMPLE_BYTES = 100_000
_MAX_FIELDS = 500  # more may be keys that are data, and polars would fill a column for each
_BLOCK = 1 << 18  # what is counted at a time stays in the processor's cache
_NUMBERS = (pl.Int64, pl.Float64, pl.Boolean)


def sample_of(data: bytes) -> bytes | None:
    """The first lines of a large file, if there are several and they start with an object."""
    sample = data[: data.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
    is_lines = sample.startswith(b"{") and sample.count(b"\n") > 1
    return sample if is_lines and len(data) >= MIN_BYTES else None


def frame_of(data: bytes, sample: bytes) -> pl.DataFrame | None:
    """A row for each line, with `a.b` for a nested field; None if polars cannot be relied on."""
    for evidence in (sample, data):
        try:
            schema = pl.scan_ndjson(evidence, infer_schema_length=None).collect_schema()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            return None
        if not _is_plain(schema):
            return None
        with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):
            fields = [part for s in pl.read_ndjson(data, schema=schema) for part in _fields(s)]
            leaves = [series for series in fields if series.dtype != pl.Struct]
            if _accounts_for(fields, data) and not any(map(_is_doubtful, leaves)):
                return pl.DataFrame(leaves)
    return None


def _is_plain(schema: pl.Schema) -> bool:
    """Whether every field holds values or vectors, and so each line may be a step."""
    fields = [part for series in pl.DataFrame(schema=schema) for part in _fields(series)]
    return 0 < len(fields) <= _MAX_FIELDS and all(
        dtype in (*_NUMBERS, pl.String, pl.Null, pl.List(pl.String))
        or (isinstance(dtype, pl.Struct) and dtype.fields)
        or (isinstance(dtype, pl.List) and dtype.inner in _NUMBERS)
        for dtype in (series.dtype for series in fields)
    )


def _fields(series: pl.Series) -> Iterator[pl.Series]:
    yield series
    if isinstance(series.dtype, pl.Struct):
        for name in series.struct.fields:
            yield from _fields(series.struct.field(name).alias(f"{series.name}.{name}"))


def _values(series: pl.Series) -> pl.Series:
    return series.list.explode() if series.dtype == pl.List else series


def _is_doubtful(series: pl.Series) -> bool:
    """Whether it may have held an id beyond 64 bits, or half a surrogate pair, which is now NUL."""
    if (values := _values(series)).dtype == pl.String:
        return bool(values.str.contains("\0", literal=True).any())
    return series.dtype == pl.Float64 and bool((series.abs() >= 2.0**63).any())


def _accounts_for(fields: list[pl.Series], data: bytes) -> bool:
    texts = [_values(s) for s in fields if s.dtype in (pl.String, pl.List(pl.String))]

    def within_texts(*words: str) -> int:
        return sum(int(t.str.count_matches(w, literal=True).sum()) for t in texts for w in words)

    keys = sum(series.count() for series in fields)
    if any(series.has_nulls() for series in fields):
        keys += data.count(b":null") + data.count(b": null") - within_texts(":null", ": null")
    colons, quotes = _counts(data, b':"')
    colons, quotes = colons - keys, quotes - 2 * (keys + sum(text.count() for text in texts))
    # Text that has neither sign adds none, and in the common case need not be searched.
    return (colons == 0 or colons == within_texts(":")) and quotes == (
        within_texts('"') if b"\\" in data else 0
    )


def _counts(data: bytes, signs: bytes) -> list[int]:
    codes, counts = np.frombuffer(data, np.uint8), [0] * len(signs)
    for start in range(0, len(codes), _BLOCK):
        for i, sign in enumerate(signs):
            counts[i] += int(np.count_nonzero(codes[start : start + _BLOCK] == sign))
    return counts
