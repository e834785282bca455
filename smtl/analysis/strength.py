"""Which way each number in a formula must move to make its claim stronger."""

from collections import defaultdict
from collections.abc import Iterator

from smtl.syntax import nodes as n

_Signed = tuple[n.Node | None, int]  # a part, and 1 if the whole gets stronger as it does


def directions(formula: n.Expr) -> dict[n.Node, int]:
    """For each parameter and rate: 1 if a larger value claims more, -1 if less, else 0."""
    signs: dict[n.Node, set[int]] = defaultdict(set)
    pending, seen = [(formula, 1)], set[_Signed]()
    while pending:
        node, sign = pending.pop()
        if isinstance(node, n.Parameter):
            signs[node].add(sign)
        if isinstance(node, n.Window | n.Until) and node.bounds and node.bounds.rate:
            signs[node.bounds.rate].add(sign)
        for part, own in _parts(node):
            if isinstance(part, n.Expr) and (step := (part, sign * own)) not in seen:
                seen.add(step)
                pending.append(step)
    return {node: own.pop() if len(own) == 1 else 0 for node, own in signs.items()}


def _parts(node: n.Expr) -> Iterator[_Signed]:
    """A value counts as stronger where it is larger."""
    match node:
        case n.Not(operand) | n.Minus(operand):
            yield operand, -1
        case n.Implies(left, right) | n.Given(right, left) | n.Compare(">" | ">=", left, right):
            yield from ((left, -1), (right, 1))
        case n.Compare("<" | "<=", left, right) | n.Arithmetic("-", left, right):
            yield from ((left, 1), (right, -1))
        case n.Arithmetic("*", n.Number(factor), other) | n.Arithmetic(
            "*" | "/", other, n.Number(factor)
        ):
            yield other, 1 if factor > 0 else -1
        case n.Window(bounds=bounds) | n.Until(bounds=bounds):
            yield from ((child, 1) for child in node.children())
            if bounds:  # what must last is harder in a wide window, and what must come in a narrow
                wider = 1 if node.operator.is_lasting else -1
                yield from ((bounds.low, -wider), (bounds.high, wider))
        case n.Chain() | n.Shift() | n.Quantifier() | n.Arithmetic("+"):
            yield from ((child, 1) for child in node.children())
        case _:
            yield from ((child, 0) for child in node.children())
