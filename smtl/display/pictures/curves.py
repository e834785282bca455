"""Shares and means with their intervals: curves over groups that are numbers, and else dots."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from smtl.analysis.estimates import Estimates
from smtl.display.formats import cell_text
from smtl.display.pictures.style import BLUE, GREY, PALE, label, new_figure
from smtl.display.result import Result

MOST_PANELS = 12
MOST_DOTS = 40
MOST_MARKERS = 60


def caption(result: Result[Estimates]) -> str:
    what = "share" if result.details.is_share else "mean"
    return f"Each group's {what}, with its 95% interval."


def figure(result: Result[Estimates]) -> Figure:
    found = result.details
    panels = found.table.partition_by("name", maintain_order=True)
    shown, columns = panels[:MOST_PANELS], min(len(panels), 2) or 1
    rows = -(-len(shown) // columns) or 1
    dots = min(max(map(len, shown), default=0), MOST_DOTS)
    picture = new_figure(9, rows * (3.2 if found.axis else 1.2 + 0.28 * dots))
    for place, panel in enumerate(shown, 1):
        axes = picture.add_subplot(rows, columns, place)
        axes.set_title(label(panel["name"][0][:300], 100 // columns))
        if found.axis:
            axes.set_xlabel(label(found.axis[:80]))
        (_curve if found.axis else _dots)(axes, panel)
        if found.is_share:
            (axes.set_ylim if found.axis else axes.set_xlim)(-0.02, 1.02)
        if "q" in panel and place == 1:
            axes.legend()
    if left_out := len(panels) - len(shown):
        picture.supxlabel(f"{left_out:,} more are in the table.", fontsize=9)
    return picture


def _curve(axes: Axes, panel: pl.DataFrame) -> None:
    panel = panel.filter(pl.col("group").is_finite()).sort("group")
    x, mean, low, high = (panel[name].to_numpy() for name in ("group", "mean", "low", "high"))
    if "q" in panel:
        axes.plot(x, panel["q"].to_numpy(), "--", color=GREY, label="baseline")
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
        axes.plot(
            panel["q"].to_numpy(), y, "o", color=GREY, label="baseline", markerfacecolor="none"
        )
    axes.hlines(y, panel["low"].to_numpy(), panel["high"].to_numpy(), color=BLUE, alpha=0.5)
    axes.plot(panel["mean"].to_numpy(), y, "o", color=BLUE)
    unnamed = "all" if len(panel) == 1 else "(missing)"
    axes.set_yticks(y, [label((cell_text(key) or unnamed)[:40]) for key in panel["group"]])
    axes.set_ylim(len(panel) - 0.5, -0.5)
    axes.grid(axis="x", color=PALE)
