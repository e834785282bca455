"""From a checked formula to the steps of a plan.

A missing value makes an atom unknown, yet kernels know only bits. So each subformula is lowered
as the steps where it is true, or as the steps where it is false; unknown steps are in neither.
"""

from dataclasses import replace
from typing import assert_never, cast

from smtl.engine.grid import NO_PARAMETERS, Grid
from smtl.engine.opcodes import ENDLESS, Op
from smtl.engine.plan import Planner, Step
from smtl.engine.thresholds import TESTS, Digit, as_inequalities, swept_parameter
from smtl.engine.windows import (
    EVERY_STEP,
    NEXT_STEP,
    Windows,
    everywhere,
    may_be_timed,
    sides_of,
    windows_of,
)
from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator
from smtl.syntax.traversal import parameters_of, with_children

CONNECTIVES = (n.Not, n.And, n.Or, n.Implies, n.Iff, n.Shift, n.Window, n.Until)


def is_input(formula: n.Expr, grid: Grid = NO_PARAMETERS) -> bool:
    """Whether a plan takes it ready made: an atom, a quantifier or an operator on the clock."""
    if isinstance(formula, n.Window | n.Until):
        return may_be_timed(formula.bounds, grid)
    return not isinstance(formula, CONNECTIVES)


def at_first_step(formula: n.Expr, grid: Grid) -> n.Expr:
    """A template with the same verdicts, whose outermost windows on the clock are conditions.

    Seen from the first step, a window is the steps from which that one lies as far back. So the
    clock is swept once for each binding of the bounds alone, and the rest fits bits.
    """
    match formula:
        case n.Not() | n.Chain() | n.Implies() | n.Iff() if parameters_of(formula):
            parts = [at_first_step(cast(n.Expr, part), grid) for part in formula.children()]
            return cast(n.Expr, with_children(formula, parts))
        case n.Window("F" | "G" as op, operand, bounds) if (
            bounds and not bounds.rate and may_be_timed(bounds, grid) and parameters_of(operand)
        ):
            inside = n.Window("O", n.Not(n.Shift("Y", n.TRUE)), bounds, span=formula.span)
            return n.Window(
                op, n.And((inside, operand)) if op == "F" else n.Implies(inside, operand)
            )
    return formula


class Lowering:
    """Adds formulas to one plan. A subformula that several have is lowered once."""

    def __init__(self, plan: Planner) -> None:
        self.plan = plan
        self._lowered: dict[tuple[n.Expr, bool], Step] = {}

    def where(self, formula: n.Expr, value: bool = True) -> Step:
        """The steps at which `formula` has this value."""
        if (key := (formula, value)) not in self._lowered:
            self._lowered[key] = self._lower(formula, value)
        return self._lowered[key]

    def _lower(self, formula: n.Expr, value: bool) -> Step:
        plan = self.plan
        match formula:
            case n.Truth(constant):
                return plan.exists if constant == value else plan.not_(plan.exists)
            case n.Not(operand):
                return self.where(operand, not value)
            case n.And(operands) | n.Or(operands):
                join = plan.and_ if isinstance(formula, n.And) == value else plan.or_
                return join(*map(self.where, operands, [value] * len(operands)))
            case n.Implies(left, right):
                join = plan.or_ if value else plan.and_
                return join(self.where(left, not value), self.where(right, value))
            case n.Iff(left, right):
                return plan.or_(
                    plan.and_(self.where(left, True), self.where(right, value)),
                    plan.and_(self.where(left, False), self.where(right, not value)),
                )
            case n.Shift() | n.Window() | n.Until():
                return self._temporal(formula, value)
        if halves := as_inequalities(formula, plan.grid):
            return self.where(halves, value)
        return self._input(formula, value)

    def _input(self, formula: n.Expr, value: bool) -> Step:
        plan = self.plan
        if not (name := plan.grid.domains and swept_parameter(formula, plan.grid)):
            return plan.input(formula, value)
        within, *reached = (plan.input(Digit(formula, name, test), value) for test in TESTS)
        return plan.and_(within, plan.not_(plan.and_(*reached)))

    def _temporal(self, node: n.Shift | n.Window | n.Until, value: bool) -> Step:
        plan, operator, past = self.plan, node.operator, node.operator.is_past
        if isinstance(node, n.Shift):
            shifted = self.where(node.operand, value)
            if value == (operator is Operator.WEAK_NEXT):  # its value past the trace's edge
                return plan.not_(plan.some(plan.not_(shifted), NEXT_STEP, past))
            return plan.some(shifted, NEXT_STEP, past)
        holds = self._input(node, True) if is_input(node, plan.grid) else self._windowed(node)
        return holds if value else plan.not_(holds)

    def _windowed(self, node: n.Window | n.Until) -> Step:
        plan, where, operator, past = self.plan, self.where, node.operator, node.operator.is_past
        left, right = sides_of(node)
        windows, rated = windows_of(node.bounds, plan.grid), node.bounds and node.bounds.rate
        match operator:
            case Operator.EVENTUALLY | Operator.ONCE:
                if (
                    isinstance(right, n.Until)
                    and right.operator is (Operator.SINCE if past else Operator.UNTIL)
                    and everywhere(windows.width == ENDLESS)
                    and not is_input(right, plan.grid)
                ):
                    somewhere = self._until_somewhere(right, past)
                    if somewhere.op is Op.NEAREST_UNTIL:  # it has looked ahead already
                        windows = Windows(windows.low, 0)
                    return plan.some(somewhere, windows, past)
                return plan.some(where(right), windows, past)
            case Operator.ALWAYS | Operator.HISTORICALLY:
                if node.bounds and rated:
                    return self._rated(right, node.bounds, past)
                return plan.not_(plan.some(where(right, False), windows, past))
            case Operator.UNTIL | Operator.SINCE:
                if rated:
                    return plan.temporal(Op.RATED_UNTIL, where(left), where(right), windows, past)
                return self._hard_until(where(left, False), where(right), windows, past)
            case Operator.RELEASE:
                return plan.not_(self._hard_until(where(left), where(right, False), windows, past))
            case Operator.WEAK_UNTIL:
                broken = where(left, False)
                reached = self._hard_until(broken, where(right), windows, past)
                return plan.or_(reached, plan.not_(plan.some(broken, EVERY_STEP)))
            case Operator.NEXT | Operator.WEAK_NEXT | Operator.PREVIOUSLY:
                raise AssertionError(f"{operator} has no window")
            case _:
                assert_never(operator)

    def _until_somewhere(self, node: n.Until, past: bool) -> Step:
        """A cheaper until, which holds at some step from here on exactly if `node` does."""
        windows = windows_of(node.bounds, self.plan.grid)
        if not (node.bounds and node.bounds.rate):
            # If it holds at all, it holds where its goal is as near as it may be.
            nearest = Windows(windows.low, (windows.width >= 0) * 1 - 1)
            return self._hard_until(
                self.where(node.left, False), self.where(node.right), nearest, past
            )
        # A stretch that meets the rate and passes a goal has a part, before or after, that does.
        is_from_next = everywhere(windows.low == 1) and everywhere(windows.width >= 0)
        op = Op.NEAREST_UNTIL if is_from_next else Op.RATED_UNTIL
        return self.plan.temporal(op, self.where(node.left), self.where(node.right), windows, past)

    def _rated(self, operand: n.Expr, bounds: n.Bounds, past: bool) -> Step:
        plan = self.plan
        if isinstance(operand, n.Given):
            true, false = self.where(operand.formula), self.where(operand.formula, False)
            condition = self.where(operand.condition)
            hits, trials = plan.and_(true, condition), plan.and_(plan.or_(true, false), condition)
            windows = windows_of(bounds, plan.grid)
        else:
            hits, trials = self.where(operand), plan.exists
            windows = windows_of(bounds, plan.grid, counted=True)
        enough = plan.temporal(Op.RATED, hits, trials, windows, past)
        if everywhere(windows.m == 0):
            return enough
        return plan.and_(enough, plan.some(trials, Windows(windows.low, windows.width), past))

    def _hard_until(self, broken: Step, goal: Step, windows: Windows, past: bool) -> Step:
        """Unbroken up to the window, and from there up to the first goal, which lies inside it."""
        plan = self.plan
        parts = []
        if not everywhere(windows.width == 0):
            parts.append(plan.temporal(Op.UNTIL, plan.not_(broken), goal, EVERY_STEP, past))
        if not everywhere(windows.width == ENDLESS):
            parts.append(plan.some(goal, replace(windows, low=0), past))
        lead_in = plan.not_(plan.some(broken, Windows(0, windows.low - 1), past))
        return plan.and_(lead_in, plan.some(plan.and_(*parts), Windows(windows.low, 0), past))
