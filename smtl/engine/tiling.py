"""Cuts a grid into tiles whose rows fit the cache, recomputing as little as possible."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from math import prod

from smtl.engine.opcodes import Op, Place
from smtl.engine.plan import Step, rows_of

Shape = tuple[int, ...]

_NEARLY = 1.05  # times the least cost
# Rough cycles for each vector of a row. They only steer the choice of axis.
_COSTS = {
    Op.INPUT: 0,
    Op.SOME: 3,
    Op.RATED: 12,
    Op.RATED_UNTIL: 50,
    Op.NEAREST_UNTIL: 20,
    Op.TALLY: 3,
    Op.PLANE: 0.05,
}


def place_of(step: Step) -> Place:
    """Which kind of memory holds a step's rows."""
    if step.op is Op.INPUT:
        return Place.INPUT
    return Place.SCRATCH if step.op <= Op.TALLY else Place.VERDICT


def allocate(
    steps: Sequence[Step], roots: set[Step], tile: Shape
) -> tuple[dict[Step, int], Counter[Place]]:
    """The first row of each step that is kept in working memory, and the rows in each place."""
    uses = Counter(operand for step in steps for operand in step.operands)
    free: dict[tuple[Place, int], list[int]] = defaultdict(list)
    firsts: dict[Step, int] = {}
    totals: Counter[Place] = Counter()
    for step in steps:
        if step.op is not Op.INPUT and step not in roots:
            place, rows = place_of(step), rows_of(step.axes, tile)
            if free[place, rows]:
                firsts[step] = free[place, rows].pop()
            else:
                firsts[step] = totals[place]
                totals[place] += rows
        for operand in step.operands:
            uses[operand] -= 1
            if not uses[operand] and operand in firsts:
                free[place_of(operand), rows_of(operand.axes, tile)].append(firsts[operand])
    return firsts, totals


def tile_cost(steps: Sequence[Step], tile: Shape) -> float:
    """An estimate of the work of running these steps on one tile."""
    return sum(_step_cost(step, tile) for step in steps)


def _step_cost(step: Step, tile: Shape) -> float:
    rows = rows_of(step.axes, tile)
    if step.op is Op.MEET:
        left, right = (operand.axes for operand in step.operands)
        sides = rows_of(left & ~right, tile), rows_of(right & ~left, tile)
        if min(sides) > 1:
            return 8 * rows / prod(sides) * prod(-(-side // 4) for side in sides)
    return rows * _COSTS.get(step.op, 1.5)


def choose_tile(
    steps: Sequence[Step], roots: set[Step], grid: Shape, most_rows: int, most_candidates: int
) -> Shape:
    """Halves the grid along its cheapest axis, until a tile is within the limits.

    Of those nearly as cheap it takes the first, which keeps neighbouring candidates together.
    """

    def scratch(tile: Shape) -> int:
        return allocate(steps, roots, tile)[1][Place.SCRATCH]

    def total_cost(tile: Shape) -> float:
        tiles = prod(-(-whole // part) for whole, part in zip(grid, tile, strict=True))
        return tiles * (tile_cost(steps, tile) + 1)

    tile = grid
    while prod(tile) > 1:
        smaller = [t for axis in range(len(grid)) for t in _halved(tile, grid, axis)]
        rows = scratch(tile)
        if rows > most_rows and (leaner := [t for t in smaller if scratch(t) < rows]):
            smaller = leaner
        elif prod(tile) <= most_candidates:
            break
        costs = {t: total_cost(t) for t in smaller}
        tile = min(
            (t for t in smaller if costs[t] <= _NEARLY * min(costs.values())),
            key=lambda t: ([a == b for a, b in zip(t, tile, strict=True)], costs[t]),
        )
    return tile


def _halved(tile: Shape, grid: Shape, axis: int) -> list[Shape]:
    """Sizes near half. A short last tile is padded, so one that divides the axis may be better."""
    half = -(-tile[axis] // 2)
    sizes = {half, -(-grid[axis] // -(-grid[axis] // half))}
    sizes |= {size for size in range(max(1, half - 4), half + 5) if grid[axis] % size == 0}
    return [(*tile[:axis], size, *tile[axis + 1 :]) for size in sorted(sizes) if size < tile[axis]]
