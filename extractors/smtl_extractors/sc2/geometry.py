"""Kernels over pairs of units. A group is its points and where each frame's points start."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.engine.kernels.compiling import kernel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_GROUP = "int64[::1], float64[:, ::1]"


def _by_frame(*arguments: str) -> Callable[[Callable[..., None]], Callable[..., Floats]]:
    """Declares a kernel that fills `result` with a number for each frame, and returns that."""

    def declare(function: Callable[..., None]) -> Callable[..., Floats]:
        fill = kernel(f"void(float64[::1], {', '.join(arguments)})")(function)

        def measure(starts: Indices, *others: Any) -> Floats:
            fill(result := np.empty(len(starts) - 1), starts, *others)
            return result

        return measure

    return declare


@_by_frame(_GROUP, _GROUP)
def least_distance(
    result: Floats, starts: Indices, points: Floats, others_starts: Indices, others: Floats
) -> None:
    """In each frame, the distance of the nearest pair; NaN where a group is empty."""
    for frame in range(len(result)):
        least = math.inf
        for i in range(starts[frame], starts[frame + 1]):
            for j in range(others_starts[frame], others_starts[frame + 1]):
                dx, dy = points[i, 0] - others[j, 0], points[i, 1] - others[j, 1]
                least = min(least, dx * dx + dy * dy)
        result[frame] = math.sqrt(least) if least < math.inf else math.nan


@_by_frame(_GROUP)
def mean_separation(result: Floats, starts: Indices, points: Floats) -> None:
    """In each frame, the mean distance over pairs: 0 for one unit, NaN for none."""
    for frame in range(len(result)):
        count, total = starts[frame + 1] - starts[frame], 0.0
        for i in range(starts[frame], starts[frame + 1]):
            for j in range(starts[frame], i):
                dx, dy = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1]
                total += math.sqrt(dx * dx + dy * dy)
        result[frame] = total / max(count * (count - 1) // 2, 1) if count else math.nan


@_by_frame(_GROUP, _GROUP, _GROUP, "float64")
def blocked_share(
    result: Floats,
    starts: Indices,
    points: Floats,
    goal_starts: Indices,
    goals: Floats,
    barrier_starts: Indices,
    barriers: Floats,
    angle: float,
) -> None:
    """In each frame, the share of (point, goal) pairs with a barrier between; NaN with no pairs.

    A barrier is between them if a walk by way of it turns there by less than `angle` (< π/2).
    """
    tangent = math.tan(angle)
    for frame in range(len(result)):
        pairs = blocked = 0
        for i in range(starts[frame], starts[frame + 1]):
            for j in range(goal_starts[frame], goal_starts[frame + 1]):
                pairs += 1
                for k in range(barrier_starts[frame], barrier_starts[frame + 1]):
                    ax, ay = barriers[k, 0] - points[i, 0], barriers[k, 1] - points[i, 1]
                    bx, by = goals[j, 0] - barriers[k, 0], goals[j, 1] - barriers[k, 1]
                    if abs(ax * by - ay * bx) < tangent * (ax * bx + ay * by):
                        blocked += 1
                        break
        result[frame] = blocked / pairs if pairs else math.nan
