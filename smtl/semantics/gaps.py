"""What a verdict owes to gaps: numbers or Booleans that are missing in mid-trace.

`G(z <= 120)` passes over a step with no z. To find such passes a formula is rewritten, so that each
atom that reads a gap has whichever value hurts. The result is an ordinary checked formula.
"""

from collections.abc import Callable

from smtl.semantics.gap_bounds import Gaps, any_of
from smtl.semantics.sorts import Sorts
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Kind
from smtl.traces.names import closing_marks


def certain(formula: n.Expr, schema: Schema) -> n.Expr:
    """Holds where a checked formula does without resting on a gap.

    It is `formula` itself where no gap can matter.
    """
    return gaps_in(formula, schema).bound(formula, hopeful=False)


def known(formula: n.Expr) -> n.Expr:
    """True at the steps where `formula` is true or false."""
    return n.Or((formula, n.Not(formula)))


def gaps_in(
    formula: n.Expr, schema: Schema, counted: Callable[[n.Expr], n.Expr] = lambda source: n.TRUE
) -> Gaps:
    """The gaps that `formula` can meet in these traces. For `counted`, see `Gaps`."""

    def lacking(name: str) -> n.Expr:
        if _is_label(name, formula, schema):
            return n.FALSE
        may_lack = any(t.is_streamed or t.columns[name].known is not None for t in schema.sets)
        return _mid_trace(schema) if may_lack else n.FALSE

    return Gaps(lacking, counted)


def _is_label(name: str, formula: n.Expr, schema: Schema) -> bool:
    """A column with no values is of the sort of what `formula` compares it with."""
    if (kind := schema.type_of(name).kind) is not None:
        return kind is Kind.LABEL
    sorts = Sorts([formula], are_formulas=True)
    if (used_as := sorts.kind(name)) is not None:
        return used_as is Kind.LABEL
    peers = (other for other in sorts.columns if sorts.group(other) == sorts.group(name))
    return any(schema.type_of(other).kind is Kind.LABEL for other in peers)


def _mid_trace(schema: Schema) -> n.Expr:
    """Not the closing row, which holds the last state and has no action, or no reward."""
    lacks_one = any_of(n.Call("missing", (n.Name(name),)) for name in closing_marks(schema.names))
    inner = n.Or((n.Shift("X", n.TRUE), n.Not(lacks_one)))
    if any(traces.observed == "after" for traces in schema.sets):
        return n.And((inner, n.Shift("Y", n.TRUE)))  # such a log lacks the first state
    return inner
