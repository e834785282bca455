"""What a verdict owes to gaps: numbers or Booleans that are missing in mid-trace.

`G(z <= 120)` passes over a step with no z. To find such passes a formula is rewritten, so that each
atom that reads a gap has whichever value hurts. The result is an ordinary checked formula.
"""

from collections.abc import Callable

from smtl.semantics.gap_bounds import Gaps, any_of
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Kind
from smtl.traces.names import closing_marks


def certain(formula: n.Expr, schema: Schema) -> n.Expr:
    """Holds where a checked formula does without resting on a gap.

    It is `formula` itself where no gap can matter.
    """
    return gaps_in(schema).bound(formula, hopeful=False)


def known(formula: n.Expr) -> n.Expr:
    """True at the steps where `formula` is true or false."""
    return n.Or((formula, n.Not(formula)))


def gaps_in(schema: Schema, counted: Callable[[n.Expr], n.Expr] = lambda source: n.TRUE) -> Gaps:
    """The gaps of these traces. For `counted`, see `Gaps`."""
    return Gaps(lambda name: _mid_trace(schema) if _may_lack(schema, name) else n.FALSE, counted)


def _may_lack(schema: Schema, name: str) -> bool:
    return schema.type_of(name).kind is not Kind.LABEL and any(
        traces.is_streamed or traces.columns[name].known is not None for traces in schema.sets
    )


def _mid_trace(schema: Schema) -> n.Expr:
    """Not the closing row, which holds the last state and has no action, or no reward."""
    lacks_one = any_of(n.Call("missing", (n.Name(name),)) for name in closing_marks(schema.names))
    inner = n.Or((n.Shift("X", n.TRUE), n.Not(lacks_one)))
    if any(traces.observed == "after" for traces in schema.sets):
        return n.And((inner, n.Shift("Y", n.TRUE)))  # such a log lacks the first state
    return inner
