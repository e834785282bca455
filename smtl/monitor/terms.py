"""The graph that a formula is lowered to, and that code is generated from.

A term has a value at each step. It is *late* if that value may need later rows; it then tells its
steps one by one as they are settled. Truth values are True or False, never unknown, and a
missing value is NaN. Templates are code of this package alone: whatever a user wrote, such as a
name or a label, is only ever the value of a constant.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from math import inf, nan
from typing import Any
from weakref import WeakValueDictionary


class TermOp(Enum):
    """What a term does. The comment says what its `data` is."""

    CONSTANT = auto()  # the value
    INPUT = auto()  # a key, such as a column's name
    APPLY = auto()  # two templates: in general, and for operands that are known not to be NaN
    NOT = auto()
    ALL = auto()
    ANY = auto()
    CHOICE = auto()
    PREVIOUS = auto()  # the operands are a term, and the constant for the first step
    MACHINE = auto()  # a Machine
    RESULT = auto()  # the template of a further result of the operand, a machine
    UNTIL = auto()  # a window ahead; what must hold is not late. For a Quota, see `scores`
    QUANTIFIER = auto()  # a Body


@dataclass(frozen=True, eq=False)
class Term:
    """Equal terms are one object, so what several rules share is computed once."""

    op: TermOp
    args: tuple["Term", ...]
    data: Any
    is_late: bool
    variables: frozenset["Term"]  # of quantifiers, as far as it depends on them


@dataclass(frozen=True)
class Machine:
    """Templates for a term with a memory, which is the variable `{s}` and the queue `{q}`.

    `{v}` is a variable for one step. A late operand is given as its news, and `{last}` is the last
    step that is needed of the machine.
    """

    code: str
    result: str = "{s}"
    start: str = "None"  # of `{s}`
    closing: str = ""  # runs at the end of the trace
    tidying: str = ""  # forgets what no longer counts; run only where states may be compared
    others: tuple[str, ...] = ()  # the starts of further variables: `{q}_0`, `{q}_1` and so on
    rests: tuple[tuple[int, Any], ...] | None = None  # operands' values at which it can skip a step
    last: int | None = None  # where it does not depend on what reads the machine
    ahead: int = 0  # how many steps after `last` it needs of late operands
    is_late: bool = False  # its result is news


Lines = list[str]  # of generated code


def block(opening: str, *body: str) -> Lines:
    """A compound statement of generated code, or nothing if it has no body."""
    lines = [f"    {line}" for part in body for line in part.split("\n")]
    return [f"{opening}:", *lines] if lines else []


@dataclass(frozen=True)
class Maker:
    """Makes a fresh object for each trace. Arguments that are makers are made too."""

    kind: Callable[..., Any]
    arguments: tuple[Hashable, ...] = ()

    def __call__(self) -> Any:
        return self.kind(*(x() if isinstance(x, Maker) else x for x in self.arguments))


@dataclass(frozen=True)
class Bound:
    """The key of a quantifier's variable."""

    name: str


_TERMS: WeakValueDictionary[tuple[Any, ...], Term] = WeakValueDictionary()
_LATE = (TermOp.UNTIL, TermOp.QUANTIFIER)


def term(op: TermOp, *args: Term, data: Any = None) -> Term:
    """The one term with these parts, which is made if it does not exist yet."""
    # 1, 1.0 and True are equal in Python, and NaN is not even equal to itself.
    key = op, args, type(data), repr(data) if isinstance(data, float) else data
    if (found := _TERMS.get(key)) is None:
        is_late = op in _LATE or any(arg.is_late for arg in args)
        is_late = data.is_late if op is TermOp.MACHINE else is_late
        variables = frozenset[Term]().union(*(arg.variables for arg in args))
        found = _TERMS[key] = Term(op, args, data, is_late, variables)
        if op is TermOp.INPUT and isinstance(data, Bound):
            vars(found)["variables"] = frozenset([found])
    return found


def constant(value: Hashable) -> Term:
    """A value that is the same at every step."""
    return term(TermOp.CONSTANT, data=value)


def given(key: Hashable) -> Term:
    """A value that each step is handed, such as a column's."""
    return term(TermOp.INPUT, data=key)


class Supplied(Enum):
    """What a step is given besides its columns. The value is the variable that holds it."""

    NOW = "now"
    TICK = "tick"  # the time in nanoseconds, from FIRST_TICK on: an int, or a float as exact
    COUNTED = "counted"  # which gaps work against the formula: a doubts.GapLevel


TRUE, FALSE, UNKNOWN, ZERO, TOP, BOTTOM = map(constant, (True, False, nan, 0.0, inf, -inf))
NOW, TICK, COUNTED = map(given, Supplied)
EQUALS = "{0} == {1}"


def apply(template: str, *args: Term, if_known: str | None = None) -> Term:
    """A Python expression of other terms. `if_known` is a simpler one, for when none is missing."""
    return term(TermOp.APPLY, *args, data=(template, if_known or template))


FIRST = apply("{0} == 0", NOW)


def is_unknown(value: Term) -> Term:
    """Whether a value is NaN."""
    if value.op is TermOp.CONSTANT:
        return constant(value.data != value.data)
    if value in value.variables:
        return FALSE
    return apply("{0} != {0}", value, if_known="False")


def negated(operand: Term) -> Term:
    """`not operand`, without constants or double negations."""
    if operand.op is TermOp.CONSTANT:
        return constant(not operand.data)
    return operand.args[0] if operand.op is TermOp.NOT else term(TermOp.NOT, operand)


def all_of(*operands: Term) -> Term:
    """`and` of the operands."""
    return _joined(TermOp.ALL, TRUE, operands)


def any_of(*operands: Term) -> Term:
    """`or` of the operands."""
    return _joined(TermOp.ANY, FALSE, operands)


def _joined(op: TermOp, neutral: Term, operands: Iterable[Term]) -> Term:
    """The operands that are not late come first, as one."""
    parts = [part for part in dict.fromkeys(operands) if part is not neutral]
    if negated(neutral) in parts:
        return negated(neutral)
    late = [part for part in parts if part.is_late]
    if late and len(parts) > len(late):
        parts = [_joined(op, neutral, (part for part in parts if not part.is_late)), *late]
    return term(op, *parts) if parts[1:] else parts[0] if parts else neutral


def choice(condition: Term, met: Term, otherwise: Term) -> Term:
    """`met if condition else otherwise`, decided now where it can be."""
    if condition.op is TermOp.CONSTANT or met is otherwise:
        return otherwise if condition is FALSE else met
    return term(TermOp.CHOICE, condition, met, otherwise)


def machine(description: Machine, *args: Term) -> Term:
    """A term that keeps state from step to step."""
    return term(TermOp.MACHINE, *args, data=description)


def present_operands(term: Term) -> tuple[Term, ...]:
    """The operands of which a term reads more than the value at the step before."""
    return () if term.op is TermOp.PREVIOUS else term.args


def in_order(roots: Iterable[Term], operands: Callable[[Term], Iterable[Term]]) -> Iterator[Term]:
    """Each term once, after its operands. `roots` may grow meanwhile."""
    seen: set[Term] = set()
    for root in roots:
        pending = [(root, False)]
        while pending:
            found, is_ready = pending.pop()
            if is_ready:
                yield found
            elif found not in seen:
                seen.add(found)
                pending += [(found, True), *((x, False) for x in reversed([*operands(found)]))]
