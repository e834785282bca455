"""p against q for each finding, and rasters of traces lined up on the best rules' triggers."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from smtl.analysis.findings import Finding, Findings
from smtl.display.findings import Row, baseline_name, interval
from smtl.display.formats import key_text
from smtl.display.pictures.style import BLUE, GREEN, GREY, INK, ORANGE, PALE, RED, label, new_figure
from smtl.display.rasters import raster, window_of
from smtl.display.result import Result
from smtl.display.sentences.findings import in_its_share
from smtl.feedback import counted
from smtl.syntax.nodes import TRUE

MOST_ROWS = 14
MOST_RASTERS = 2
RASTER_HEIGHT = 2.6


def caption(result: Result[Findings]) -> str:
    has_rasters = any(found.trigger and found.action for found in result.details.rows)
    return (
        "Dots show how often each finding holds, and lines where the true share probably lies."
        + " In a raster each row is one trace, lined up on the onset of the condition or goal."
        * has_rasters
    )


def figure(result: Result[Findings]) -> Figure:
    assert result.table is not None
    table = _best(result.table.with_row_index("_row"))
    if table.is_empty():
        whole = new_figure(6, 1)
        whole.text(0.5, 0.5, "Nothing was found.", ha="center", va="center", size=12)
        return whole
    rows = table.to_dicts()
    rules = _rules(rows, result.details.rows)
    names = [label(_sentence(row), 72) for row in rows]
    heights = np.array([0.3 + 0.14 * name.count("\n") for name in names])
    sizes = [heights.sum() + 0.95, *[RASTER_HEIGHT] * len(rules)]
    whole = new_figure(9.5, sum(sizes))
    top, *below = whole.subfigures(len(sizes), height_ratios=sizes, squeeze=False)[:, 0]
    _draw_shares(top.subplots(), rows, names, heights, result)
    for panel, (row, finding) in zip(below, rules, strict=True):
        _draw_rule(panel, row, finding, baseline_name(result))
    return whole


def _best(table: pl.DataFrame) -> pl.DataFrame:
    """The best of each group, then the second best of each, as far as there is room."""
    merit = pl.col("score" if "score" in table else "p").fill_null(0)
    rank = merit.rank("ordinal", descending=True)
    rank = rank.over("group") if "group" in table else rank
    return table.sort(rank, maintain_order=True).head(MOST_ROWS).sort("_row")


def _rules(rows: list[Row], behind: tuple[Finding, ...]) -> list[tuple[Row, Finding]]:
    """The soundest and best, and one for each action, which says more than two of the same."""
    best: dict[object, tuple[Row, Finding]] = {}
    for row in sorted(rows, key=lambda row: (bool(row.get("caveat")), -(row.get("score") or 0))):
        if row["_row"] < len(behind) and (found := behind[row["_row"]]).trigger and found.action:
            best.setdefault(found.action, (row, found))
    return list(best.values())[:MOST_RASTERS]


def _sentence(row: Row) -> str:
    group = "" if row.get("group") is None else f"Group {key_text(row['group'])}: "
    return group + in_its_share(row) + (f" [{row['caveat']}]" if row.get("caveat") else "")


def _draw_shares(
    axes: Axes,
    rows: list[Row],
    names: list[str],
    heights: NDArray[np.float64],
    result: Result[Findings],
) -> None:
    places = heights.cumsum() - heights / 2
    sides = ("p", BLUE, "o", "these traces (p)"), ("q", ORANGE, "s", f"{baseline_name(result)} (q)")
    for side, (name, ink, marker, meaning) in enumerate(sides):
        known = [
            (y + 0.07 * side - 0.035, r)
            for y, r in zip(places, rows, strict=True)
            if r.get(name) is not None
        ]
        for y, row in known:
            if ends := interval(row, name):
                axes.hlines(y, *ends, color=ink, linewidth=1.6)
        if known:
            shares, ys = [row[name] for _, row in known], [y for y, _ in known]
            axes.plot(shares, ys, marker, color=ink, markersize=5, label=meaning, clip_on=False)
    for y, height in zip(places[::2], heights[::2], strict=True):
        axes.axhspan(y - height / 2, y + height / 2, color=PALE, alpha=0.45, lw=0, zorder=0)
    axes.set_yticks(places, names, size=8.5)
    axes.tick_params("y", length=0, pad=8)
    unit = "steps" if result.details.per_step else "traces"
    assert result.table is not None
    some = f" ({len(rows)} of {len(result.table):,} findings)" * (len(rows) < len(result.table))
    axes.set(xlim=(-0.02, 1.02), ylim=(heights.sum(), 0), xlabel=f"share of {unit}{some}")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines["left"].set_visible(False)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)


def _draw_rule(panel: SubFigure, row: Row, finding: Finding, baseline: str) -> None:
    assert finding.trigger and finding.action
    panel.suptitle(
        label(_sentence(row), 125), x=0.01, ha="left", size=9.5, weight="bold", color=INK
    )
    sides = {"these traces": finding.traces, baseline: finding.baseline}
    present = {name: traces for name, traces in sides.items() if traces is not None}
    offsets = window_of(finding)
    extent = (offsets[0] - 0.5, offsets[-1] + 0.5)
    origin = "step" if finding.trigger == TRUE else f"steps from the onset of {finding.trigger}"
    panes = panel.subplots(1, len(present), squeeze=False)[0]
    for axes, (name, traces) in zip(panes, present.items(), strict=True):
        cells, count = raster(traces, finding.trigger, finding.action, offsets)
        if count:
            palette = ListedColormap(["white", PALE, GREEN])
            axes.imshow(
                cells,
                palette,
                vmin=-1,
                vmax=1,
                aspect="auto",
                interpolation="none",
                extent=(*extent, len(cells), 0),
            )
        size = counted(len(traces), "trace")
        if finding.trigger != TRUE:
            axes.axvline(0, color=RED, linewidth=1)
            size = f"triggered in {count:,} of {len(traces):,}"
        sample = f", {len(cells)} shown" * (len(cells) < count)
        axes.set_title(f"{name}: {size}{sample}", size=9)
        axes.set(xlim=extent, yticks=[], xlabel=label(origin, 60))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.spines["left"].set_visible(False)
    keys = [
        Patch(color=GREEN, label=label(finding.action, 80)),
        Patch(color=PALE, label="otherwise"),
        Patch(facecolor="white", edgecolor=GREY, label="no step"),
    ]
    panel.legend(handles=keys, loc="outside lower right", ncols=len(keys))
