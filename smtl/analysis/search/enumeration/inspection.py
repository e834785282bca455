"""What atoms show before any search: the traces that they cannot tell apart."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smtl.engine.rows import column_of
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces


def forced_errors(ours: Traces, theirs: Traces, atoms: Sequence[n.Expr]) -> int:
    """The errors that every formula makes, as some traces look the same from both sides."""
    prints = np.concatenate([_fingerprints(side, atoms) for side in (ours, theirs)])
    distinct, kinds = np.unique(prints, return_inverse=True)
    sides = (np.bincount(side, minlength=len(distinct)) for side in np.split(kinds, [len(ours)]))
    return int(np.minimum(*sides).sum())


def are_the_same(ours: Traces, theirs: Traces, atoms: Sequence[n.Expr]) -> bool:
    """Whether the atoms see the same traces on both sides, so that no formula can part them."""
    return (
        (len(ours), ours.steps) == (len(theirs), theirs.steps)
        and all(_states(ours, atom).sum() == _states(theirs, atom).sum() for atom in atoms)
        and forced_errors(ours, theirs, atoms) == len(ours)
    )


def _states(traces: Traces, atom: n.Expr) -> NDArray[np.uint8]:
    """1 for true, 0 for false and 2 for unknown."""
    column = column_of(traces, atom)
    states = column.values.astype(bool).view(np.uint8)
    return states if column.known is None else np.where(column.known, states, np.uint8(2))


def _fingerprints(traces: Traces, atoms: Sequence[n.Expr]) -> NDArray[np.uint64]:
    """A hash of each trace."""
    rng, steps = np.random.default_rng(0), np.zeros(traces.steps, np.uint64)
    for atom in atoms:
        steps += _states(traces, atom) * rng.integers(1 << 64, dtype=np.uint64)
    steps ^= rng.integers(1 << 64, size=traces.lengths.max(), dtype=np.uint64)[
        traces.step_numbers()
    ]
    steps *= steps >> np.uint64(31) | np.uint64(1)
    return np.add.reduceat(steps, traces.offsets[:-1])
