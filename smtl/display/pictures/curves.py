"""Shares and means with their intervals: curves over groups that are numbers, and else dots."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smtl.analysis.checking import Shares
from smtl.display.formats import cell_text
from smtl.display.pictures.style import BLUE, GREY, PALE, label, new_figure
from smtl.display.result import Result

MOST_PANELS = 12
MOST_DOTS = 40
MOST_MARKERS = 60


def caption(result: Result[Shares | None]) -> str:
    assert result.table is not None
    what = "share" if "formula" in result.table else "mean"
    baseline = " The baseline is grey." * ("q" in result.table)
    return f"Each group's {what}, with its 95% interval.{baseline}"


def figure(result: Result[Shares | None]) -> Figure:
    assert result.table is not None
    table = _estimates(result)
    panels = table.partition_by("name", maintain_order=True)[:MOST_PANELS]
    is_curve = table["group"].dtype.is_numeric() and table["group"].n_unique() > 1
    columns = 1 if len(panels) == 1 else 2
    rows = -(-len(panels) // columns)
    height = 3.2 if is_curve else 1.2 + 0.28 * min(len(panels[0]), MOST_DOTS)
    picture = new_figure(9, height * rows)
    for place, panel in enumerate(panels, 1):
        axes = picture.add_subplot(rows, columns, place)
        axes.set_title(label(panel["name"][0][:300], 100 // columns))
        (_curve if is_curve else _dots)(axes, panel)
        if result.keyword == "check":
            (axes.set_ylim if is_curve else axes.set_xlim)(-0.02, 1.02)
    if left_out := table["name"].n_unique() - len(panels):
        picture.supxlabel(f"{left_out:,} more are in the table.", fontsize=9)
    return picture


def _estimates(result: Result[Shares | None]) -> pl.DataFrame:
    """Rows of group, name, mean, low and high, and perhaps the baseline's share q."""
    table = result.table
    assert table is not None
    if "trace" in table:  # each trace stands alone, with no interval
        name, mean = ("formula", "holds") if "holds" in table else ("value", "result")
        value = pl.col(mean).cast(pl.Float64, strict=False)
        return table.select(group="trace", name=name, mean=value, low=value, high=value)
    if "value" in table:
        return table.rename({"value": "name"})
    assert result.details
    low, high = result.details.interval
    return table.rename({"formula": "name", "p": "mean"}).with_columns(low=low, high=high)


def _curve(axes: Axes, panel: pl.DataFrame) -> None:
    panel = panel.drop_nulls("group").sort("group")
    x, mean, low, high = (panel[name].to_numpy() for name in ("group", "mean", "low", "high"))
    if "q" in panel:
        axes.plot(x, panel["q"].to_numpy(), "--", color=GREY)
    axes.fill_between(x, low, high, color=BLUE, alpha=0.18, linewidth=0)
    axes.plot(x, mean, color=BLUE, marker="o" if len(x) <= MOST_MARKERS else "", markersize=3.5)
    axes.xaxis.get_major_locator().set_params(integer=panel["group"].dtype.is_integer())  # type: ignore[call-arg]
    axes.grid(axis="y", color=PALE)
    axes.set_axisbelow(True)


def _dots(axes: Axes, panel: pl.DataFrame) -> None:
    if len(panel) > MOST_DOTS:
        axes.set_xlabel(f"The first {MOST_DOTS} of {len(panel):,}")
        panel = panel.head(MOST_DOTS)
    y = np.arange(len(panel))
    if "q" in panel:
        axes.plot(panel["q"].to_numpy(), y, "o", color=GREY, markerfacecolor="none")
    axes.hlines(y, panel["low"].to_numpy(), panel["high"].to_numpy(), color=BLUE, alpha=0.5)
    axes.plot(panel["mean"].to_numpy(), y, "o", color=BLUE)
    unnamed = "all" if len(panel) == 1 else "(missing)"
    axes.set_yticks(y, [label((cell_text(key) or unnamed)[:40]) for key in panel["group"]])
    axes.set_ylim(len(panel) - 0.5, -0.5)
    axes.grid(axis="x", color=PALE)
