"""Rewrites a formula so that each atom that reads a gap has the value that hurts, or that helps.

It needs no data, so the engine and the monitor share it.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS
from smtl.traces.names import is_info


class Gaps:
    """`lacking(column)` is true at the steps where a missing value of the column is a gap.

    `counted(source)` says at which steps the gaps of a column, or of `x / y`, count as such.
    """

    def __init__(
        self, lacking: Callable[[str], n.Expr], counted: Callable[[n.Expr], n.Expr]
    ) -> None:
        self.lacking, self.counted = lacking, counted
        self.sources: dict[n.Expr, n.Expr] = {}  # those met so far, and where each has a gap
        self._bounds: dict[tuple[n.Expr, bool], n.Expr] = {}
        self._reads: dict[n.Expr, n.Expr] = {}

    def bound(self, formula: n.Expr, hopeful: bool) -> n.Expr:
        """`formula` with every gap working for it, or against it."""
        if (key := (formula, hopeful)) not in self._bounds:
            self._bounds[key] = self._bound(formula, hopeful)
        return formula if (found := self._bounds[key]) == formula else found

    def _bound(self, node: n.Expr, hopeful: bool) -> n.Expr:
        match node:
            case n.Not(operand):
                return n.Not(self.bound(operand, not hopeful))
            case n.Chain(operands):
                return type(node)(tuple(map(self.bound, operands, [hopeful] * len(operands))))
            case n.Implies(left, right):
                return n.Implies(self.bound(left, not hopeful), self.bound(right, hopeful))
            case n.Iff(left, right) if self._varies(left) or self._varies(right):
                both = n.And((self.bound(left, hopeful), self.bound(right, hopeful)))
                either = n.Or((self.bound(left, not hopeful), self.bound(right, not hopeful)))
                return n.Or((both, n.Not(either)))
            case n.Given(formula, condition) if self._varies(formula) or self._varies(condition):
                met = self.bound(formula, hopeful)
                hit = n.And((met, self.bound(condition, hopeful)))
                miss = n.And((n.Not(met), self.bound(condition, not hopeful)))
                return n.Given(met, n.Or((hit, miss)))
            case n.Iff() | n.Given():
                return node
            case n.Shift() | n.Window():
                return replace(node, operand=self.bound(node.operand, hopeful))
            case n.Until(_, left, right):
                left, right = self.bound(left, hopeful), self.bound(right, hopeful)
                return replace(node, left=left, right=right)
            case n.Quantifier(body=body):
                return replace(node, body=self.bound(body, hopeful))
            case n.Compare("<" | "<=" | ">" | ">=" as op, left, right):
                wants_more = op.startswith(">") == hopeful
                left, left_gap = self._extreme(left, wants_more)
                right, right_gap = self._extreme(right, not wants_more)
                extreme, gap = n.Compare(op, left, right), any_of([left_gap, right_gap])
                # A margin is missing where its formula is unknown, though its extreme is not.
                is_margin = any(isinstance(x, n.Call) and x.name == "margin" for x in (left, right))
                join = n.Or if hopeful else n.And
                node = join((node, extreme)) if is_margin and extreme != node else extreme
            case _:
                gap = self.read_by(node)
        if gap == n.FALSE:
            return node
        return n.Or((node, gap)) if hopeful else n.And((node, n.Not(gap)))

    def _extreme(self, value: n.Expr, greatest: bool) -> tuple[n.Expr, n.Expr]:
        """The most or the least that gaps let a value be, and the steps where they set no limit."""
        one_sided = "lowest" if greatest else "highest"
        match value:
            case n.Call("count" | "past_count" | "margin", (formula,)):
                return replace(value, arguments=(self.bound(formula, greatest),)), n.FALSE
            case n.Call(name, (n.Name(),)) if FUNCTIONS[name].aggregate == one_sided:
                gap = self.read_by(value)
                return value, _unless_false(gap, lambda gap: n.And((gap, _missing(value))))
        return value, self.read_by(value)

    def _varies(self, formula: n.Expr) -> bool:
        return self.bound(formula, hopeful=True) is not formula

    def _in_doubt(self, formula: n.Expr) -> n.Expr:
        """The steps at which gaps decide whether `formula` is true."""
        if not self._varies(formula):
            return n.FALSE
        may, must = (_is_true(self.bound(formula, hopeful)) for hopeful in (True, False))
        return n.And((may, n.Not(must)))

    def read_by(self, value: n.Expr) -> n.Expr:
        """The steps at which a value depends on a gap. It is never unknown."""
        if value not in self._reads:
            self._reads[value] = self._read_by(value)
        return self._reads[value]

    def _read_by(self, node: n.Expr) -> n.Expr:
        match node:
            case n.Name(name):
                if (steps := self.lacking(name)) == n.FALSE:
                    return n.FALSE
                later = [n.Shift("Y", n.TRUE)] if is_info(name) else []
                return self._source(node, _missing(node), steps, *later)
            case n.Call("missing") | n.Range():
                return n.FALSE
            case n.Member(value, choices):
                return any_of(map(self.read_by, (value, *choices.items)))
            case n.Call("prev", (value,)):
                return _unless_false(self.read_by(value), lambda gap: n.Shift("Y", gap))
            case n.Call("initial" | "final" as name, (value,)):
                return _unless_false(self.read_by(value), lambda gap: n.Call(name, (gap,)))
            case n.Call("upcoming", (value, event)):
                return _unless_false(self._nearest("U", value, event), lambda g: n.Shift("X", g))
            case n.Call("last", (value, event)):
                return self._nearest("S", value, event)
            case n.Call("last", (value,)):  # it bridges gaps, unless there is nothing but gaps
                gap, never = self.read_by(value), (n.Window(op, _missing(value)) for op in "GH")
                there = n.Until("S", _missing(value), n.And((gap, n.Not(_missing(value)))))
                return _unless_false(gap, lambda gap: n.Or((there, n.And((gap, *never)))))
            case n.Call("count" | "past_count" | "margin", (formula,)):
                if not self._varies(formula):
                    return n.FALSE
                most, least = (self._extreme(node, greatest)[0] for greatest in (True, False))
                one_lacks = n.Compare("!=", _missing(most), _missing(least))
                return _is_true(n.Or((n.Compare("!=", most, least), one_lacks)))
            case n.Call(name, (value,), bounds) if FUNCTIONS[name].aggregate:
                op = "O" if FUNCTIONS[name].is_past else "F"
                return _unless_false(self.read_by(value), lambda gap: n.Window(op, gap, bounds))
            case n.Case(branches):
                return self._in_case(branches)
            case _ if isinstance(node, n.COMPOUNDS):
                return any_of(map(self._in_doubt, (node, n.Not(node))))
        operands = [child for child in node.children() if isinstance(child, n.Expr)]
        gaps = list(map(self.read_by, operands))
        if _is_partial(node):
            gaps.append(self._source(node, _missing(node), *map(n.Not, map(_missing, operands))))
        return any_of(gaps)

    def _in_case(self, branches: tuple[n.Branch, ...]) -> n.Expr:
        """Whether a gap decides which branch is taken, or lies in the value of that one."""
        doubts = [self._in_doubt(branch.condition) for branch in branches]
        gaps = [self.read_by(branch.label) for branch in branches]
        if any_of([*doubts, *gaps]) == n.FALSE:
            return n.FALSE
        rules = []
        for branch, doubt, gap in zip(branches, doubts, gaps, strict=True):
            rules += [n.Branch(n.TRUE, doubt), n.Branch(gap, branch.condition)]
        return n.Case((*rules, n.Branch(n.FALSE, n.TRUE)))

    def _nearest(self, until: str, value: n.Expr, event: n.Expr) -> n.Expr:
        """Whether a gap decides which event is the nearest, or lies in the value there."""
        happens = _is_true(self.bound(event, hopeful=False))
        there = _unless_false(self.read_by(value), lambda gap: n.And((happens, gap)))
        goal = any_of([there, self._in_doubt(event)])
        return _unless_false(goal, lambda goal: n.Until(until, n.Not(happens), goal))

    def _source(self, source: n.Expr, *conditions: n.Expr) -> n.Expr:
        self.sources[source] = n.And((*conditions, self.counted(source)))
        return self.sources[source]


def _is_partial(node: n.Expr) -> bool:
    """Whether it can lack a value though its operands have theirs."""
    match node:
        case n.Arithmetic("/", _, divisor) | n.Call("mod", (_, divisor)):
            return not isinstance(divisor, n.Number) or not divisor.value
        case n.Arithmetic("^", _, n.Number() as power):
            return power.value < 0 or not power.is_whole
        case n.Arithmetic("^") | n.Call("sqrt" | "log"):
            return True
    return False


def _missing(value: n.Expr) -> n.Expr:
    return n.Call("missing", (value,))


def _is_true(formula: n.Expr) -> n.Expr:
    """False where `formula` is unknown."""
    return n.Window("F", formula, n.step_bounds(0, 0))


def any_of(formulas: Iterable[n.Expr]) -> n.Expr:
    """Their disjunction, without `false` and repeats."""
    return n.disjunction(dict.fromkeys(formula for formula in formulas if formula != n.FALSE))


def _unless_false(gap: n.Expr, moved: Callable[[n.Expr], n.Expr]) -> n.Expr:
    return gap if gap == n.FALSE else moved(gap)
