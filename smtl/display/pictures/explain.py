"""The timeline of every subformula. A long trace gets a close-up too."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from smtl.display.explanation import Explanation
from smtl.display.pictures.style import INK, label, new_figure
from smtl.display.result import Result
from smtl.display.timeline import COLORS, MEANINGS, Cell, cells_of, edges_around, edges_over
from smtl.traces.columns import Indices

MOST_CELLS = 300
CLOSE_UP = 60
LABEL_WIDTH = 46
TALLEST_LABEL = 6  # lines


def caption(result: Result[Explanation]) -> str:
    return "Each row is a part of the formula. The strong colours are the steps that decide."


def figure(result: Result[Explanation]) -> Figure:
    explanation = result.details
    length = explanation.length
    panels = [edges_over(length, MOST_CELLS)]
    if length > MOST_CELLS:
        panels.append(edges_around(explanation.focus, length, CLOSE_UP))
    names = [_name(line.formula, line.depth) for line in explanation.lines]
    heights = np.array([0.3 + 0.14 * name.count("\n") for name in names])
    title = label(explanation.headline, 125)
    whole = new_figure(10, len(panels) * (heights.sum() + 0.6) + 0.7 + 0.17 * title.count("\n"))
    whole.suptitle(title, x=0.01, ha="left", size=10)
    used: set[int] = set()
    for axes, edges in zip(whole.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True):
        cells = np.array([cells_of(line, edges) for line in explanation.lines])
        used.update(np.unique(cells))
        _draw(axes, cells, edges, names, heights)
    keys = [Patch(color=COLORS[cell], label=MEANINGS[cell]) for cell in MEANINGS if cell in used]
    whole.legend(handles=keys, loc="outside lower right", ncols=len(keys))
    return whole


def _name(formula: str, depth: int) -> str:
    indent = "\N{NO-BREAK SPACE}" * 2 * min(depth, 8)
    lines = label(formula, LABEL_WIDTH - len(indent)).splitlines()
    if len(lines) > TALLEST_LABEL:  # its operands have rows of their own
        lines = [*lines[: TALLEST_LABEL - 1], "…"]
    return "\n".join(indent + line for line in lines)


def _draw(axes: Axes, cells: Indices, edges: Indices, names: list[str], heights: Indices) -> None:
    borders = np.append(0, heights.cumsum())
    palette = ListedColormap([COLORS[cell] for cell in Cell])
    axes.pcolormesh(edges - 0.5, borders, cells, cmap=palette, vmin=-0.5, vmax=len(Cell) - 0.5)
    axes.hlines(borders, edges[0] - 0.5, edges[-1] - 0.5, color="white", linewidth=4)
    if len(edges) <= 2 * CLOSE_UP:
        axes.vlines(edges - 0.5, 0, borders[-1], color="white", linewidth=0.6)
    axes.set_yticks(borders[:-1] + heights / 2, names, ha="left", family="monospace", size=8)
    widest = max(len(line) for name in names for line in name.splitlines())
    axes.tick_params("y", length=0, pad=4.85 * widest + 8, labelcolor=INK)
    size = edges[1] - edges[0]
    axes.set(ylim=(borders[-1], 0), xlabel="step" + f", in cells of {size:,}" * bool(size > 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[:].set_visible(False)
