"""A plan's routes as small graphs: boxes for what comes about, arrows for what the agent does."""

import re
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from smtl.analysis.search.plans.stages import Route
from smtl.display.pictures.style import BLUE, GREY, INK, PALE, label, new_figure
from smtl.display.sentences.plan import clause, deed
from smtl.feedback import counted

CAPTION = (
    "Read each row from left to right. A box is what comes about, with the share of episodes that "
    "get so far. An arrow is a stage, with its usual length and any action that fills it or ends "
    "it. Under a box is what else turns true with it."
)
MOST_COMPANIONS = 2
# In inches, which are also the axes' units.
ROW, MARGIN, ARROW, BOX, BOX_HEIGHT = 1.65, 0.15, 1.6, 1.75, 0.7
OVERHANG = 0.55  # of the small print under the last box


def routes_figure(rows: Sequence[tuple[str, Route]], actions: Sequence[str]) -> Figure:
    """A row for each route, under its title."""
    stages = max((len(route.stages) for _, route in rows), default=0)
    width, height = max(7.5, MARGIN + stages * (ARROW + BOX) + OVERHANG), max(len(rows), 0.6) * ROW
    whole = new_figure(width, height)
    axes = whole.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    whole.set_layout_engine("none")
    if not rows:
        axes.text(width / 2, height / 2, "No chain was found.", ha="center", va="center", size=12)
    for place, (title, route) in enumerate(rows):
        axes.text(MARGIN, place * ROW + 0.24, label(title), weight="bold")
        _draw(axes, route, place * ROW + 0.85, actions)
    return whole


def _draw(axes: Axes, route: Route, y: float, actions: Sequence[str]) -> None:
    centred: dict[str, Any] = {"ha": "center", "size": 8.5}
    small: dict[str, Any] = {"ha": "center", "size": 7.5}
    axes.plot(MARGIN + 0.04, y, "o", color=INK, markersize=5)
    for place, stage in enumerate(route.stages):
        start = MARGIN + place * (ARROW + BOX)
        end, middle, centre = start + ARROW, start + ARROW / 2, start + ARROW + BOX / 2
        style = {"arrowstyle": "-|>", "color": BLUE, "lw": 1.6, "shrinkA": 3, "shrinkB": 2}
        axes.annotate("", (end, y), (start, y), arrowprops=style)
        deeds = [deed(stage.action, actions)] if stage.action else []
        deeds += [f"at last {deed(stage.last_action, actions)}"] if stage.last_action else []
        above = _wrapped(", ".join(deeds), 22, 3)
        axes.text(middle, y - 0.07, above, va="bottom", color=BLUE, **centred)
        axes.text(middle, y + 0.08, counted(round(stage.length), "step"), va="top", **small)
        corner, shape = (end, y - BOX_HEIGHT / 2), "round,pad=0,rounding_size=0.1"
        face = PALE if stage.goal else "white"
        axes.add_patch(
            FancyBboxPatch(corner, BOX, BOX_HEIGHT, shape, facecolor=face, edgecolor=GREY)
        )
        goal = clause(stage.goal, actions) if stage.goal else "the trace ends"
        axes.text(centre, y, _wrapped(goal, 23, 4), va="center", **centred)
        share = f"{stage.share:.0%}" if stage.goal else ""
        axes.text(centre, y - BOX_HEIGHT / 2 - 0.04, share, va="bottom", **centred)
        also = (_wrapped(clause(f, actions), 48, 1) for f in stage.companions[:MOST_COMPANIONS])
        axes.text(centre, y + BOX_HEIGHT / 2 + 0.06, "\n".join(also), va="top", **small)


def _wrapped(text: str, width: int, most_lines: int) -> str:
    """Breaks long names after an underscore, where `textwrap` would break them anywhere."""
    lines = [""]
    for piece in re.findall(rf"[^ _]{{1,{width}}}[ _]?|[ _]", label(text)):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    shown = "\n".join(line.rstrip() for line in lines[:most_lines])
    return shown + "…" * (len(lines) > most_lines)
