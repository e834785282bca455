"""Finds episodes that repeat one another, as evaluation runs with fixed seeds do."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Indices, Mask
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

# Short or quiet episodes coincide by chance, as hands of Blackjack do, and are independent all the
# same. One in which so many cells change does not.
FEWEST_CHANGES = 20

_originals: WeakKeyDictionary[Traces, Indices] = WeakKeyDictionary()


def originals(traces: Traces) -> Indices:
    """For each trace, the place in the loaded set of the first that it repeats, or its own."""
    loaded, positions = traces.lineage
    if loaded not in _originals:
        _originals[loaded] = _found(loaded)
    return _originals[loaded][positions]


def firsts(keys: Indices) -> Mask:
    """Where each key comes for the first time."""
    found = np.zeros(len(keys), bool)
    found[np.unique(keys, return_index=True)[1]] = True
    return found


def without_repeats(traces: Traces) -> Traces:
    """Each episode once."""
    kept = firsts(originals(traces))
    return traces if kept.all() else traces.take(kept)


def _found(traces: Traces) -> Indices:
    """Reads one column after another, each only for the traces that are still alike."""
    tied, prints = np.arange(len(traces)), traces.lengths.astype(np.uint64)
    changes: Indices = np.zeros(len(traces), np.int64)
    found = np.arange(len(traces))
    for name in traces.columns:
        if not _tells_episodes_apart(traces, name):
            continue
        alike = traces if len(tied) == len(traces) else traces.take(tied)
        hashes, counts = map(np.concatenate, zip(*alike.map(partial(_hashed, name)), strict=True))
        prints, changes = prints * np.uint64(0x9E3779B97F4A7C15) + hashes, changes + counts
        _, kinds, sizes = np.unique(prints, return_inverse=True, return_counts=True)
        is_tied = sizes[kinds] > 1
        tied, prints, changes = tied[is_tied], prints[is_tied], changes[is_tied]
        if not len(tied):
            return found
    _, first, kinds = np.unique(prints, return_index=True, return_inverse=True)
    found[tied] = np.where(changes >= FEWEST_CHANGES, tied[first[kinds]], tied)
    return found


def _tells_episodes_apart(traces: Traces, name: str) -> bool:
    """A rerun has its own id, seed and times."""
    if name in (traces.trace_column, traces.step_column):
        return False
    shape = profile(traces, name)
    return not (shape.is_fact or (shape.never_falls and not shape.has_few_values))


def _hashed(name: str, traces: Traces) -> tuple[NDArray[np.uint64], Indices]:
    """For each trace, a hash of the column, and how often it changes."""
    cells, starts = traces.columns[name].to_series().hash().to_numpy(), traces.offsets[:-1]
    differs = np.append(False, cells[1:] != cells[:-1])
    differs[starts] = False
    weights = np.random.default_rng(0).integers(1 << 64, size=traces.lengths.max(), dtype=np.uint64)
    hashes = np.add.reduceat(cells * weights[traces.step_numbers()], starts)
    return hashes, np.add.reduceat(differs, starts, dtype=np.int64)
