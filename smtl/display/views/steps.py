"""Rows of traces in a terminal, where one cell may hold a whole prompt."""

import polars as pl
from rich.console import Group, RenderableType

from smtl.display.formats import cell_text
from smtl.display.result import Result
from smtl.display.views.layout import MOST_ROWS, flowed, plain, table

LONGEST_CELL = 160  # characters
FEWEST_TO_FOLD = 9  # columns, from which those that never change are said once
_PLACES = ("group", "trace", "step")


def view(result: Result, width: int) -> RenderableType:
    assert result.table is not None
    text = pl.col(pl.String)
    is_long = text.str.len_chars() > LONGEST_CELL
    frame = result.table.with_columns(
        pl.when(is_long).then(text.str.head(LONGEST_CELL - 1) + "…").otherwise(text).name.keep()
    )
    remarks = []
    if frame.width >= FEWEST_TO_FOLD and len(frame) > 1:
        fixed = [s for s in frame if s.name not in _PLACES and s.count() and s.n_unique() == 1]
        frame = frame.drop(series.name for series in fixed)
        pairs = [f"{series.name} = {cell_text(series[0])}" for series in fixed]
        remarks += flowed(["In every row:", *pairs], width, "  ") if pairs else []
    if not frame.head(MOST_ROWS).equals(result.table.select(frame.columns).head(MOST_ROWS)):
        remarks += flowed(["Long text is cut;", 'into "FILE.csv" has all of it.'], width, " ")
    return Group(table(frame, width), *(plain(line, "dim") for line in remarks))
