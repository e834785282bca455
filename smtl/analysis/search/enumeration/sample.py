"""The traces that a search sees, packed for its kernels, and what a formula costs on them."""

from collections.abc import Sequence
from functools import cached_property
from math import log2

import numpy as np

from smtl.analysis.search.enumeration.simplification import tidier
from smtl.engine.kernels.vectors import BITS
from smtl.engine.layout import Bits, lay_out
from smtl.engine.rows import column_of
from smtl.semantics.domains import negation
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces, offsets_of

UNIT = 1 << 16  # costs are whole numbers, this many to a bit
FIRST_ERROR_NODES = 10  # how much larger a formula may be for making no error at all


def leaves_for(members: Sequence[n.Expr]) -> list[n.Expr]:
    """A comparison's negation is a comparison, and so as small as it is."""
    plain = [member.operand if isinstance(member, n.Not) else member for member in members]
    flipped = [negation(member) for member in plain if isinstance(member, n.Compare)]
    return list(dict.fromkeys([*plain, *flipped]))


class PackedSides:
    """Both sides in one layout, which fills its vectors better than two would."""

    def __init__(self, ours: Traces, theirs: Traces, leaves: Sequence[n.Expr]) -> None:
        self.sides = ours, theirs
        self.offsets = offsets_of(np.concatenate([ours.lengths, theirs.lengths]))
        self.layout = lay_out(self.offsets)
        self.longest = int(self.layout.lengths[0])
        self.exists = self.layout.pack(np.ones(self.offsets[-1], bool))
        self.leaves: list[n.Expr] = []
        # For each leaf, the steps where it is true, and where it is not false.
        self.rows: list[tuple[Bits, Bits]] = []
        self._add(leaves)
        count = len(ours) + len(theirs)
        logs = np.cumsum(np.log2(np.maximum(np.arange(count + 1), 1)))
        self.log_factorials: Indices = np.round(UNIT * logs).astype(np.int64)
        # Half of a formula's nodes are leaves, and the others choose among a few operators.
        self.node_cost = round(UNIT * (2 + log2(len(leaves)) / 2))

    def place_of(self, comparison: n.Expr) -> int:
        """A leaf's position. One that is new is added, with its negation."""
        self._add([leaf for leaf in leaves_for([comparison]) if leaf not in self.leaves])
        return self.leaves.index(comparison)

    def _add(self, leaves: Sequence[n.Expr]) -> None:
        self.leaves += leaves
        self.rows += map(self._rows_of, leaves)
        self.has_missing = any(true is not possible for true, possible in self.rows)
        places = {leaf: place for place, leaf in enumerate(self.leaves)}
        flipped = (places.get(negation(leaf)) for leaf in self.leaves)
        self.tidied = tidier({i: other for i, other in enumerate(flipped) if other is not None})

    @cached_property
    def labels(self) -> Bits:
        """Lines of verdicts that hold for our traces, for theirs, and for both."""
        lines = np.zeros((3, BITS * len(self.layout.segments)), bool)
        for line, slots in enumerate(np.split(self.layout.slots, [len(self.sides[0])])):
            lines[line, slots] = lines[2, slots] = True
        return np.packbits(lines, axis=1, bitorder="little").view(np.int64)

    @cached_property
    def blind_misfit(self) -> int:
        """With no formula at all."""
        return self.misfit(0, 0)

    def misfit(self, hits: int, base_hits: int) -> int:
        """The length of a message that gives every trace's side to one who knows the verdicts."""
        logs, (ours, theirs) = self.log_factorials, map(len, self.sides)
        cells = (hits, base_hits), (ours - hits, theirs - base_hits)
        return int(sum(logs[a + b] - logs[a] - logs[b] for a, b in cells))

    def is_worthwhile(self, cost: int, misfit: int) -> bool:
        """Whether a formula beats having none. One that errs must also say how often."""
        counting = UNIT * log2(sum(map(len, self.sides))) * (misfit > 0)
        return cost + counting < self.cost(0, self.blind_misfit)

    def cost(self, size: int, misfit: int) -> int:
        """The length of a message that gives the formula, and then each trace's side."""
        return (size + FIRST_ERROR_NODES * (misfit > 0)) * self.node_cost + misfit

    def _rows_of(self, leaf: n.Expr) -> tuple[Bits, Bits]:
        columns = [column_of(side, leaf) for side in self.sides]
        values: Mask = np.concatenate([column.values for column in columns]).astype(
            bool, copy=False
        )
        if all(column.known is None for column in columns):
            return (self.layout.pack(values),) * 2
        known = np.concatenate([column.known_steps() for column in columns])
        return self.layout.pack(values & known), self.layout.pack(values | ~known)
