"""Values and atoms at every step, computed on whole columns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from smtl.engine import cells as c
from smtl.engine.aggregates import aggregate
from smtl.engine.cells import ABSENT, EMPTY, UNKNOWN, Cells, Lack
from smtl.engine.clocked import clocked
from smtl.engine.copies import Copies, Inherited
from smtl.engine.margins import margin
from smtl.engine.quantifiers import quantified
from smtl.engine.store import store_of
from smtl.semantics.patterns import TEXT_TESTS, fitting
from smtl.syntax import nodes as n
from smtl.syntax.bounds import range_values
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS
from smtl.traces.columns import Kind, Mask
from smtl.traces.masks import latest_among
from smtl.traces.names import is_action
from smtl.traces.traces import Traces

# As in SQL, x / 0 has no value; nor has what amounts to it.
_ARITHMETIC: dict[str, Any] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": lambda a, b: a / np.where(b == 0, np.nan, b),
    "^": lambda a, b: np.where((a == 0) & (b < 0), np.nan, a**b),
    "log": lambda a: np.log(np.where(a == 0, np.nan, a)),
    "abs": np.abs,
    "sqrt": np.sqrt,
    "sign": np.sign,
    "exp": np.exp,
    "sin": np.sin,
    "cos": np.cos,
    "atan2": np.arctan2,
    "mod": lambda a, b: a % np.where(b == 0, np.nan, b),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


@dataclass(frozen=True)
class Values:
    """The `Evaluator`. It hands formulas to `steps_where`, which comes back for their atoms."""

    traces: Traces
    steps_where: Callable[[Traces, n.Expr, bool], Mask]

    def where(self, formula: n.Expr, value: bool = True) -> Mask:
        return self.steps_where(self.traces, formula, value)

    def on(self, traces: Traces) -> "Values":
        return replace(self, traces=traces)

    def atom(self, node: n.Expr, value: bool) -> Mask:
        """`where`, for a formula that the plan takes as an input."""
        match node:
            case n.Window() | n.Until():
                return clocked(self, node) if value else ~self.where(node)
            case n.Quantifier():
                return quantified(self, node, value)
            case Inherited(formula) if isinstance(self.traces, Copies):
                return self.traces.parent.where(formula, value)[self.traces.rows]
        return c.stretched(np.asarray(self.cells(node).where(value)), self.traces.steps)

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
            case n.Call():
                return self._call(node)
            case n.Compare(op, left, right):
                return c.compared(op, self._side(left, right), self._side(right, left))
            case n.Member(value, choices):
                return self._member(self.cells(value), choices)
            case n.Case(branches):
                return store_of(traces).recall(node, lambda: self._case(branches))
            case n.Variable() if isinstance(traces, Copies):
                return traces.variable
            case Inherited(value) if isinstance(traces, Copies):
                return traces.parent.cells(value).take(traces.rows)
            case n.Variable() | n.Parameter() | n.Given() | n.Range():
                raise Error(f"{node} has no value here", node.span)
        true = self.where(node, True)
        return Cells(Kind.BOOLEAN, true, c.lacking(~(true | self.where(node, False)), UNKNOWN))

    def _side(self, value: n.Expr, other: n.Expr) -> Cells:
        """What is computed to be compared with a number is kept, as other numbers often follow."""
        if isinstance(other, n.Number) and isinstance(value, n.Arithmetic | n.Call):
            return store_of(self.traces).recall(value, lambda: self.cells(value))
        return self.cells(value)

    def _call(self, node: n.Call) -> Cells:
        traces = self.traces
        match node.name, node.arguments:
            case name, arguments if name in _ARITHMETIC:
                return c.computed(_ARITHMETIC[name], list(map(self.cells, arguments)))
            case "step", _:
                return Cells(Kind.NUMBER, traces.step_numbers())
            case "length", _:
                return Cells(Kind.NUMBER, traces.at_each_step(traces.lengths))
            case "prev", (value,):
                is_first = traces.step_numbers() == 0
                return self.cells(value).take(np.arange(traces.steps) - 1, is_first * UNKNOWN)
            case "initial", (value,):
                return self.cells(value).take(traces.at_each_step(traces.offsets[:-1]))
            case "final", (value,):
                return self.cells(value).take(traces.at_each_step(traces.offsets[1:] - 1))
            case "upcoming", (value, event):
                events = self.where(event)
                rows = np.append(np.flatnonzero(events), traces.steps)[np.cumsum(events)]
                ahead = rows < traces.at_each_step(traces.offsets[1:])
                return self.cells(value).take(rows * ahead, ~ahead * ABSENT)
            case "last", (value, event):
                return self._latest(self.cells(value), self.where(event), ABSENT)
            case "last", (value,):
                if (cells := self.cells(value)).lack is None:
                    return cells
                return self._latest(cells, cells.lack == 0, EMPTY)
            case "missing", (value,):
                lack = self.cells(value).lack
                return Cells(Kind.BOOLEAN, np.asarray(lack is not None and lack > 0))
            case "margin", (formula,):
                return store_of(traces).recall(node, lambda: margin(self, formula))
            case name, (value, n.Label() as pattern) if name in TEXT_TESTS:
                text = self.cells(value)
                return c.by_label(text, fitting(name, pattern, text.labels))
            case name, _ if name in FUNCTIONS and FUNCTIONS[name].aggregate:
                return store_of(traces).recall(node, lambda: aggregate(self, node))
        raise Error(f"{node} cannot be evaluated", node.span)

    def _latest(self, cells: Cells, events: Mask, before_any: np.int8) -> Cells:
        traces = self.traces
        rows = latest_among(events)
        return cells.take(rows, (rows < traces.at_each_step(traces.offsets[:-1])) * before_any)

    def _column(self, name: str) -> Cells:
        column, lack = self.traces.columns[name], None
        if column.known is not None:
            lack = ~column.known * EMPTY
            if is_action(name):  # on a closing row the agent has not acted yet
                lasts = self.traces.offsets[1:] - 1
                lack[lasts] = np.minimum(lack[lasts], UNKNOWN)
            elif self.traces.observed == "after":  # such a log lacks the first state
                firsts = self.traces.offsets[:-1][self.traces.lengths > 1]
                firsts = firsts[column.known[firsts + 1]]
                lack[firsts] = np.minimum(lack[firsts], UNKNOWN)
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
        """With no branch taken it is like an empty cell, or unknown if a condition is."""
        given = [self.cells(branch.label) for branch in branches]
        kinds = {cells.kind for cells in given}
        kind = next(kind for kind in (Kind.LABEL, Kind.NUMBER, Kind.BOOLEAN) if kind in kinds)
        labels = tuple(dict.fromkeys(label for cells in given for label in cells.labels))
        choices = [c.recoded(x, labels) if x.labels else x.values for x in given]
        dtype = np.int32 if kind is Kind.LABEL else np.result_type(*{x.dtype for x in choices})
        values, taken = np.zeros(self.traces.steps, dtype), np.zeros(self.traces.steps, bool)
        lack: Lack = np.full(self.traces.steps, EMPTY)
        for branch, cells, choice in zip(branches, given, choices, strict=True):
            chosen = self.where(branch.condition) & ~taken
            taken |= chosen
            np.copyto(values, choice, where=chosen, casting="unsafe")
            np.copyto(lack, 0 if cells.lack is None else cells.lack, where=chosen)
        for branch in () if taken.all() else branches:
            lack[~(taken | self.where(branch.condition, False))] = UNKNOWN
        is_written = all(cells.is_written or not cells.values.ndim for cells in given)
        return Cells(kind, values, lack if lack.any() else None, labels, is_written)
