"""Finds the quantifiers whose instances need run only at the rows that mention their value.

In `id = v -> O[0,9](id = v & login)` nothing happens to v's instance at a row about another id: it
gives true, and its state could as well be left alone. A step then costs the same however many
values there are.
"""

from collections.abc import Collection
from enum import Enum
from typing import Any

from smtl.monitor import terms as t
from smtl.monitor.compiling import function_of
from smtl.monitor.terms import Term, TermOp


class _Idle(Enum):
    """What a term does over the rows that do not mention the value, if it is not a constant."""

    STEADY = "keeps one value"
    VARIES = "may change"
    BUSY = "has a state that needs those rows"


def steps_to_rest(root: Term, variable: Term, compared: Collection[Term], top: Any) -> int | None:
    """How many more rows an instance needs after a mention. None if it can never rest.

    It is taken that the terms that the variable is `compared` with are known.
    """
    unknown, delays = set(map(t.is_unknown, compared)), 0
    idle: dict[Term, Any] = {}
    for term in t.in_order([root], lambda x: x.args):
        parts = [idle[arg] for arg in term.args]
        if term in unknown or variable in term.args:
            idle[term] = False
        elif term.op in (TermOp.MACHINE, TermOp.PREVIOUS) and variable in term.variables:
            idle[term] = _with_state(term, parts)
            delays += term.op is TermOp.PREVIOUS
        else:
            idle[term] = _without_state(term, parts)
    can_rest = not root.is_late and idle[root] == top and _Idle.BUSY not in idle.values()
    return delays if can_rest else None


def _with_state(term: Term, parts: list[Any]) -> Any:
    if term.op is TermOp.PREVIOUS:
        return _Idle.BUSY if parts[0] is _Idle.VARIES else _Idle.STEADY
    rests = term.data.rests
    if rests is None or any(parts[place] != value for place, value in rests):
        return _Idle.BUSY
    return _Idle.VARIES if term.args[0] in (t.NOW, t.TICK) else _Idle.STEADY


def _without_state(term: Term, parts: list[Any]) -> Any:
    is_constant = not any(isinstance(part, _Idle) for part in parts)
    match term.op:
        case TermOp.CONSTANT:
            return term.data
        case TermOp.NOT if is_constant:
            return not parts[0]
        case TermOp.ALL | TermOp.ANY if is_constant or (term.op is TermOp.ANY) in parts:
            return (term.op is TermOp.ANY) == ((term.op is TermOp.ANY) in parts)
        case TermOp.CHOICE if not isinstance(parts[0], _Idle):
            return parts[1] if parts[0] else parts[2]
        case TermOp.APPLY if is_constant and not any(map(callable, parts)):
            return function_of(term.data[0], len(parts))(*parts)
        case TermOp.NOT | TermOp.ALL | TermOp.ANY | TermOp.CHOICE | TermOp.APPLY if (
            _Idle.VARIES not in parts
        ):
            return _Idle.VARIES if any(map(callable, parts)) else _Idle.STEADY
    return _Idle.VARIES
