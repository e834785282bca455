"""What comes before a failure: each sign's shares, and episodes' paths with and without it."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from smtl.analysis.search.why.episodes import Sign, first_steps
from smtl.analysis.search.why.exceptions import Departure
from smtl.analysis.search.why.signs import Diagnoses, Diagnosis
from smtl.display.pictures import states
from smtl.display.pictures.style import GREY, INK, RED, label, new_figure
from smtl.display.result import Result
from smtl.engine.rows import steps_where
from smtl.traces.traces import Traces

_PATHS, _MOST_STEPS = 40, 1000


def figure(result: Result[Diagnoses]) -> Figure:
    found = result.details
    group = next((each for each in found.groups if each.signs), found.groups[0])
    plane = group.signs and states.plane_for([s.condition for s in group.signs], group.numbers)
    heights = [4.0, 0.9 + 0.5 * len(group.signs)][not plane :]
    drawn = new_figure(9, sum(heights))
    parts = drawn.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _draw_shares(parts[-1].subplots(), group)
    if plane:
        _draw_paths(parts[0].subplots(), group, plane)
    drawn.legend(
        handles=states.key_for([str(found.failure), "the others"], [RED, GREY]),
        loc="outside upper right",
        ncols=2,
    )
    return drawn


def caption(result: Result[Diagnoses]) -> str:
    return (
        "The paths of some episodes of each kind, with a dot where the first sign first shows. "
        "The bars give the share of each kind that shows each sign."
    )


def _draw_paths(axes: Axes, group: Diagnosis, plane: states.Plane) -> None:
    def some(traces: Traces) -> Traces:
        return traces.take(np.sort(np.argsort(traces.lots(0, "paths"))[:_PATHS]), _MOST_STEPS)

    failing, condition = some(group.failing), group.signs[0].condition
    for traces, colour in ((some(group.others), GREY), (failing, RED)):
        points = states.coordinates(traces, plane)
        axes.plot(
            *np.insert(points, traces.offsets[1:-1], np.nan, axis=1),
            color=colour,
            linewidth=0.6,
            alpha=0.6,
        )
    firsts = first_steps(failing, steps_where(failing, condition))
    rows = (failing.offsets[:-1] + firsts)[firsts < failing.lengths]
    x, y = states.coordinates(failing, plane)[:, rows]
    axes.scatter(x, y, s=14, color=INK, zorder=3)
    axes.set(xlabel=label(plane[0]), ylabel=label(plane[1]))
    places = [sign.detail.place for sign in group.signs if isinstance(sign.detail, Departure)]
    places += [sign.condition for sign in group.signs if sign.kind is Sign.SITUATION]
    states.draw_boundaries(axes, plane, places)


def _draw_shares(axes: Axes, group: Diagnosis) -> None:
    places = np.arange(len(group.signs))
    axes.barh(places - 0.18, [sign.p for sign in group.signs], 0.34, color=RED)
    axes.barh(places + 0.18, [sign.q for sign in group.signs], 0.34, color=GREY)
    axes.set_yticks(places, [f"{i}  {sign.kind}" for i, sign in enumerate(group.signs, 1)])
    axes.set(xlim=(0, 1), xlabel="share of the episodes")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
