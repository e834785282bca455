"""Rewrites that spell an operator with others, for dialects that lack it."""

from itertools import chain

from smtl.syntax import nodes as n
from smtl.syntax.bounds import interval, is_timed, range_values
from smtl.syntax.errors import Error
from smtl.syntax.inspection import Reach, reach
from smtl.syntax.traversal import fold, walk


def cannot(dialect: str, what: str, node: n.Node, hint: str | None = None) -> Error:
    """The error for something that a dialect has no way to write."""
    return Error(f"{dialect} cannot say {what}", node.span, hint)


def refuse_operators(dialect: str, formula: n.Expr, letters: str) -> None:
    """Refuses what no dialect has, and every operator but those whose `letters` are listed."""
    for node in walk(formula):
        if isinstance(node, n.Quantifier):
            raise cannot(dialect, f"{node.op} over the values in a trace", node)
        if isinstance(node, n.Bounds) and is_timed(node):
            raise cannot(
                dialect, f"bounds in clock time, as in {node}", node, "write them in steps"
            )
        if isinstance(node, n.Temporal) and node.op not in letters.split():
            direction = "past" if node.operator.is_past else "future"
            hint = f"of the temporal operators it has {letters}"
            raise cannot(dialect, f"the {direction} operator {node.op}", node, hint)
        if isinstance(node, n.Window | n.Until) and node.bounds and node.bounds.rate:
            raise cannot(dialect, f"a rate, as in {node.op}{node.bounds}", node.bounds)


def refuse_other_steps(dialect: str, atom: n.Expr) -> None:
    """For a dialect that takes a whole atom as a proposition, to be read from one row."""
    if reach(atom) != Reach():
        raise cannot(dialect, f"{atom}, which reads other steps", atom)


def atoms_of(formula: n.Expr) -> list[n.Expr]:
    """The outermost atoms, each once, in order of appearance."""

    def atoms(node: n.Node, parts: list[list[n.Expr]]) -> list[n.Expr]:
        if isinstance(node, n.ATOMS):
            return [node]
        return [] if isinstance(node, n.Bounds) else list(dict.fromkeys(chain(*parts)))

    return fold(formula, atoms)


def kind_of_atom(node: n.Node) -> str:
    """What to call an atom or a value in a refusal."""
    match node:
        case n.Call(name):
            return f"the function {name}"
        case n.Label():
            return f"the label {node}"
        case n.Case():
            return "case"
        case n.Arithmetic() | n.Minus():
            return "arithmetic"
        case n.Compare() | n.Member():
            return f"the comparison {node}"
    return "a formula used as a value"


def held_before(node: n.Until, low: int) -> list[n.Expr]:
    """The left side of U or S at the steps before its window opens."""
    always = "H" if node.op == "S" else "G"
    return [n.Window(always, node.left, n.step_bounds(0, low - 1))] if low else []


def from_its_window(node: n.Until) -> n.Expr:
    """`φ U[a,b] ψ` through an until without bounds, which starts where the window opens."""
    window, once = interval(node.bounds), "O" if node.op == "S" else "F"
    rest: n.Expr = n.Until(node.op, node.left, node.right)
    if window.high is not None:
        rest = n.conjunction(
            [rest, n.Window(once, node.right, n.step_bounds(0, window.high - window.low))]
        )
    if window.low:
        rest = n.Window(once, rest, n.step_bounds(window.low, window.low))
    return n.conjunction([*held_before(node, window.low), rest])


def release_as_until(node: n.Until) -> n.Until:
    """The until of which `node` is the negation."""
    return n.Until("U", n.Not(node.left), n.Not(node.right), node.bounds, span=node.span)


def both_ways(node: n.Iff) -> n.Expr:
    """`<->` as two implications."""
    return n.And((n.Implies(node.left, node.right), n.Implies(node.right, node.left)))


def as_comparisons(node: n.Member) -> n.Expr:
    """`in` as a disjunction of equalities."""
    choices = [
        choice
        for item in node.choices.items
        for choice in (range_values(item) if isinstance(item, n.Range) else [item])
    ]
    return n.disjunction(n.Compare("=", node.value, choice, span=node.span) for choice in choices)
