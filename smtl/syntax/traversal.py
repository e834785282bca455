"""Walking and rewriting trees. Nothing here recurses, and a shared subtree is visited once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeVar, cast

from smtl.syntax.errors import Error
from smtl.syntax.limits import MAX_DEPTH, MAX_NODES
from smtl.syntax.nodes import Call, Expr, Minus, Name, Node, Number, Parameter, Quantifier, Variable
from smtl.syntax.nodes import fold as fold

N = TypeVar("N", bound=Node)


def walk(root: Node, without: Iterable[Node] = ()) -> Iterator[Node]:
    """`root` and every node under it, parents first, from left to right, but for some subtrees."""
    seen = set(map(id, without))
    pending = [root]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            pending += reversed(list(node.children()))


def with_children(node: N, children: Sequence[Node]) -> N:
    """`node` with other children, given in the order of `node.children()`."""
    if all(old is new for old, new in zip(node.children(), children, strict=True)):
        return node
    if sum(child.size for child in children) > MAX_NODES + len(children):
        raise too_large(node)  # before a chain is flattened, which would take that long
    names: tuple[str, ...] = node.__match_args__
    changes = dict(zip(names, node.parts_with(children), strict=True))
    return within_limits(replace(node, **changes))


def rewrite(root: N, rule: Callable[[Node], Node]) -> N:
    """Applies `rule` to every node, after its children have been rewritten."""

    def combine(node: Node, children: list[Node]) -> Node:
        return rule(with_children(node, children))

    return cast(N, fold(root, combine))


def fill(root: N, values: Mapping[str, Expr]) -> N:
    """`root` with the parameters that `values` names filled in, all at once."""
    return _replaced(root, values, (Parameter,))


def substitute(root: N, values: Mapping[str, Expr]) -> N:
    """`root` with the names and parameters that `values` has replaced, all at once."""
    return _replaced(root, values, (Name, Parameter))


def _replaced(root: N, values: Mapping[str, Expr], holes: tuple[type[Name | Parameter], ...]) -> N:
    # No quantifier of `root` may capture a variable that comes in with a value.
    if free := {name for value in values.values() for name in _names(value, Variable)}:
        root = rewrite(root, lambda n: _renamed(n, free) if isinstance(n, Quantifier) else n)
    return rewrite(root, lambda n: values.get(n.name, n) if isinstance(n, holes) else settled(n))


def settled(node: Node) -> Node:
    """`node` as the parser would make it from its text, after its children were replaced."""
    match node:
        case Minus(Number(value) as number):
            return replace(number, value=value.copy_negate(), span=node.span)
        case Quantifier():
            return _renamed(node, _names(node.body, Name, Parameter))
    return node


def _renamed(node: Quantifier, taken: set[str]) -> Quantifier:
    """The same formula, with another name for its variable if that is among `taken`."""
    old = node.variable
    if old.name not in taken:
        return node
    taken = taken | _names(node.body, Name, Parameter, Variable)
    name = next(name for k in count(2) if (name := f"{old.name}{k}") not in taken)
    body = rewrite(node.body, lambda n: Variable(name, span=n.span) if n == old else n)
    return replace(node, variable=Variable(name, span=old.span), body=body)


def _names(root: Node, *kinds: type[Name | Parameter | Variable]) -> set[str]:
    return {node.name for node in walk(root) if isinstance(node, kinds)}


def parameters_of(root: Node) -> tuple[str, ...]:
    """The names of the parameters under `root`, in order of appearance."""
    return tuple(dict.fromkeys(n.name for n in walk(root) if isinstance(n, Parameter)))


def within_limits(node: N) -> N:
    """`node`, unless it is too deep or too large."""
    if node.depth > MAX_DEPTH:
        raise too_deep().at(node.span)
    if node.size > MAX_NODES:
        raise too_large(node)
    return node


def too_deep() -> Error:
    """The error for nesting past `MAX_DEPTH`."""
    return Error(
        f"this is nested more than {MAX_DEPTH} deep, which is the limit",
        hint="only chains of & and | count as one level; F[300,300] says the same as 300 of X",
    )


def too_large(node: Node) -> Error:
    """The error for a tree of more than `MAX_NODES`."""
    return Error(
        f"this formula has more than {MAX_NODES:,} nodes after expansion, which is the limit",
        node.span,
        "look for definitions that use another one several times over",
    )


def needs_an_event(test: Expr) -> bool:
    """Whether a comparison and its opposite are both false where some step never comes."""
    calls = (node for node in walk(test) if isinstance(node, Call))
    return any(call.name in ("upcoming", "last") and len(call.arguments) == 2 for call in calls)
