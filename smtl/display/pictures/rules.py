"""A policy: states coloured by action, with the rules' boundaries, and one episode as a strip."""

from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from smtl.analysis.search.rules.actions import Choices
from smtl.analysis.search.rules.policy import Policies, Policy
from smtl.display.formats import cell_text
from smtl.display.pictures import states
from smtl.display.pictures.style import COLORS, GREY, INK, PALE, label, new_figure
from smtl.display.result import Result
from smtl.display.sentences.conduct import choice_text
from smtl.display.sentences.figures import group_prefix
from smtl.engine.rows import column_of, steps_where
from smtl.syntax import nodes as n
from smtl.syntax.traversal import walk
from smtl.traces.columns import Indices, Kind
from smtl.traces.traces import Traces

_MOST_LISTS, _MOST_STEPS, _MOST_FLAGS = 4, 200, 4
_NAMED = len(COLORS) - 1  # choices with a colour of their own


def figure(result: Result[Policies]) -> Figure:
    found = result.details
    shown = found.lists[:_MOST_LISTS]
    planes = [states.plane_for([rule.condition for rule in p.rules], p.inputs) for p in shown]
    heights = [5.6 if plane else 2.2 for plane in planes]
    drawn = new_figure(9, sum(heights))
    parts = drawn.subfigures(len(shown), squeeze=False, height_ratios=heights)[:, 0]
    for part, policy, plane in zip(parts, shown, planes, strict=True):
        axes = part.subplots(1 + bool(plane), squeeze=False, height_ratios=[2.3, 1][not plane :])[
            :, 0
        ]
        title = group_prefix(policy.key, found.keys)
        if plane:
            _draw_states(axes[0], policy, plane)
            axes[0].set_title(label(f"{title}What it does in each state"))
        _draw_episode(axes[-1], policy, "" if plane else title)
        if isinstance(action := policy.action, Choices):
            names = [choice_text(action, choice) for choice in action.choices[:_NAMED]]
            part.legend(handles=states.key_for(names, COLORS), loc="outside right upper")
    return drawn


def caption(result: Result[Policies]) -> str:
    return (
        "Steps of the episodes that the rules were scored on, coloured by what the agent did. "
        "Dashed lines are the rules' boundaries. The strip is an episode of typical length."
    )


def colours_of(codes: Indices) -> np.ndarray:
    """Red, green and blue for each choice's code: grey for a rare one, and white for none."""
    palette = np.array([to_rgb(colour) for colour in (*COLORS[:_NAMED], GREY, "white")])
    return palette[np.minimum(codes, _NAMED)]


def _draw_states(axes: Axes, policy: Policy, plane: states.Plane) -> None:
    traces, rows = policy.traces, states.some_of(policy.first_rules >= 0)
    if isinstance(policy.action, Choices):
        states.scatter(axes, traces, plane, rows, c=colours_of(policy.action.codes(traces)[rows]))
    else:
        amounts = column_of(traces, policy.action.value).values[rows]
        points = states.scatter(axes, traces, plane, rows, c=amounts, cmap="coolwarm")
        axes.figure.colorbar(points, ax=axes, label=label(policy.action.value))  # type: ignore[arg-type]
    states.draw_boundaries(axes, plane, [rule.condition for rule in policy.rules])


def _draw_episode(axes: Axes, policy: Policy, title: str) -> None:
    traces = policy.traces
    position = int(np.argsort(traces.lengths, kind="stable")[len(traces) // 2])
    episode = traces.take(np.array([position]), _MOST_STEPS)
    first = policy.first_rules[traces.offsets[position] :][: episode.steps]
    axes.set_title(label(f"{title}Episode {cell_text(traces.ids[position])}"))
    axes.set_xlabel("step")
    if not isinstance(action := policy.action, Choices):
        for value, colour, name in (
            (action.value, INK, "it does"),
            (policy.value(), COLORS[1], "the rules give"),
        ):
            amounts = states.coordinates(episode, (value, value))[0]
            axes.plot(np.where(first >= 0, amounts, np.nan), color=colour, linewidth=1, label=name)
        axes.legend(ncols=2)
        return
    strips = {str(flag): _flag_colours(episode, flag) for flag in _flags(policy)}
    strips |= {
        "it does": colours_of(action.codes(episode)),
        "the rules give": colours_of(_given(policy, action, episode, first)),
    }
    axes.imshow(np.array(list(strips.values())), aspect="auto", interpolation="nearest")
    axes.set_yticks(range(len(strips)), [label(name, 24) for name in strips])
    axes.hlines(np.arange(len(strips)) - 0.5, -0.5, episode.steps - 0.5, color="white", linewidth=3)
    axes.spines[:].set_visible(False)
    axes.tick_params(left=False)


def _given(policy: Policy, action: Choices, episode: Traces, first: Indices) -> Indices:
    given = np.full(episode.steps, -1)
    for place, rule in enumerate(policy.rules):
        if rule.gives in action.choices:
            given[first == place] = action.choices.index(rule.gives)
        else:  # it echoes a column
            given[first == place] = replace(action, values=rule.gives).codes(episode)[
                first == place
            ]
    return given


def _flags(policy: Policy) -> list[n.Name]:
    """The Boolean columns that the rules read."""
    names = (
        node for rule in policy.rules for node in walk(rule.condition) if isinstance(node, n.Name)
    )
    columns = policy.traces.columns
    flags = [
        name
        for name in dict.fromkeys(names)
        if columns[name.name].kind is not Kind.LABEL and columns[name.name].is_boolean
    ]
    return [flag for flag in flags if flag not in policy.action.values][:_MOST_FLAGS]


def _flag_colours(episode: Traces, flag: n.Expr) -> np.ndarray:
    return np.array([to_rgb(PALE), to_rgb(INK)])[steps_where(episode, flag).astype(int)]
