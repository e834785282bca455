"""Values and atoms at every step, computed on whole columns."""

from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

import numpy as np

from smtl.engine import cells as c
from smtl.engine.cells import ABSENT, EMPTY, UNKNOWN, Cells
from smtl.syntax import nodes as n
from smtl.syntax.bounds import range_values
from smtl.syntax.errors import Error
from smtl.traces.columns import Kind, Mask
from smtl.traces.names import is_action
from smtl.traces.traces import Traces

_ARITHMETIC: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / np.where(b == 0, np.nan, b),  # as in SQL, x / 0 has no value
    "abs": np.abs,
    "sqrt": np.sqrt,
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


class Values:
    """Evaluates checked trees. `where(formula, value)` is the steps where a formula has it."""

    def __init__(self, traces: Traces, where: Callable[[n.Expr, bool], Mask]) -> None:
        self.traces = traces
        self.where = where

    def cells(self, node: n.Expr) -> Cells:
        traces = self.traces
        match node:
            case n.Name(name):
                return self._column(name)
            case n.Number():
                return Cells(Kind.NUMBER, np.asarray(c.plain(node)))
            case n.Label(text):
                return Cells(Kind.LABEL, np.asarray(0), labels=(text,))
            case n.Truth(value):
                return Cells(Kind.BOOLEAN, np.asarray(value))
            case n.Minus(operand):
                return c.computed(np.negative, [self.cells(operand)])
            case n.Arithmetic(op, left, right):
                return c.computed(_ARITHMETIC[op], [self.cells(left), self.cells(right)])
            case n.Call(name, arguments) if name in _ARITHMETIC:
                return c.computed(_ARITHMETIC[name], list(map(self.cells, arguments)))
            case n.Call("step"):
                return Cells(Kind.NUMBER, traces.step_numbers())
            case n.Call("length"):
                return Cells(Kind.NUMBER, traces.at_each_step(traces.lengths))
            case n.Call("prev", (value,)):
                is_first = traces.step_numbers() == 0
                return self.cells(value).take(np.arange(traces.steps) - 1, is_first * UNKNOWN)
            case n.Call("initial", (value,)):
                return self.cells(value).take(traces.at_each_step(traces.offsets[:-1]))
            case n.Call("final", (value,)):
                return self.cells(value).take(traces.at_each_step(traces.offsets[1:] - 1))
            case n.Call("upcoming", (value, event)):
                events = self.where(event, True)
                rows = np.append(np.flatnonzero(events), traces.steps)[np.cumsum(events)]
                ahead = rows < traces.at_each_step(traces.offsets[1:])
                return self.cells(value).take(rows * ahead, ~ahead * ABSENT)
            case n.Call("missing", (value,)):
                lack = self.cells(value).lack
                return Cells(Kind.BOOLEAN, np.asarray(lack is not None and lack > 0))
            case n.Call("matches", (value, n.Label(pattern))):
                text = self.cells(value)
                return c.by_label(text, [fnmatchcase(label, pattern) for label in text.labels])
            case n.Compare(op, left, right):
                return c.compared(op, self.cells(left), self.cells(right))
            case n.Member(value, choices):
                return self._member(self.cells(value), choices)
            case n.Case(branches):
                return self._case(branches)
            case n.Call():
                raise Error(f"{node} cannot be evaluated", node.span)
        true = self.where(node, True)
        return Cells(Kind.BOOLEAN, true, c.lacking(~(true | self.where(node, False)), UNKNOWN))

    def _column(self, name: str) -> Cells:
        column, lack = self.traces.columns[name], None
        if column.known is not None:
            lack = ~column.known * EMPTY
            if is_action(name):  # on a closing row the agent has not acted yet
                lasts = self.traces.offsets[1:] - 1
                lack[lasts] = np.minimum(lack[lasts], UNKNOWN)
        return Cells(column.kind, column.values, lack, column.labels)

    def _member(self, value: Cells, choices: n.Enumeration) -> Cells:
        items = [
            v for i in choices.items for v in (range_values(i) if isinstance(i, n.Range) else [i])
        ]
        tests = [c.among(value, [i for i in items if isinstance(i, n.Label | n.Number)])]
        tests += [
            c.compared("=", value, self.cells(item))
            for item in items
            if not isinstance(item, n.Label | n.Number)
        ]
        found = reduce(np.logical_or, (test.values for test in tests))
        lack = c.worst(*(test.lack for test in tests))
        return Cells(Kind.BOOLEAN, np.asarray(found), None if lack is None else lack * ~found)

    def _case(self, branches: tuple[n.Branch, ...]) -> Cells:
        labels = tuple(dict.fromkeys(branch.label.text for branch in branches))
        codes = np.zeros(self.traces.steps, np.int32)
        lack = np.full(self.traces.steps, EMPTY)
        for branch in branches:
            lack[~self.where(branch.condition, False)] = UNKNOWN
        for branch in reversed(branches):
            taken = self.where(branch.condition, True)
            codes[taken], lack[taken] = labels.index(branch.label.text), 0
        return Cells(Kind.LABEL, codes, lack, labels)
