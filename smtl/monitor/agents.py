"""Runs a value, such as the list that `rules` defines, as an agent."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from smtl.monitor.monitors import ValueMonitor
from smtl.monitor.rows import Row
from smtl.semantics.imports import definitions_in
from smtl.syntax import nodes as n
from smtl.syntax.bounds import window_of
from smtl.syntax.errors import Error, ParseError, abridged, suggest
from smtl.syntax.expansion import Definitions, definitions_of, expand
from smtl.syntax.inspection import features, looks_ahead
from smtl.syntax.traversal import fold, walk
from smtl.traces.names import action_columns, is_action


class Agent:
    """Gives the action for each state, and remembers the past as its rules need it.

    `source` is a session, the path of a script, a script's text, or a value. `name` picks a value
    where several are defined. Values `NAME.COLUMN` are the columns of one action. A single value is
    the column `column`, by default `action`: that is where the rules read its earlier actions.
    `actions` turns labels into what the environment takes: a dictionary, or the labels of 0, 1, ….
    """

    def __init__(
        self,
        source: Any,
        name: str | None = None,
        *,
        actions: Mapping[Any, Any] | Sequence[str] | None = None,
        column: str | None = None,
        time: str | None = None,
    ) -> None:
        found = _values_in(source, name)
        self.is_joint = not isinstance(found, n.Expr)
        if isinstance(found, n.Expr):
            states = {x for x in fold(found, _read_at_once) if not is_action(x)}
            read = action_columns(x for x in features(found) if x not in states)
            found = {column or (read[0] if len(read) == 1 else "action"): found}
        self.values = found
        self.actions = _coded(actions, found)
        self.columns = tuple(dict.fromkeys(x for v in found.values() for x in features(v)))
        present = frozenset[str]().union(*(fold(v, _read_at_once) for v in found.values()))
        if own := sorted(present & found.keys()):
            hint = f"an agent can read its earlier actions, as in prev({own[0]}) or Y({own[0]} = …)"
            raise Error(f"these rules read the {own[0]} that they are to give", hint=hint)
        self._later = dict.fromkeys(name for name in self.columns if name not in present)
        self._monitors = {key: ValueMonitor(value, time=time) for key, value in found.items()}
        self.reset()

    def reset(self) -> None:
        """Starts on a new episode."""
        for monitor in self._monitors.values():
            monitor.reset()
        self._row: dict[str, Any] | None = None  # of the latest step, until it is complete

    def act(self, state: Row) -> Any:
        """The action in this state, by column if it has several. None if no rule fits."""
        if not hasattr(state, "keys"):
            raise Error(
                f"a state maps names to values, and this is of type {type(state).__name__}",
                hint=f"these rules read {abridged(self.columns)}",
            )
        self._complete()
        row, chosen = {**self._later, **state}, {}
        for column, monitor in self._monitors.items():
            if not (told := monitor.peek(row)):
                raise Error("these rules cannot give an action before the episode has ended")
            (chosen[column],) = told.values()
        self._row = {**chosen, **state}
        given = {column: self._encoded(column, value, row) for column, value in chosen.items()}
        return given if self.is_joint else next(iter(given.values()))

    def observe(self, outcome: Row) -> None:
        """Adds what followed the latest action: its `reward`, say, or the action really taken."""
        if self._row is None:
            raise Error("this agent has not acted yet")
        self._row.update(outcome)

    def _complete(self) -> None:
        if self._row is None:
            return
        if absent := [name for name in self._later if name not in self._row]:
            raise Error(
                f"these rules read an earlier {absent[0]}, which the last step did not have",
                hint=f"put it in the state, or after act() call observe({{{absent[0]!r}: …}})",
            )
        row, self._row = self._row, None
        for monitor in self._monitors.values():
            monitor.step(row)

    def _encoded(self, column: str, value: Any, row: Row) -> Any:
        if type(value) is float and value.is_integer() and _is_whole(self.values[column], row):
            value = int(value)
        return self.actions.get(value, value)


def _values_in(source: Any, name: str | None) -> n.Expr | dict[str, n.Expr]:
    if isinstance(source, n.Expr):
        return expand(source)
    if hasattr(source, "scope"):  # a session, which stands in a later layer
        return _chosen(source.scope.formulas, name)
    if not isinstance(source, str | PathLike):
        hint = "give a session, the path of a script, or its text"
        raise Error(f"an agent cannot be made from a {type(source).__name__}", hint=hint)
    if isinstance(source, PathLike) or (source.lower().endswith(".smtl") and "\n" not in source):
        return _chosen(definitions_in(Path(source)), name)
    try:
        return expand(source)
    except ParseError as as_value:
        try:
            return _chosen(definitions_of(source), name)
        except ParseError as as_script:  # whichever reading got further
            errors = as_script, as_value
            raise max(errors, key=lambda error: error.span.start if error.span else 0) from None


def _chosen(definitions: Definitions, name: str | None) -> n.Expr | dict[str, n.Expr]:
    values = {key: found for key, found in definitions.items() if found.kind == "value"}
    if name is None:
        parts = {part for found in values.values() for part in found.needs}
        names = sorted({key.split(".")[0] for key, x in values.items() if x not in parts})
        if len(names) != 1:
            hint = f"name one of {abridged(names)}" if names else "run: rules on SET as NAME"
            raise Error(f"this defines {len(names) or 'no'} values, and an agent is one", hint=hint)
        name = names[0]
    if name in definitions and not definitions[name].parameters:
        return expand(n.Name(name), definitions)
    columns = [key for key in values if key.startswith(f"{name}.")]
    if not columns:
        raise Error(f"there is no value {name}", hint=suggest(name, values, "values"))
    return {key.removeprefix(f"{name}."): values[key].body for key in columns}


def _coded(
    actions: Mapping[Any, Any] | Sequence[str] | None, values: Mapping[str, n.Expr]
) -> dict[Any, Any]:
    if actions is None:
        return {}
    codes = {**actions} if isinstance(actions, Mapping) else {x: i for i, x in enumerate(actions)}
    for given in (given for value in values.values() for given in _branches(value)):
        if isinstance(given, n.Label) and given.text not in codes:
            hint = suggest(given.text, map(str, codes), "actions")
            raise Error(f"the rules give {given}, which is not among the actions", given.span, hint)
    return codes


def _branches(value: n.Expr) -> list[n.Expr]:
    if not isinstance(value, n.Case):
        return [value]
    return [given for branch in value.branches for given in _branches(branch.label)]


def _is_whole(value: n.Expr, row: Row) -> bool:
    """Whether what it gives is made of whole numbers and integer columns, so that it indexes."""
    parts = [part for given in _branches(value) for part in walk(given)]
    return all("." not in str(x) for x in parts if isinstance(x, n.Number)) and all(
        isinstance(row.get(x.name), Integral) for x in parts if isinstance(x, n.Name)
    )


def _read_at_once(node: n.Node, parts: list[frozenset[str]]) -> frozenset[str]:
    """The columns whose present value a node reads. One that reads the future is refused."""
    if isinstance(node, n.Name):
        return frozenset([node.name])
    if looks_ahead(node):
        raise Error(f"an agent cannot see the future, and {node} reads it", node.span)
    if isinstance(node, n.Shift) or (isinstance(node, n.Call) and node.name == "prev"):
        return frozenset()
    if isinstance(node, n.Window | n.Until | n.Call) and window_of(node.bounds).low:
        parts = parts[:1] if isinstance(node, n.Until) else []
    return frozenset[str]().union(*parts)
