"""What an agent's own earlier actions and the time say about each step.

An agent that repeats itself makes the states that then seem to prompt it, and a habit that drifts
seems to respond to whatever drifts too. Whatever is left of the action once this model has had
its say is a surprise, and only a surprise can show a response.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.cycles import hidden_period, phases
from smtl.engine.rows import steps_where
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Column, Indices, Kind
from smtl.traces.names import is_source
from smtl.traces.profile import FEW_VALUES, few_distinct, profile
from smtl.traces.traces import Traces

Signals = NDArray[np.float32]  # by signal and step

DEEPEST = 40  # actions in a context: longer cycles show in the step number or in the averages
FEWEST_ALIKE = 8  # steps in a context or at a step number, for their mean to be worth having
WINDOWS = (
    1,
    4,
    16,
    2,
    8,
    3,
    32,
    6,
    12,
    5,
    24,
    64,
)  # over which past actions are summed, best first
MOST_TRACKS = 4  # choices of one column whose sums are followed
MOST_OTHERS = 32  # other action columns, which are followed for a step only
LEVELS = 4  # into which a continuous action is cut, for its contexts
CALIBRATION_BINS = 12
_SWEEPS, _KNOTS = 2, 11
_STEPS_TO_A_TERM = 60  # with fewer, the model would fit the responses too
_BLOCKS, _BLOCK_STEPS = 40, (10, 200)  # enough units for a variance, each long enough to matter


class OwnPast:
    """An additive model with three parts, fitted to any signal by backfitting.

    They are a mean for each context (the longest run of last actions that often recurs), a mean
    for each step number, and a linear term in sums of recent actions. It covers `rows`: the steps
    at which `own` columns are known. Conditions that are `given` become part of each context,
    and so does the phase of a cycle that the actions keep.
    """

    def __init__(
        self,
        traces: Traces,
        own: Sequence[str],
        others: Sequence[str] = (),
        given: Sequence[n.Expr] = (),
    ) -> None:
        columns, steps = [traces.columns[name] for name in own], traces.step_numbers()
        known = [column.known for column in columns if column.known is not None]
        is_used = np.any(known, axis=0) if columns and len(known) == len(columns) else steps >= 0
        self.rows = np.flatnonzero(is_used if is_used.any() else steps >= 0)
        owners = traces.at_each_step(np.arange(len(traces)))[self.rows]
        starts = np.flatnonzero(np.diff(owners, prepend=-1))
        ages = np.arange(len(owners)) - np.repeat(starts, np.diff([*starts, len(owners)]))
        self.ages = ages  # how many actions came before
        # Surprises are uncorrelated along a trace, so a long one may count as several units.
        self.units = np.flatnonzero(ages % np.clip(len(ages) // _BLOCKS, *_BLOCK_STEPS) == 0)
        choices = joint_codes([codes_of(column.take(self.rows), LEVELS) for column in columns])
        holding = [steps_where(traces, condition)[self.rows] for condition in given]
        followed = [tracks_of(column.take(self.rows)) for column in columns[:MOST_TRACKS]]
        actions = [*own, *others]
        self.period = hidden_period(traces, followed[0], self.rows, ages, actions) if own else 0
        cycle = [phases(followed[0], ages, self.period)] if self.period else []
        roots = joint_codes([*(steps.astype(np.int64) for steps in holding), *cycle]) + 0 * ages
        self.contexts = _contexts(roots, choices, ages) if columns else roots
        self.times = _merged_times(steps[self.rows])
        terms = [owners / len(traces)]
        for name in filter(is_source, traces.columns):  # each agent has habits of its own
            if (shape := profile(traces, name)).is_fact and shape.has_few_values:
                terms += list(tracks_of(traces.columns[name].take(self.rows), FEW_VALUES))
        for tracks in followed:
            affordable = max(2, len(ages) // (_STEPS_TO_A_TERM * len(tracks)))
            terms += _past_sums(tracks, ages, WINDOWS[:affordable])
        for column in columns[:1]:
            terms += _bends(column.take(self.rows), ages)
        for name in others[:MOST_OTHERS]:
            terms += _past_sums(tracks_of(traces.columns[name].take(self.rows)), ages, (1,))
        for name in columns_of(*given):
            terms += list(tracks_of(traces.columns[name].take(self.rows)))
        self._basis = orthonormal(self._without_means(np.array(terms, np.float32)))
        self.parameters = int(self.contexts.max() + self.times.max()) + len(self._basis) + 1

    def surprises(self, signals: Signals) -> Signals:
        """What the model leaves unexplained of signals that have a value for each of `rows`."""
        left = signals
        for _ in range(_SWEEPS):
            left = self._without_means(left)
            left -= (left @ self._basis.T) @ self._basis
        # A threshold on something linear is not linear, but its mean follows the linear fit.
        fitted = signals - left
        low, high = fitted.min(axis=1, keepdims=True), fitted.max(axis=1, keepdims=True)
        bins = (fitted - low) * (CALIBRATION_BINS / (high - low + 1e-6))
        return centred(centred(left, bins.astype(np.int64)), self.contexts)

    def _without_means(self, signals: Signals) -> Signals:
        return centred(centred(signals, self.times), self.contexts)


def centred(signals: Signals, codes: Indices) -> Signals:
    """Each signal less its mean among the steps that have the same code."""
    cells = codes + (int(codes.max()) + 1) * np.arange(len(signals))[:, None]
    sums = np.bincount(cells.ravel(), signals.ravel())
    sizes = np.bincount(codes.ravel()) if codes.ndim == 1 else np.bincount(cells.ravel())
    means = sums.reshape(-1, len(sizes)) / np.maximum(sizes, 1)
    return signals - means.astype(np.float32).ravel()[cells]


def codes_of(column: Column, levels: int) -> Indices:
    """A code for each label or each of a few numbers, else for each quantile; 0 where missing."""
    present = column.present()
    if column.kind is not Kind.NUMBER:
        codes = column.values.astype(np.int64)
    elif (cuts := few_distinct(present, max(levels, 32))) is not None:
        codes = np.searchsorted(cuts, column.values)
    else:
        ordered = np.sort(present[:: 1 + len(present) // 2000])
        cuts = ordered[np.arange(1, levels) * len(ordered) // levels]
        codes = np.searchsorted(cuts, column.values)
    return codes + 1 if column.known is None else (codes + 1) * column.known


def joint_codes(codes: Sequence[Indices]) -> Indices:
    """A code for each combination that occurs."""
    joint = np.zeros(1, np.int64)
    for own in codes:
        joint = _renumbered(joint * (int(own.max()) + 1) + own)
    return joint


def quantity_of(column: Column) -> Signals:
    """A number, standardised, without its outliers, and 0 where it is missing."""
    known, track = np.isfinite(every := column.floats()), np.zeros(len(every), np.float32)
    if len(values := every[known].astype(np.float64) / 2):  # so that no difference overflows
        low, high = np.percentile(values[:: 1 + len(values) // 2000], [0.5, 99.5])
        values = (values.clip(low, high) - low) / (high - low or 1)
        track[known] = (values - values.mean()) / (values.std() or 1)
    return track


def tracks_of(column: Column, most: int = MOST_TRACKS) -> Signals:
    """A quantity itself, or whether each of the commonest choices is made."""
    if column.kind is Kind.NUMBER and few_distinct(column.present(), 32) is None:
        return quantity_of(column)[None]
    codes = codes_of(column, most)
    sizes = np.bincount(codes)
    count = np.count_nonzero(sizes)
    commonest = np.argsort(-sizes, kind="stable")[: min(most, count if count > 2 else 1)]
    return (codes == commonest[:, None]).astype(np.float32)


def _contexts(roots: Indices, choices: Indices, ages: Indices) -> Indices:
    """A context tree: each context grows by one earlier action while enough steps share it."""
    contexts, growing, count = roots.copy(), np.arange(len(ages)), int(roots.max()) + 1
    symbols = int(choices.max()) + 2
    for lag in range(1, DEEPEST + 1):
        earlier = np.where(ages[growing] >= lag, choices[np.maximum(growing - lag, 0)] + 1, 0)
        longer = _renumbered((contexts[growing] - contexts[growing].min()) * symbols + earlier)
        sizes = np.bincount(longer)
        is_common = sizes[longer] >= FEWEST_ALIKE
        contexts[growing[is_common]] = count + longer[is_common]
        growing, count = growing[is_common & (earlier > 0)], count + len(sizes)
        if not len(growing):
            break
    return _renumbered(contexts)


def _merged_times(steps: Indices) -> Indices:
    """Step numbers, of which those that few traces reach are merged with their neighbours."""
    sizes = np.bincount(steps)
    is_common = sizes >= FEWEST_ALIKE
    merged = len(sizes) + np.cumsum(sizes * ~is_common) // (FEWEST_ALIKE * FEWEST_ALIKE)
    return _renumbered(np.where(is_common, np.arange(len(sizes)), merged)[steps])


def _past_sums(tracks: Signals, ages: Indices, windows: Sequence[int]) -> list[NDArray[np.float64]]:
    before = np.pad(tracks - tracks.mean(axis=1, keepdims=True), ((0, 0), (1, 0)))
    before, here = before.cumsum(axis=1, dtype=np.float64), np.arange(len(ages))
    sums = [before[:, :-1] - before[:, here - np.minimum(ages, window)] for window in windows]
    if len(windows) > 2:
        total = before[:, :-1] - before[:, here - ages]
        sums += [total, total / (ages + 2), total / (ages + 10)]
    return [row for each in sums for row in each]


def _bends(column: Column, ages: Indices) -> list[Signals]:
    """Hinges in the last amount, which a joint's position or a logged last action would supply."""
    if column.kind is not Kind.NUMBER or few_distinct(column.present(), 32) is not None:
        return []
    last, count = np.roll(quantity_of(column), 1), min(_KNOTS, len(ages) // (4 * _STEPS_TO_A_TERM))
    knots = np.quantile(last, np.arange(1, count + 1) / (count + 1))
    return [np.maximum(last - knot, 0) * (ages > 0) for knot in knots]


def orthonormal(terms: Signals) -> Signals:
    """A basis for the space that these span."""
    terms = terms / (np.linalg.norm(terms, axis=1, keepdims=True) + np.float32(1e-3))
    variances, directions = np.linalg.eigh((terms @ terms.T).astype(np.float64))
    kept = variances > 1e-4  # single precision says nothing of smaller ones
    return (directions[:, kept] / np.sqrt(variances[kept])).T.astype(np.float32) @ terms


def _renumbered(codes: Indices) -> Indices:
    if codes.max() > 16 * len(codes):
        return np.unique(codes, return_inverse=True)[1]
    return (np.cumsum(np.bincount(codes) > 0) - 1)[codes]
