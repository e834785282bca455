"""What a guard is."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.counting import Columns, Counted
from smtl.traces.columns import Mask

Rulings = NDArray[np.int8]


class Ruling(IntEnum):
    """A guard's answer about one candidate."""

    PASSED = 0
    FLAGGED = 1
    NOT_APPLICABLE = 2  # the doubt arises, and the guard has no way to settle it


@dataclass(frozen=True)
class Guard:
    """One duller explanation of a finding. Both functions work on all their candidates at once."""

    name: str  # the caveat
    sentence: str  # what the caveat means, as a clause
    # Is given the candidates that no earlier guard has flagged, and their columns so far.
    judge: Callable[[Counted, Columns], Rulings]
    columns: tuple[str, ...] = ()  # that it adds to the table
    measure: Callable[[Counted], Columns] = lambda _: {}  # those columns, where they apply
    needs_baseline: bool = False  # as it is about a difference between two sets


def rulings(flagged: Mask, applicable: Mask | bool = True) -> Rulings:
    """`FLAGGED` or `PASSED`, where the guard is applicable."""
    return np.where(applicable, flagged, Ruling.NOT_APPLICABLE).astype(np.int8)
