"""The columns of a set in a terminal, less the figures that `values` repeats."""

import polars as pl
from rich.console import RenderableType

from smtl.display.result import Result
from smtl.display.views.layout import table


def view(result: Result, width: int) -> RenderableType:
    assert result.table is not None
    role = pl.format("{} ({})", "role", "reason").fill_null(pl.col("role")).alias("role")
    is_plain = pl.col("role").is_in(["action", "condition"])
    role = pl.when(is_plain).then(pl.col("role")).otherwise(role)
    return table(
        result.table.select("group", "column", "type", role, "values", "mean", "missing"), width
    )
