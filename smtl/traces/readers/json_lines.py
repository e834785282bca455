"""Large JSON Lines through polars, where that gives what the standard library's parser gives.

Given a schema, polars refuses a value of another type, with two exceptions: it passes over a field
that the schema lacks, and makes text of anything in a column of text. Either would leave the file
with other numbers of colons and quotes than the table accounts for, so those are counted.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from smtl.traces.columns import Indices
from smtl.traces.readers.agents import vendors
from smtl.traces.readers.base import Source

MIN_BYTES = 1_000_000  # below this there is no time to save
_SAMPLE_BYTES = 100_000
_MAX_FIELDS = 500  # more may be keys that are data, and polars would fill a column for each
_BLOCK = 1 << 18  # what is counted at a time stays in the processor's cache
_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_NUMBERS = (pl.Int64, pl.Float64, pl.Boolean)


def sample_of(source: Source) -> bytes | None:
    """The first lines of a large file, if there are several and they start with an object."""
    head = source.head(max(MIN_BYTES, _SAMPLE_BYTES))
    sample = head[: head.rfind(b"\n", 0, _SAMPLE_BYTES) + 1]
    is_lines = sample.startswith(b"{") and sample.count(b"\n") > 1
    return sample if is_lines and len(head) >= MIN_BYTES else None


def frame_of(source: Source, sample: bytes) -> pl.DataFrame | None:
    """A row for each line, with `a.b` for a nested field; None if polars cannot be relied on."""
    if (schema := _schema_of(sample)) is None:
        return None
    if (frame := _read(data := source.data(), schema)) is not None:
        return frame
    return None if (schema := _schema_of(data)) is None else _read(data, schema)


def _schema_of(data: bytes) -> pl.Schema | None:
    with suppress(*_FAULTS):
        schema = pl.scan_ndjson(data, infer_schema_length=None).collect_schema()
        return schema if _is_plain(schema) else None
    return None


def _read(data: bytes, schema: pl.Schema) -> pl.DataFrame | None:
    with suppress(*_FAULTS):
        fields = [part for s in pl.read_ndjson(data, schema=schema) for part in _fields(s)]
        if _accounts_for(fields, data) and not any(map(_may_be_an_id, fields)):
            return pl.DataFrame([series for series in fields if series.dtype != pl.Struct])
    return None


def _is_plain(schema: pl.Schema) -> bool:
    """Whether every field holds values or vectors, and so each line may be a step."""
    fields = [part for series in pl.DataFrame(schema=schema) for part in _fields(series)]
    if vendors.may_be_messages([series.name for series in fields]):
        return False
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


def _may_be_an_id(series: pl.Series) -> bool:
    """Whether it may have held a whole number beyond 64 bits."""
    return series.dtype == pl.Float64 and bool((series.abs() >= 2.0**63).any())


def _accounts_for(fields: list[pl.Series], data: bytes) -> bool:
    has_nulls = any(series.has_nulls() for series in fields)
    signs, keys = _signs(data, has_nulls), sum(series.count() for series in fields)
    for text in (_values(s) for s in fields if s.dtype in (pl.String, pl.List(pl.String))):
        joined = text.str.join("\n").cast(pl.Binary).item()
        if b"\0" in joined:  # it may have been half a surrogate pair
            return False
        signs -= _signs(joined, has_nulls) + np.array([0, 2 * text.count(), 0])
    colons, quotes, nulls = signs.tolist()
    return colons == keys + nulls and quotes == 2 * (keys + nulls)


def _signs(data: bytes, with_nulls: bool) -> Indices:
    """The colons, the quotes, and the colons before an n."""
    codes, counts = np.frombuffer(data, np.uint8), np.zeros(3, np.int64)
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK + 2]
        is_colon = block[:_BLOCK] == ord(":")
        counts[:2] += np.count_nonzero(is_colon), np.count_nonzero(block[:_BLOCK] == ord('"'))
        if with_nulls:
            is_null = block[1:] == ord("n")
            is_null[:-1] |= is_null[1:] & (block[1:-1] == ord(" "))
            counts[2] += np.count_nonzero(is_colon[: len(is_null)] & is_null[:_BLOCK])
    return counts
