"""Finds episodes that repeat one another, as evaluation runs with fixed seeds do."""

from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Indices, Mask
from smtl.traces.names import action_columns
from smtl.traces.profile import profile
from smtl.traces.traces import Traces

# Short or quiet episodes coincide by chance, as hands of Blackjack do, and are independent all the
# same. One in which so many cells change does not.
FEWEST_CHANGES = 20
_OPENING, _NOISE = 16, 0.4  # steps; a share of a number's interquartile range

_originals: WeakKeyDictionary[Traces, Indices] = WeakKeyDictionary()


def originals(traces: Traces) -> Indices:
    """For each trace, the place in the loaded set of the first that it repeats, or its own."""
    loaded, positions = traces.lineage
    if loaded not in _originals:
        exact = _found(loaded)
        _originals[loaded] = exact if loaded.is_streamed else _near_repeats(loaded)[exact]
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


def _near_repeats(traces: Traces) -> Indices:
    """For each trace, the first that it follows for half its length, but for noise; or itself.

    A fixed seed makes these, where a sensor or the arithmetic is not quite repeatable.
    """
    found, leaders = np.arange(len(traces)), _same_openings(traces)
    tied = np.flatnonzero(leaders != found)
    halves = (np.maximum(traces.lengths[tied], traces.lengths[leaders[tied]]) + 1) // 2
    fits = np.minimum(traces.lengths[tied], traces.lengths[leaders[tied]]) >= halves
    tied, halves, changes = (
        tied[fits],
        np.maximum(halves[fits], _OPENING),
        np.zeros(fits.sum(), int),
    )
    for name in filter(partial(_tells_episodes_apart, traces), traces.columns):
        if not len(tied):
            return found
        ours, theirs = (traces.take(each, halves) for each in (tied, leaders[tied]))
        values, others = (
            np.nan_to_num(t.columns[name].floats(), posinf=0, neginf=0) / 2.0
            for t in (ours, theirs)
        )
        quartiles = np.quantile(others, [0.25, 0.75])
        noise = 0 if profile(traces, name).has_few_values else _NOISE * np.ptp(quartiles)
        is_near = np.logical_and.reduceat(np.abs(values - others) <= noise, ours.offsets[:-1])
        changes = changes + _hashed(name, ours)[1]
        tied, halves, changes = tied[is_near], halves[is_near], changes[is_near]
    tied = tied[changes >= FEWEST_CHANGES]
    found[tied] = leaders[tied]
    return found


def _same_openings(traces: Traces) -> Indices:
    """For each trace, the first that opens with the same choices, if those change often."""
    leaders, long = np.arange(len(traces)), np.flatnonzero(traces.lengths >= _OPENING)
    actions = action_columns(traces.columns)
    if len(long) > 1 and actions and profile(traces, actions[0]).has_few_values:
        hashes, changes = _hashed(actions[0], traces.take(long, _OPENING))
        _, first, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        leaders[long] = np.where(changes >= _OPENING // 4, long[first[kinds]], long)
    return leaders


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
