"""The bounds of an operator, for every candidate at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.engine.grid import Grid, numbers_of
from smtl.engine.opcodes import ENDLESS
from smtl.syntax.bounds import Progression, constant, is_endless, is_timed, rate_of, steps_of
from smtl.syntax.nodes import TRUE, Bounds, Expr, Parameter, Until, Window
from smtl.syntax.traversal import parameters_of
from smtl.traces.columns import Indices, Mask

Table = NDArray[Any] | int


@dataclass(frozen=True, eq=False)
class Windows:
    """The steps `low` to `low + width`, with the rate k/m; where m is 0, k is a number of steps."""

    low: Table = 0
    width: Table = ENDLESS
    k: Table = 0
    m: Table = 0

    @cached_property
    def table(self) -> Indices:
        """The four numbers along a last axis. Axes along which nothing changes have size 1."""
        columns = (self.low, self.width, self.k, self.m)
        if all(isinstance(column, int) for column in columns):
            return np.array(columns, np.int64)
        table = np.stack(np.broadcast_arrays(*columns), axis=-1).astype(np.int64)
        for axis in range(table.ndim - 1):
            if (table == (first := table.take([0], axis))).all():
                table = first
        return table if table.size > 4 else table.reshape(4)

    @cached_property
    def key(self) -> tuple[tuple[int, ...], bytes]:
        return self.table.shape, self.table.tobytes()


EVERY_STEP = Windows()
THIS_STEP = Windows(0, 0)
NEXT_STEP = Windows(1, 0)


def everywhere(condition: Any) -> bool:
    """Whether a condition on bounds holds for every candidate."""
    return condition if isinstance(condition, bool) else bool(np.all(condition))


def clipped(numbers: Any) -> Table:
    """Counts of steps, brought within what a kernel's integers can hold."""
    if isinstance(numbers, np.ndarray):
        return np.clip(numbers, -1, ENDLESS).astype(np.int64)
    return max(-1, min(int(numbers), ENDLESS))


def windows_of(bounds: Bounds | None, grid: Grid, counted: bool = False) -> Windows:
    """With `counted`, the rate of a window that ends is given as the steps that it needs."""
    if bounds is None:
        return EVERY_STEP
    low, high = _ends(bounds, grid)
    endless = high < 0
    width = _choose(endless, ENDLESS, high - low)
    if bounds.rate is None:
        return Windows(clipped(low), clipped(width))
    k = _tabulate(bounds.rate, grid, lambda rate: rate_of(rate).numerator)
    m = _tabulate(bounds.rate, grid, lambda rate: rate_of(rate).denominator)
    if counted:
        need = -(-k * (_choose(width < 0, 0, width) + 1) // m)
        k, m = _choose(endless, k, need), _choose(endless, m, 0)
    return Windows(clipped(low), clipped(width), clipped(k), clipped(m))


def sides_of(node: Window | Until) -> tuple[Expr, Expr]:
    """An until's operands, or `true` and the only one."""
    return (node.left, node.right) if isinstance(node, Until) else (TRUE, node.operand)


def may_be_timed(bounds: Bounds | None, grid: Grid) -> bool:
    """Whether they measure the clock, for any candidate."""
    if bounds is None:
        return False
    given = (grid.domains[name] for name in parameters_of(bounds)) if grid.domains else ()
    return is_timed(bounds) or any(map(_has_times, given))


def _has_times(domain: Sequence[Expr]) -> bool:
    return bool(domain.unit) if isinstance(domain, Progression) else any(map(is_timed, domain))


def is_empty(bounds: Bounds, grid: Grid) -> Mask:
    """The candidates whose window ends before it starts."""
    low, high = _ends(bounds, grid, constant if may_be_timed(bounds, grid) else steps_of)
    return np.asarray((high >= 0) & (high < low), bool)


def _ends(bounds: Bounds, grid: Grid, read: Callable[[Expr], Any] = steps_of) -> tuple[Any, Any]:
    """In Python's integers, as any width is allowed. An endless window ends at -1."""
    if bounds.low is None or bounds.high is None:
        return 0, -1

    def ends(bound: Expr, function: Callable[[Expr], Any]) -> Any:
        domain = grid.domains[bound.name] if isinstance(bound, Parameter) else ()
        if isinstance(domain, Progression) and (numbers := numbers_of(domain)) is not None:
            is_steps = not domain.unit and numbers[0] >= 0 and not (numbers % 1).any()
            if is_steps and len(numbers) > 1:  # a long range is not worth a node for each
                return numbers.astype(np.int64).astype(object).reshape(grid.shape_of(bound))
        return _tabulate(bound, grid, function)

    high = ends(bounds.high, lambda end: -1 if is_endless(end) else read(end))
    return ends(bounds.low, read), high


def _tabulate(bound: Expr, grid: Grid, function: Any) -> Any:
    table = grid.tabulate(bound, function)
    return table if table.size > 1 else table.item()


def _choose(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, np.asarray(chosen, object), np.asarray(otherwise, object))
    return chosen if condition else otherwise
