"""The tests that a search starts from. Their thresholds are coarse, and are fitted once in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations

import numpy as np

from smtl.analysis.search.decision_lists import derived
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import tally
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.thresholds import Numbers, Threshold, fitted_thresholds
from smtl.engine.rows import column_of
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Kind

_CHANGE_SURCHARGE = 0.7
_MOST_LABELS = 40  # of a column, the commonest; fitting a set of labels sees them all
_MOST_EQUALITIES = 12  # a column with no more whole numbers than this may be naming things
_MOST_PAIRED_LABELS = 6
_FEW_VALUES = 30
_QUANTILES = np.array([0.005, 0.025, *np.linspace(0, 1, 15)[1:-1], 0.975, 0.995])
FEW_QUANTILES = np.array([0.03, 0.15, 0.32, 0.5, 0.68, 0.85, 0.97])
_SPANS = (2, 3, 4, 6, 9, 14, 20, 30, 50)
# These keep the tests of a wide log near those of a narrow one in number.
_MOST_PAIRED, _MOST_REMEMBERED, _MOST_TALLIED, _LAGS, _LONGEST_LAG = 12, 8, 4, 400, 24


@dataclass(frozen=True)
class Inputs:
    """What a rule may read, as atoms and as numbers, the most telling first."""

    atoms: tuple[p.Predicate, ...] = ()
    readings: tuple[p.Observable, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.atoms or self.readings)


def inputs_of(sample: StepSample, values: Sequence[n.Expr], with_missing: bool = True) -> Inputs:
    """Sorts checked values and formulas by their kind, and passes over the constant ones."""
    atoms: list[p.Predicate] = []
    readings = []
    for value in values:
        column = column_of(sample.traces, value).take(sample.rows)
        if not len(present := column.present()):
            continue
        if with_missing and len(present) < 0.99 * len(sample):
            atoms.append(p.Flag(n.Call("missing", (value,))))
        if (present == present[0]).all():
            continue
        if column.kind is Kind.LABEL:
            counts = np.bincount(present)
            commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
            atoms += [p.Among(value, (column.labels[i],)) for i in commonest[:_MOST_LABELS]]
        elif column.is_boolean:
            atoms.append(p.Flag(value))
        else:
            has_few = len(np.unique(present[:: len(present) // 2000 + 1])) <= _FEW_VALUES
            readings.append(p.Observable(value, bool((present == np.rint(present)).all()), has_few))
    return Inputs(tuple(atoms), tuple(readings))


def changing(sample: StepSample, inputs: Inputs) -> Inputs:
    """The columns that change along a trace: the state, if the log has one."""
    order = np.argsort(sample.rows)
    is_same_trace = np.diff(sample.owners[order]) == 0

    def changes(signal: Numbers) -> bool:
        ordered = signal[order]
        return bool((ordered[1:] != ordered[:-1])[is_same_trace].any())

    columns = (reading for reading in inputs.readings if not reading.surcharge)
    return Inputs(
        tuple(atom for atom in inputs.atoms if changes(sample.truth(atom)[0])),
        tuple(each for each in columns if changes(np.nan_to_num(sample.values(each)))),
    )


def most_telling(sample: StepSample, inputs: Inputs, classes: Indices, readings: int) -> Inputs:
    """Orders the inputs by the chi-square that each has alone, and keeps so many of the numbers.

    The telling offsets between those are added.
    """
    rows = np.flatnonzero(classes >= 0)
    rows = rows[:: len(rows) // 3000 + 1]
    codes, kinds = classes[rows], classes.max() + 1

    def chi_square(bins: Indices) -> float:
        """Over the number of steps."""
        table = tally(bins, codes, kinds)
        return float((table**2 / np.maximum(1, np.outer(table.sum(1), table.sum(0)))).sum()) - 1

    def telling(values: Numbers) -> float:
        values = values[rows]
        return chi_square(np.searchsorted(_quantiles(values[::8], FEW_QUANTILES), values))

    atoms = sorted(inputs.atoms, key=lambda a: -chi_square(sample.truth(a)[0][rows].astype(int)))
    kept = sorted(inputs.readings, key=lambda r: -telling(sample.values(r)))[:readings]
    return Inputs(tuple(atoms), (*kept, *derived.offsets(sample, kept[:_MOST_PAIRED], telling)))


def present_tests(sample: StepSample, inputs: Inputs) -> Iterator[p.Predicate]:
    """Atoms, thresholds, and one column against another."""
    yield from inputs.atoms
    for reading in inputs.readings:
        yield from thresholds_on(sample, reading)
    columns = [reading for reading in inputs.readings if not reading.surcharge]
    for left, right in combinations(columns[:_MOST_PAIRED], 2):
        difference = p.WeightedSum((left, right), (1, -1))
        above = p.Intervals(difference, (Threshold(0),))
        if 0.05 < sample.truth(above)[0].mean() < 0.95:
            yield above
            if left.is_whole and right.is_whole:
                yield p.Intervals(difference, (Threshold(0, is_below=False),))
                yield p.Flag(n.Compare("=", left.value, right.value))
    labels: dict[n.Expr, set[str]] = {}
    for atom in inputs.atoms:
        if isinstance(atom, p.Among):
            labels.setdefault(atom.column, set()).update(atom.labels)
    for column, own in labels.items():
        if 3 < len(own) <= _MOST_PAIRED_LABELS:
            yield from (p.Among(column, pair) for pair in combinations(sorted(own), 2))
    for first, second in combinations(list(labels)[:_MOST_PAIRED], 2):
        if len(labels[first] & labels[second]) > 2:
            yield p.Flag(n.Compare("=", first, second))


def compound_tests(sample: StepSample, inputs: Inputs) -> Iterator[p.Predicate]:
    """Either of two flags, the highest of several columns, and the larger of two distances."""
    flags = [atom.formula for atom in inputs.atoms if isinstance(atom, p.Flag)]
    yield from (p.Flag(n.Or(pair)) for pair in combinations(flags[:_MOST_REMEMBERED], 2))
    yield from derived.extremes(sample, [r for r in inputs.readings if not r.surcharge])
    for pair in combinations(map(derived.size, _signed(sample, inputs)[:_MOST_REMEMBERED]), 2):
        larger = p.Intervals(p.WeightedSum(pair, (1, -1)), (Threshold(0),))
        if 0.2 < sample.truth(larger)[0].mean() < 0.8:
            yield larger
            if all(each.is_whole for each in pair):
                yield replace(larger, cuts=(Threshold(0, is_below=False),))


def thresholds_on(
    sample: StepSample, quantity: p.Quantity, quantiles: Numbers = _QUANTILES
) -> Iterator[p.Intervals]:
    """A test at each quantile; for a few whole numbers, at each of them."""
    values = sample.values(quantity)
    values = values[:: len(values) // 4000 + 1]
    cuts = _quantiles(values, quantiles)
    if isinstance(quantity, p.Observable) and quantity.is_whole:
        distinct = np.unique(values[np.isfinite(values)]).astype(float)
        cuts = distinct[:-1] if len(distinct) <= 2 * len(quantiles) else cuts
        for value in distinct[1:-1].tolist() if len(distinct) <= _MOST_EQUALITIES else ():
            yield p.Intervals(quantity, (Threshold(value, is_below=False), Threshold(value)))
    yield from (p.Intervals(quantity, (Threshold(cut),)) for cut in cuts.tolist())
    if np.isinf(values).any() and len(cuts):  # as when a sensor has nothing in range
        finite = values[np.isfinite(values)]
        ends = Threshold(float(finite.min()), is_below=False), Threshold(float(finite.max()))
        yield from (p.Intervals(quantity, (end,)) for end in ends)


def terms_of(sample: StepSample, inputs: Inputs) -> list[p.Observable]:
    """What may enter a sum: the columns, and the sizes and squares of those that swing about zero.

    A controller reads those as a distance from the centre, or as an energy.
    """
    columns = [reading for reading in inputs.readings if not reading.surcharge]
    # With two values it is a flag, which a sum would only hide.
    columns = [r for r in columns if not r.has_few_values or len(sample.ranked(r)[0]) > 2]
    signed = [reading for reading in _signed(sample, inputs) if not reading.has_few_values]
    return [*columns, *map(derived.size, signed), *map(derived.square, signed)]


def _signed(sample: StepSample, inputs: Inputs) -> list[p.Observable]:
    columns = [reading for reading in inputs.readings if not reading.surcharge][:_MOST_PAIRED]
    offsets = [reading for reading in inputs.readings if reading.is_offset]
    return [r for r in (*offsets, *columns) if 0.15 < (sample.values(r) < 0).mean() < 0.85]


def changes_of(inputs: Inputs) -> tuple[p.Observable, ...]:
    """How each of the leading numbers has changed since the last step."""
    return tuple(
        p.Observable(
            n.Arithmetic("-", reading.value, n.Call("prev", (reading.value,))),
            reading.is_whole,
            reading.has_few_values,
            _CHANGE_SURCHARGE,
        )
        for reading in inputs.readings[: 2 * _MOST_REMEMBERED]
        if not reading.surcharge
    )


def past_tests(sample: StepSample, inputs: Inputs) -> Iterator[p.Predicate]:
    """Changes, cues some steps ago or lately, counts, moving means, and latches."""
    for change in changes_of(inputs):
        yield from thresholds_on(sample, change, FEW_QUANTILES)
        yield from (p.Intervals(change, (Threshold(0, side),)) for side in (True, False))
    for test in cue_tests(inputs.atoms):
        yield from (test, replace(test, or_now=True)) if isinstance(test, p.Lately) else (test,)
    yield from tallies(sample, inputs.atoms, or_now=True)
    for reading in inputs.readings[:_MOST_TALLIED]:
        yield p.Intervals(derived.excess(reading), (Threshold(0),))
    atoms = inputs.atoms[:_MOST_REMEMBERED]
    yield from (p.Latch(on, p.negated(off)) for on, off in permutations(atoms, 2))
    for reading in [r for r in inputs.readings if not r.surcharge][:_MOST_REMEMBERED]:
        above = [t for t in thresholds_on(sample, reading, FEW_QUANTILES) if len(t.cuts) == 1]
        for low, high in combinations(above, 2):
            yield p.Latch(p.negated(low), p.negated(high))
            yield p.Latch(high, low)  # its opposite, but until either is first passed
        yield from (p.Ago(test, k) for test in above[1::2] for k in (1, 2, 3, 4, 5))
        for extreme in (*above[-1:], *map(p.negated, above[:1])):
            yield from (p.Lately(extreme, span, or_now=True) for span in (3, 9, None))


def running_tests(sample: StepSample, inputs: Inputs, classes: Indices) -> Iterator[p.Predicate]:
    """Means, peaks, troughs and totals. At a coarse cut, the present would tell as much."""
    some = slice(None, None, len(sample) // 4000 + 1)
    for reading in inputs.readings[:_MOST_TALLIED]:
        totals = (derived.running_total(reading, or_now) for or_now in (True, False))
        for each in (derived.moving_mean(reading), *derived.setbacks(reading), *totals):
            cuts = fitted_thresholds(sample.values(each)[some], classes[some], 2)
            yield from (p.Intervals(each, (cut,)) for cut in cuts)


def tallies(
    sample: StepSample, atoms: Sequence[p.Predicate], or_now: bool
) -> Iterator[p.Predicate]:
    """Thresholds on how often each of the leading atoms has held."""
    for atom in atoms[:_MOST_TALLIED]:
        for count in derived.counts(atom, or_now):
            cuts = {1, 2, 4, *_quantiles(sample.values(count)[::8], FEW_QUANTILES[1::2]).tolist()}
            yield from (p.Intervals(count, (Threshold(cut),)) for cut in sorted(cuts) if cut)


def cue_tests(atoms: Sequence[p.Predicate]) -> Iterator[p.Predicate]:
    """Each atom at each lag and within each span. The less telling get the shorter lags."""
    for rank, atom in enumerate(atoms):
        longest = min(_LONGEST_LAG, max(1, _LAGS // (4 * rank + 1), _LAGS // len(atoms)))
        yield from (p.Ago(atom, steps) for steps in range(1, longest + 1))
        yield from (p.Lately(atom, span) for span in (*_SPANS[: longest // 2], None))
        if rank < _MOST_TALLIED:  # the opposite of having held throughout
            yield from (p.Lately(p.negated(atom), span) for span in _SPANS[:5])


def _quantiles(values: Numbers, shares: Numbers) -> Numbers:
    ordered = np.sort(values[np.isfinite(values)]).astype(float)
    cuts = np.unique(ordered[(shares * (len(ordered) - 1)).astype(int)] if len(ordered) else [])
    return cuts[cuts < ordered[-1]] if len(cuts) else cuts
