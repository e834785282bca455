"""A plan: a graph of distinct operations, each knowing which parameters it depends on."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from operator import or_
from typing import Any

from smtl.engine.grid import Grid
from smtl.engine.opcodes import Op
from smtl.engine.windows import EVERY_STEP, THIS_STEP, Windows, clipped, everywhere
from smtl.syntax.nodes import TRUE, Expr

_MOST_FACTORS = 8  # every way of halving them is tried


@dataclass(frozen=True, eq=False)
class Step:
    """One operation, run once for each binding of the parameters in `axes` (a bit mask)."""

    op: Op
    operands: tuple["Step", ...]
    windows: Windows
    axes: int
    serial: int
    # For an input: an atom or a parameter, and whether its true or its false steps are wanted.
    source: tuple[Expr, bool] | None = None


def axes_of(shape: Sequence[int]) -> int:
    """The axes along which a shape varies, as a bit for each."""
    return sum(1 << axis for axis, size in enumerate(shape) if size > 1)


def rows_of(axes: int, shape: Sequence[int]) -> int:
    """How many rows a step needs on a grid of this shape, if it depends on these axes."""
    return prod(size for axis, size in enumerate(shape) if axes >> axis & 1) if axes else 1


class Planner:
    """Makes steps, never the same one twice. `past` makes an operator look backwards."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._steps: dict[Any, Step] = {}
        self._verdicts: dict[Step, Step] = {}
        self.exists = self.input(TRUE, True)

    def input(self, source: Expr, wanted: bool) -> Step:
        if (key := (source, wanted)) not in self._steps:
            axes = axes_of(self.grid.shape_of(source))
            self._steps[key] = Step(Op.INPUT, (), EVERY_STEP, axes, len(self._steps), key)
        return self._steps[key]

    def step(self, op: Op, *operands: Step, windows: Windows = EVERY_STEP) -> Step:
        if (key := (op, operands, windows.key)) not in self._steps:
            axes = reduce(or_, (o.axes for o in operands), axes_of(windows.table.shape[:-1]))
            self._steps[key] = Step(op, operands, windows, axes, len(self._steps))
        return self._steps[key]

    def not_(self, x: Step) -> Step:
        return x.operands[0] if x.op is Op.NOT else self.step(Op.NOT, x, self.exists)

    def and_(self, *operands: Step) -> Step:
        factors = [f for operand in operands for f in self._factors(operand)]
        return self._chain(Op.AND, self._by_axes(Op.AND, factors)) if factors else self.exists

    def or_(self, *operands: Step) -> Step:
        return self.not_(self.and_(*map(self.not_, operands)))

    def some(self, x: Step, windows: Windows, past: bool = False) -> Step:
        if windows.key == THIS_STEP.key:
            return x
        if everywhere(windows.width < 0):
            return self.not_(self.exists)
        if everywhere(windows.width == 0) and (moved := self._delayed(x, windows, past)):
            return moved
        return self.temporal(Op.SOME, x, x, Windows(windows.low, windows.width), past)

    def temporal(self, op: Op, a: Step, b: Step, windows: Windows, past: bool) -> Step:
        if not past:
            return self.step(op, a, b, windows=windows)
        result = self.step(op, self._reversed(a), self._reversed(b), windows=windows)
        return self.step(Op.RESTORE, result, result)

    def verdict(self, x: Step) -> Step:
        """The value of `x` at step 0, which seldom needs its value at the other steps."""
        if x not in self._verdicts:
            self._verdicts[x] = self._verdict(x)
        return self._verdicts[x]

    def plane(self, x: Step, bit: int) -> Step:
        """For each trace, one bit of the number of steps at which `x` holds."""
        tally = self.tally(x)
        return self.step(Op.PLANE, tally, tally, windows=Windows(k=bit))

    def tally(self, x: Step, windows: Windows = EVERY_STEP) -> Step:
        """For each trace, the number of steps of its first window at which `x` holds."""
        return self.step(Op.TALLY, *self._halves(x), windows=Windows(windows.low, windows.width))

    def _verdict(self, x: Step) -> Step:
        match x.op:
            case Op.NOT:
                inner = self.verdict(x.operands[0])
                return self.step(Op.VERDICT_NOT, inner, inner)
            case Op.AND:
                verdicts = [self.verdict(factor) for factor in self._factors(x)]
                return self._chain(Op.VERDICT_AND, self._by_axes(Op.VERDICT_AND, verdicts))
            case Op.SOME:
                return self.step(Op.MEET, *self._halves(x.operands[0]), windows=x.windows)
            case Op.RATED:
                hits, trials = (self.tally(operand, x.windows) for operand in x.operands)
                rate = Windows(k=x.windows.k, m=x.windows.m)
                return self.step(Op.MEETS_RATE, hits, trials, windows=rate)
        return self.step(Op.MEET, x, self.exists, windows=THIS_STEP)

    def _delayed(self, x: Step, delay: Windows, past: bool) -> Step | None:
        """`x` some steps on, where that only moves a window and so costs nothing."""
        inner = x.operands[0] if past and x.op is Op.RESTORE else x
        if inner.op not in (Op.SOME, Op.RATED) or (inner is not x) != past:
            return None
        if inner.op is Op.RATED and not everywhere(inner.windows.m == 0):
            return None  # a share is true where there is nothing, so it must not move alone
        moved = replace(inner.windows, low=clipped(inner.windows.low + delay.low))
        result = self.step(inner.op, *inner.operands, windows=moved)
        return self.step(Op.RESTORE, result, result) if past else result

    def _reversed(self, x: Step) -> Step:
        # What RESTORE clears lies before the trace's first step, where no operator looks.
        return x.operands[0] if x.op is Op.RESTORE else self.step(Op.REVERSE, x, x)

    def _factors(self, x: Step) -> list[Step]:
        factors, pending = [], [x]
        while pending:
            if (step := pending.pop()).op is Op.AND:
                pending += step.operands
            elif step is not self.exists:
                factors.append(step)
        return factors

    def _by_axes(self, op: Op, factors: Iterable[Step]) -> list[Step]:
        """Joins the factors that depend on the same parameters; the cheapest come first."""
        groups = defaultdict(list)
        for factor in sorted(set(factors), key=lambda step: step.serial):
            groups[factor.axes].append(factor)
        return [self._chain(op, groups[axes]) for axes in sorted(groups, key=self._cost)]

    def _cost(self, axes: int) -> tuple[int, int]:
        return rows_of(axes, self.grid.shape), axes

    def _chain(self, op: Op, steps: Sequence[Step]) -> Step:
        return reduce(lambda left, right: self.step(op, left, right), steps)

    def _halves(self, x: Step) -> tuple[Step, Step]:
        """Two steps whose conjunction is `x`, with the fewest rows. `x` itself is never stored."""
        if x.op is not Op.AND:
            return x, self.exists
        groups = self._by_axes(Op.AND, self._factors(x))
        if not 2 < len(groups) <= _MOST_FACTORS:
            return x.operands[0], x.operands[1]

        def sides(choice: int) -> list[list[Step]]:
            return [[g for i, g in enumerate(groups) if choice >> i & 1 == side] for side in (0, 1)]

        def rows(choice: int) -> int:
            unions = (reduce(or_, (g.axes for g in side)) for side in sides(choice))
            return sum(self._cost(axes)[0] for axes in unions)

        left, right = sides(min(range(1, 1 << len(groups) - 1), key=rows))
        return self._chain(Op.AND, left), self._chain(Op.AND, right)


def in_order(roots: Sequence[Step]) -> list[Step]:
    """The steps that `roots` need, each after its operands and close to its use."""
    done: dict[Step, None] = {}
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        step, ready = pending.pop()
        if ready:
            done[step] = None
        elif step not in done:
            pending.append((step, True))
            pending += [(operand, False) for operand in reversed(step.operands)]
    return list(done)
