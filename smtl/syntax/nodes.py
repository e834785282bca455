"""The immutable tree of a formula or value.

Positional fields make a node what it is. Keyword fields, such as `span`, only say how it was
written, and take no part in equality.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from decimal import Decimal
from functools import singledispatch
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

from smtl.syntax.errors import Error
from smtl.syntax.operators import OPERATORS, Operator, Shape
from smtl.syntax.source import Span

T = TypeVar("T")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """Any part of a tree. Nodes are equal by their structure, wherever in a text they stood.

    Every subclass is a frozen dataclass too.
    """

    span: Span | None = field(default=None, kw_only=True)
    size: int = field(init=False)
    depth: int = field(init=False)
    _hash: int = field(init=False)
    _is_level: ClassVar[bool] = True  # of nesting

    def __init_subclass__(cls) -> None:
        dataclass(cls, frozen=True, eq=False, repr=False)

    def __post_init__(self) -> None:
        # Stored once, so that asking is cheap even where expansion shares subtrees.
        size, depth, parts, children = 1, -1, self.parts(), []
        for part in parts:
            for child in part if type(part) is tuple else (part,):
                if isinstance(child, Node):
                    children.append(child)
                    size += child.size
                    depth = max(depth, child.depth)
        depth = max(0, depth + self._is_level)
        vars(self).update(
            size=size, depth=depth, _hash=hash((type(self), parts)), _children=tuple(children)
        )

    def parts(self) -> tuple[Any, ...]:
        """The positional fields."""
        return tuple(map(vars(self).__getitem__, self.__match_args__))

    def parts_with(self, children: Iterable[Any]) -> list[Any]:
        """The positional fields, with these in the places of the children."""
        supply = iter(children)

        def replaced(part: Any) -> Any:
            if isinstance(part, tuple):
                return tuple(next(supply) for _ in part)
            return next(supply) if isinstance(part, Node) else part

        return list(map(replaced, self.parts()))

    def children(self) -> Iterator["Node"]:
        return iter(vars(self)["_children"])

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self.size == 1:
            return type(other) is type(self) and self.parts() == other.parts()
        pairs: list[tuple[Any, Any]] = [(self, other)]
        while pairs:
            a, b = pairs.pop()
            if a is b:
                continue
            if isinstance(a, Node):
                if type(a) is not type(b) or a._hash != b._hash:
                    return False
                pairs += zip(a.parts(), b.parts(), strict=True)
            elif isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
                pairs += zip(a, b, strict=True)
            elif a != b:
                return False
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        # Flat, as pickle recurses; and without `_hash`, which differs between processes.
        records: list[_Record] = []

        def record(node: Node, children: list[int]) -> int:
            written = {f.name: getattr(node, f.name) for f in fields(node) if f.kw_only}
            records.append((type(node), node.parts_with(children), written))
            return len(records) - 1

        fold(self, record)
        return _restore, (records,)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        def text(node: Node, children: list[str]) -> str:
            parts = node.parts_with(map(_Verbatim, children))
            pairs = zip(node.__match_args__, parts, strict=True)  # type: ignore[var-annotated]
            return f"{type(node).__name__}({', '.join(f'{name}={part!r}' for name, part in pairs)})"

        return fold(self, text)

    def __str__(self) -> str:
        return text_of(self)


def fold(
    root: Node, combine: Callable[[Node, list[T]], T], opaque: tuple[type[Node], ...] = ()
) -> T:
    """Computes `combine(node, results of its children)` from the leaves up.

    Nodes of the `opaque` classes count as leaves.
    """
    if root.size == 1:
        return combine(root, [])
    done: dict[int, T] = {}
    pending = [(root, False)]
    while pending:
        node, ready = pending.pop()
        if ready:
            done[id(node)] = combine(node, [done[id(child)] for child in node.children()])
        elif id(node) in done:
            continue
        elif isinstance(node, opaque):
            done[id(node)] = combine(node, [])
        else:
            pending.append((node, True))
            pending += [(child, False) for child in reversed(list(node.children()))]
    return done[id(root)]


@singledispatch
def text_of(node: object) -> str:
    """A node as SMTL. The printer, which knows every kind of node, registers itself here."""
    raise NotImplementedError


class _Verbatim(str):
    __repr__ = str.__str__


# A node's class, its parts with the places of earlier records for children, and how it was written.
_Record = tuple[type[Node], list[Any], dict[str, Any]]


def _restore(records: list[_Record]) -> Node:
    nodes: list[Node] = []

    def restored(part: Any) -> Any:
        if type(part) is tuple:
            return tuple(nodes[place] for place in part)
        return nodes[part] if type(part) is int else part

    for kind, parts, written in records:
        nodes.append(kind(*map(restored, parts), **written))
    return nodes[-1]


class Expr(Node):
    """A formula or a value."""


class Name(Expr):
    """A column, a definition, a parameter or a bare label. In backticks it is never a label."""

    name: str
    quoted: bool = field(default=False, kw_only=True)


class Parameter(Expr):
    """A hole in an expanded template. The parser never makes one, so no name can capture it."""

    name: str


class Variable(Expr):
    """A name that a quantifier binds. It is never a column, a label or a definition."""

    name: str


class Number(Expr):
    """An exact decimal."""

    value: Decimal

    @property
    def is_whole(self) -> bool:
        """At any size: a Decimal's `% 1` raises past 28 digits."""
        return self.value == self.value.to_integral_value()


class Duration(Number):
    """A number of seconds, written with a unit. In bounds it measures the clock, not steps."""

    unit: str = field(default="s", kw_only=True)


class Label(Expr):
    """Text in quotes."""

    text: str


class Truth(Expr):
    """`true` or `false`."""

    value: bool


class Minus(Expr):
    """`-x`. A minus before a number is part of that `Number`."""

    operand: Expr


class Arithmetic(Expr):
    """`left op right`, on numbers."""

    op: str  # + - * / ^
    left: Expr
    right: Expr


class Call(Expr):
    """A built-in function, or before expansion a template. Only an aggregate has bounds."""

    name: str
    arguments: tuple[Expr, ...]
    bounds: "Bounds | None" = None


class Branch(Node):
    """`label` is what the `case` gives where `condition` holds. It may be any value."""

    _is_level = False
    label: Expr
    condition: Expr


class Case(Expr):
    """The value of the first branch whose condition holds."""

    branches: tuple[Branch, ...]


class Compare(Expr):
    """`left op right`, an atom."""

    op: str  # = != < <= > >=
    left: Expr
    right: Expr


class Range(Expr):
    """`first..last by step`, inside braces or as an option."""

    first: Expr
    last: Expr
    step: Expr | None = None


class Enumeration(Node):
    """Values and ranges in braces."""

    items: tuple[Expr, ...]


class Member(Expr):
    """`value in {…}`."""

    value: Expr
    choices: Enumeration


class Not(Expr):
    """`!φ`."""

    operand: Expr


class Chain(Expr):
    """Two or more operands under one connective, kept flat so that a long chain is not deep."""

    operands: tuple[Expr, ...]

    def __post_init__(self) -> None:
        flat: list[Expr] = []
        for operand in self.operands:
            flat += operand.operands if isinstance(operand, type(self)) else (operand,)
        vars(self)["operands"] = tuple(flat)
        super().__post_init__()


class And(Chain):
    """`φ & ψ & …`."""


class Or(Chain):
    """`φ | ψ | …`."""


class Implies(Expr):
    """`φ -> ψ`."""

    left: Expr
    right: Expr


class Iff(Expr):
    """`φ <-> ψ`."""

    left: Expr
    right: Expr


class Quantifier(Expr):
    """`variable` takes each value that `domain` has in the trace. Several variables nest."""

    op: str  # forall exists
    variable: Variable
    domain: Expr
    body: Expr


class Bounds(Node):
    """`[low,high;rate]`. A rate alone has no `low` or `high`; an endless `high` is `INFINITY`."""

    _is_level = False
    low: Expr | None = None
    high: Expr | None = None
    rate: Expr | None = None


class Given(Expr):
    """`formula given condition`: the operand of a rated `G` or `H`, or a whole query."""

    _is_level = False
    formula: Expr
    condition: Expr


class Temporal(Expr):
    """A temporal operator and its operands. `op` is its letter, and `operator` its row."""

    op: str
    shape: ClassVar[Shape]

    def __post_init__(self) -> None:
        if self.op not in OPERATORS or self.operator.shape is not self.shape:
            raise Error(f"{self.op} is not an operator of a {type(self).__name__}", self.span)
        vars(self)["op"] = self.operator.value
        super().__post_init__()

    @property
    def operator(self) -> Operator:
        return OPERATORS[self.op]


class Shift(Temporal):
    """An operator that reads one neighbouring step: X, WX or Y."""

    shape = Shape.SHIFT
    operand: Expr


class Window(Temporal):
    """An operator that reads one operand over a window: F, G, O or H."""

    shape = Shape.WINDOW
    operand: Expr
    bounds: Bounds | None = None


class Until(Temporal):
    """An operator with two operands: U, R, W or S."""

    shape = Shape.UNTIL
    left: Expr
    right: Expr
    bounds: Bounds | None = None


ATOMS = (Name, Compare, Member, Call, Case)  # what a formula is built on
COMPOUNDS = (Not, Chain, Implies, Iff, Temporal, Quantifier)  # and what builds it

TRUE = Truth(True)
FALSE = Truth(False)
INFINITY = Number(Decimal("Infinity"))


def conjunction(parts: Iterable[Expr]) -> Expr:
    """`And` of the parts: a lone part as it is, and `true` for none."""
    operands = tuple(parts)
    return And(operands) if len(operands) > 1 else operands[0] if operands else TRUE


def disjunction(parts: Iterable[Expr]) -> Expr:
    """`Or` of the parts: a lone part as it is, and `false` for none."""
    operands = tuple(parts)
    return Or(operands) if len(operands) > 1 else operands[0] if operands else FALSE


def step_bounds(low: int, high: int | None) -> Bounds | None:
    """The bounds of a window in steps; None for one that is unbounded."""
    if high is None and low == 0:
        return None
    return Bounds(Number(Decimal(low)), INFINITY if high is None else Number(Decimal(high)))
