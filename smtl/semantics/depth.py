"""Room on Python's stack for a deep formula."""

import sys

from smtl.syntax.nodes import Node

# Evaluation recurses, by several frames for each level, and `certain` may triple the levels.
_FRAMES_PER_LEVEL = 25
_FRAMES_BELOW = 300


def make_room_for(formula: Node) -> None:
    """Raises the recursion limit, if the formula needs it. Python's default serves 28 levels."""
    if (frames := _FRAMES_BELOW + _FRAMES_PER_LEVEL * formula.depth) > sys.getrecursionlimit():
        sys.setrecursionlimit(frames)
