"""Frames that are in memory already."""

from typing import Any

import numpy as np
import polars as pl

from smtl.syntax.errors import Error
from smtl.traces.traces import series_of


def as_polars(source: Any) -> pl.DataFrame:
    """A polars or pandas frame as a polars one. A named index becomes a column."""
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    if not hasattr(source, "reset_index"):
        raise Error(
            f"cannot read traces from a {type(source).__name__}",
            hint="give a path, a polars or pandas frame, or use Traces.from_arrays",
        )
    # Column by column, because polars needs pyarrow to take a whole pandas frame.
    named_index = any(name is not None and name not in source for name in source.index.names)
    table = source.reset_index() if named_index else source
    if table.columns.duplicated().any():
        raise Error(f"the frame has two columns {table.columns[table.columns.duplicated()][0]}")
    return pl.DataFrame([_from_pandas(str(name), table[name]) for name in table.columns])


def _from_pandas(name: str, series: Any) -> pl.Series:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return pl.Series(name, series.to_numpy(copy=True))
    values = series.astype(object).where(series.notna(), None)
    return series_of(name, values.tolist())
