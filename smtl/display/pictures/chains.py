"""Each chain as a small graph: boxes for what comes about, arrows for what the agent does."""

import re
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from smtl.analysis.search.chains.finding import Chains
from smtl.analysis.search.chains.linking import Chain
from smtl.analysis.search.chains.stages import clause, how_often
from smtl.display.findings import Row, baseline_name, group_name, percent
from smtl.display.pictures.style import BLUE, GREY, INK, PALE, label, new_figure
from smtl.display.result import Result
from smtl.display.sentences.findings import CAVEATS

MOST_ROWS = 12
MOST_COMPANIONS = 2
# In inches, which are also the axes' units.
ROW, MARGIN, ARROW, BOX, BOX_HEIGHT = 1.65, 0.15, 1.85, 1.75, 0.62
OVERHANG = 0.55  # of the small print under the last box


def caption(result: Result[Chains]) -> str:
    return (
        "Read each row from left to right. An arrow is what the agent does, and a box is the goal "
        "that ends one tactic and sets off the next. Under a box is what else turns true with it."
    )


def figure(result: Result[Chains]) -> Figure:
    found = result.details
    rows = found.table.to_dicts()
    # The best of each group, then the second best of each, as far as there is room.
    ranks = [sum(r["group"] == row["group"] for r in rows[:i]) for i, row in enumerate(rows)]
    shown = sorted(sorted(range(len(rows)), key=ranks.__getitem__)[:MOST_ROWS])
    stages = max((len(found.chains[i].stages) for i in shown), default=0)
    width, height = max(7.5, MARGIN + stages * (ARROW + BOX) + OVERHANG), max(len(shown), 0.6) * ROW
    whole = new_figure(width, height)
    axes = whole.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    whole.set_layout_engine("none")
    if not shown:
        axes.text(width / 2, height / 2, "No chain was found.", ha="center", va="center", size=12)
    for place, i in enumerate(shown):
        title = _title(rows[i], baseline_name(result), len(found.contrasts) > 1)
        axes.text(MARGIN, place * ROW + 0.24, label(title), weight="bold")
        _draw(axes, found.chains[i], place * ROW + 0.8, found.roles.actions)
    return whole


def _title(row: Row, baseline: str, is_grouped: bool) -> str:
    group = f"{group_name(row['group'])}: " * is_grouped
    caveat = f"; {CAVEATS[row['caveat']]}" if row["caveat"] else ""
    return (
        f"{group}{percent(row['p'])} of {row['total']:,} traces, "
        f"against {percent(row['q'])} of the {baseline}{caveat}"
    )


def _draw(axes: Axes, chain: Chain, y: float, actions: tuple[str, ...]) -> None:
    centred: dict[str, Any] = {"ha": "center", "size": 8.5}
    axes.plot(MARGIN + 0.04, y, "o", color=INK, markersize=5)
    for place, (stage, others) in enumerate(zip(chain.stages, chain.companions, strict=True)):
        start = MARGIN + place * (ARROW + BOX)
        end, middle = start + ARROW, start + ARROW / 2
        style = {"arrowstyle": "-|>", "color": BLUE, "lw": 1.6, "shrinkA": 3, "shrinkB": 2}
        axes.annotate("", (end, y), (start, y), arrowprops=style)
        deed = _wrapped(clause(stage.action, actions).removeprefix("it "), 24, 3)
        axes.text(middle, y - 0.07, deed, va="bottom", color=BLUE, **centred)
        axes.text(
            middle,
            y + 0.08,
            how_often(stage).removeprefix(" for "),
            va="top",
            ha="center",
            size=7.5,
        )
        corner, shape = (end, y - BOX_HEIGHT / 2), "round,pad=0,rounding_size=0.1"
        face = PALE if stage.goal else "white"
        axes.add_patch(
            FancyBboxPatch(corner, BOX, BOX_HEIGHT, shape, facecolor=face, edgecolor=GREY)
        )
        goal = clause(stage.goal, actions) if stage.goal else "the trace ends"
        axes.text(end + BOX / 2, y, _wrapped(goal, 23, 4), va="center", **centred)
        also = "\n".join(_wrapped(clause(f, actions), 48, 1) for f in others[:MOST_COMPANIONS])
        axes.text(end + BOX / 2, y + BOX_HEIGHT / 2 + 0.06, also, va="top", ha="center", size=7.5)


def _wrapped(text: str, width: int, most_lines: int) -> str:
    """Breaks long names after an underscore, where `textwrap` would break them anywhere."""
    lines = [""]
    for piece in re.findall(rf"[^ _]{{1,{width}}}[ _]?|[ _]", label(text)):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    shown = "\n".join(line.rstrip() for line in lines[:most_lines])
    return shown + "…" * (len(lines) > most_lines)
