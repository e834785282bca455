"""Formulas on traces from Python, with no session."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from smtl.display.sentences.checks import on_gapped_passes
from smtl.engine.rows import margins, steps_where
from smtl.engine.search import Search, prepared
from smtl.engine.store import store_of
from smtl.engine.timeline import Floats
from smtl.engine.undecided import first_gap
from smtl.feedback import notice
from smtl.semantics.gaps import certain
from smtl.semantics.reading import Reading
from smtl.semantics.scope import Scope
from smtl.semantics.types import Schema
from smtl.statements.framework.session import explained
from smtl.syntax.errors import Error
from smtl.syntax.nodes import Expr
from smtl.syntax.parser import parse
from smtl.traces.columns import Mask
from smtl.traces.sources import as_traces
from smtl.traces.traces import Traces

T = TypeVar("T")


def check(formula: Expr | str, traces: Any) -> Mask:
    """For each trace, in input order, whether it satisfies `formula`.

    Passes that rest on a number or Boolean that is missing in mid-trace get a notice.
    """
    traces = as_traces(traces)
    if traces.is_streamed:
        return _checked(formula, traces, _holds_noting_gaps)
    # A tree by its identity too, as equal trees may differ in backticks, and so in meaning.
    key = (id(formula), formula) if isinstance(formula, Expr) else repr(formula)
    return store_of(traces).recall(key, lambda: _checked(formula, traces, _prepared))()


def evaluate(formula: Expr | str, traces: Any) -> list[Mask]:
    """For each trace, whether `formula` is true at each of its steps."""
    traces = as_traces(traces)
    return np.split(_checked(formula, traces, steps_where), traces.offsets[1:-1])


def margin(formula: Expr | str, traces: Any) -> Floats:
    """For each trace, by how much it satisfies `formula`, or below 0 fails: STL's robustness."""
    return _checked(formula, as_traces(traces), margins)


def _prepared(traces: Traces, formula: Expr) -> Callable[[], Mask]:
    """The notice comes once, as the others do, so that later calls cost no more."""
    if certain(formula, Schema(traces)) is not formula:
        _holds_noting_gaps(traces, formula)
    return prepared(traces, formula)


def _holds_noting_gaps(traces: Traces, formula: Expr) -> Mask:
    search = Search([formula, certain(formula, Schema(traces))], [traces])
    passes, is_certain = search.verdicts()[:, 0]
    if len(undecided := np.flatnonzero(passes & ~is_certain)):
        gap = first_gap(formula, traces, int(undecided[0]))
        notice(on_gapped_passes(str(formula), traces.ids.gather(undecided), gap))
    return np.asarray(passes)


def _checked(formula: Expr | str, traces: Traces, use: Callable[[Traces, Expr], T]) -> T:
    if not isinstance(formula, Expr | str):
        raise Error(f"a formula is text or a tree from smtl.parse, not a {type(formula).__name__}")
    tree = parse(formula) if isinstance(formula, str) else formula
    with explained(tree):
        return use(traces, Reading(Scope(), traces).formula(tree))
