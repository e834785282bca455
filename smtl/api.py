"""Formulas on traces from Python, with no session."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from smtl.engine.rows import margins, steps_where
from smtl.engine.search import holds, prepared
from smtl.engine.store import store_of
from smtl.engine.timeline import Floats
from smtl.semantics.reading import Reading
from smtl.semantics.scope import Scope
from smtl.statements.framework.session import explained
from smtl.syntax.errors import Error
from smtl.syntax.nodes import Expr
from smtl.syntax.parser import parse
from smtl.traces.columns import Mask
from smtl.traces.sources import as_traces
from smtl.traces.traces import Traces

T = TypeVar("T")


def check(formula: Expr | str, traces: Any) -> Mask:
    """For each trace, in input order, whether it satisfies `formula`."""
    traces = as_traces(traces)
    if traces.is_streamed:
        return _checked(formula, traces, holds)
    # A tree by its identity too, as equal trees may differ in backticks, and so in meaning.
    key = (id(formula), formula) if isinstance(formula, Expr) else repr(formula)
    return store_of(traces).recall(key, lambda: _checked(formula, traces, prepared))()


def evaluate(formula: Expr | str, traces: Any) -> list[Mask]:
    """For each trace, whether `formula` is true at each of its steps."""
    traces = as_traces(traces)
    return np.split(_checked(formula, traces, steps_where), traces.offsets[1:-1])


def margin(formula: Expr | str, traces: Any) -> Floats:
    """For each trace, by how much it satisfies `formula`, or below 0 fails: STL's robustness."""
    return _checked(formula, as_traces(traces), margins)


def _checked(formula: Expr | str, traces: Traces, use: Callable[[Traces, Expr], T]) -> T:
    if not isinstance(formula, Expr | str):
        raise Error(f"a formula is text or a tree from smtl.parse, not a {type(formula).__name__}")
    tree = parse(formula) if isinstance(formula, str) else formula
    with explained(tree):
        return use(traces, Reading(Scope(), traces).formula(tree))
