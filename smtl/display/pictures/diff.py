"""What changed: each change's rates, and both agents' states around the largest."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from smtl.analysis.search.diff.changes import Change, Differences
from smtl.analysis.search.rules.question import Question
from smtl.display.pictures import states
from smtl.display.pictures.rules import colours_of
from smtl.display.pictures.style import BLUE, COLORS, GREY, label, new_figure
from smtl.display.result import Result
from smtl.display.sentences.conduct import choice_text, where
from smtl.display.sentences.figures import percent
from smtl.engine.rows import steps_where

_MOST_CHANGES = 6
_FADED = 0.8  # of the way to white, for steps outside the situation


def figure(result: Result[Differences]) -> Figure:
    found = result.details
    group = next((each for each in found.groups if each.changes), found.groups[0])
    changes = group.changes[:_MOST_CHANGES]
    plane = changes and states.plane_for([changes[0].condition], group.numbers)
    heights = [3.6, 0.9 + 0.6 * len(changes)][not plane :]
    drawn = new_figure(9, sum(heights))
    parts = drawn.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _draw_rates(parts[-1].subplots(), changes, found.question)
    if plane:
        action, sides = changes[0].action, parts[0].subplots(1, 2, sharex=True, sharey=True)
        for axes, traces, title in zip(sides, group.traces, ("Old", "New"), strict=True):
            codes, inside = action.codes(traces), steps_where(traces, changes[0].condition)
            rows = states.some_of(codes >= 0)
            rows = rows[np.argsort(inside[rows], kind="stable")]
            colours = colours_of(codes[rows])
            colours += (1 - colours) * _FADED * ~inside[rows, None]
            states.scatter(axes, traces, plane, rows, c=colours)
            axes.set_title(title)
        for axes in sides:
            states.draw_boundaries(axes, plane, [changes[0].condition])
        names = [choice_text(action, choice) for choice in action.choices[: len(COLORS) - 1]]
        parts[0].legend(handles=states.key_for(names, COLORS), loc="outside right upper")
    return drawn


def caption(result: Result[Differences]) -> str:
    return (
        "Steps of unseen episodes, coloured by what each agent did, and in full colour in the "
        "situation of the largest change. The bars show how often each makes the new choice there."
    )


def _draw_rates(axes: Axes, changes: tuple[Change, ...], question: Question) -> None:
    places = np.arange(len(changes))
    for side, (name, colour) in enumerate((("old", GREY), ("new", BLUE))):
        rates = [change.new_rates[side] for change in changes]
        bars = axes.barh(places + 0.36 * side - 0.18, rates, 0.34, color=colour, label=name)
        axes.bar_label(bars, list(map(percent, rates)), padding=3)
    names = [
        f"{choice_text(c.action, c.new)}, when {where(c.condition, question)}" for c in changes
    ]
    axes.set_yticks(places, [label(name, 50) for name in names])
    axes.set(xlim=(0, 1), xlabel="share of the steps in that situation")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.invert_yaxis()
    axes.legend(loc="upper left", bbox_to_anchor=(1.1, 1))
