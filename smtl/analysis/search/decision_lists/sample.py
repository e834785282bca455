"""The steps that a search looks at, and where each test holds among them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import assert_never

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists import sizes
from smtl.analysis.thresholds import Numbers
from smtl.engine.layout import Bits
from smtl.engine.rows import column_of
from smtl.semantics.domains import columns_of
from smtl.traces.columns import Indices, Mask
from smtl.traces.masks import latest_among
from smtl.traces.traces import Traces

_LONG_AGO = 2**31 - 1
_HUGE = np.float64(1e100)  # a sum of squares would overflow
_SHARED = 0.8  # of a reusable part's price. The rest is paid at each use, as each has to be read

Truth = tuple[Mask, Mask | None]  # where a test is true, and where it is known if not everywhere


@dataclass(frozen=True, eq=False)
class StepTest:
    """A predicate with the steps of one sample at which it holds. It hashes by identity."""

    predicate: p.Predicate
    bits: Bits
    size: float
    total: tuple[int, float] | None  # the hash of its reusable part, and the size that is paid once
    family: int  # the same for all thresholds on one quantity
    known: float  # the share of the steps at which it is true or false

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads."""
        return tuple(columns_of(p.formula_of(self.predicate)))


class StepSample:
    """Some rows of a set that is in memory, in any order. Tests of the past read the others too."""

    def __init__(self, traces: Traces, rows: Indices | None = None) -> None:
        self.traces = traces
        self.rows = np.arange(traces.steps) if rows is None else rows
        self._whole: StepSample = self if rows is None else StepSample(traces)
        self.test = lru_cache(None)(self._test)
        self.opposite = lru_cache(None)(lambda test: self.test(p.negated(test.predicate)))
        self.truth = lru_cache(512)(self._truth)
        self.values = lru_cache(512)(self._values)
        self._present = lru_cache(512)(lambda each: _unless_all(~np.isnan(self.values(each))))
        self.ranked = lru_cache(64)(self._ranked)
        self.summable = lru_cache(512)(lambda each: _unless_all(np.abs(self.values(each)) < _HUGE))
        self._earlier = lru_cache(32)(self._rows_before)
        self._age = lru_cache(64)(self._steps_since)
        self._latest = lru_cache(4)(lambda each: latest_among(self._whole.truth(each)[0]))

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def step_numbers(self) -> Indices:
        """Each row's place in its trace."""
        return self.traces.step_numbers()[self.rows]

    @cached_property
    def owners(self) -> Indices:
        """Each row's trace."""
        return self.traces.at_each_step(np.arange(len(self.traces)))[self.rows]

    def pack(self, steps: Mask) -> Bits:
        """Masks over the sample as bit rows."""
        packed = np.packbits(steps, -1, "little")
        if short := -packed.shape[-1] % 8:
            packed = np.concatenate([packed, np.zeros((*packed.shape[:-1], short), np.uint8)], -1)
        return np.ascontiguousarray(packed).view(np.int64)

    def unpack(self, bits: Bits) -> Mask:
        """Bit rows as masks over the sample."""
        return np.unpackbits(bits.view(np.uint8), -1, len(self), "little").view(bool)

    def where(self, tests: Iterable[p.Predicate]) -> Mask:
        """The steps at which all of these hold."""
        return np.all([np.ones(len(self), bool), *(self.truth(t)[0] for t in tests)], axis=0)

    def _test(self, predicate: p.Predicate) -> StepTest:
        part = sizes.reusable_part(predicate)
        shared = (hash(part[0]), _SHARED * part[1]) if part else None
        true, known = self.truth(predicate)
        is_cut = isinstance(predicate, p.Intervals)
        family = hash((predicate.quantity, len(predicate.cuts)) if is_cut else predicate)  # type: ignore[union-attr]
        share = 1 if known is None else np.count_nonzero(known) / len(known)
        return StepTest(predicate, self.pack(true), sizes.size_of(predicate), shared, family, share)

    def _values(self, quantity: p.Quantity) -> Numbers:
        """Floats, with NaN where missing."""
        if isinstance(quantity, p.WeightedSum):
            terms = zip(quantity.weights, map(self.values, quantity.readings), strict=True)
            with np.errstate(invalid="ignore", over="ignore"):
                return np.asarray(sum(np.float64(weight) * values for weight, values in terms))
        return column_of(self.traces, quantity.value).take(self.rows).floats()

    def _truth(self, predicate: p.Predicate) -> Truth:
        match predicate:
            case p.Flag() | p.Among():
                column = column_of(self.traces, p.formula_of(predicate)).take(self.rows)
                return _where_known(column.values.astype(bool, copy=False), column.known)
            case p.Intervals(quantity, cuts, starts_inside):
                values = self.values(quantity)
                inside = ~cuts[0].passed(values) if starts_inside else cuts[0].passed(values)
                for cut in cuts[1:]:
                    inside ^= cut.passed(values)
                return _where_known(inside, self._present(quantity))
            case p.Negation(operand):
                true, known = self.truth(operand)
                return _where_known(~true, known)
            case p.Ago(operand, steps) | p.Lately(operand, 1 as steps, False):
                true, known = self._whole.truth(operand)
                then, is_early = self._earlier(steps)
                # `Y` keeps what is unknown, and a window passes over it.
                known = None if known is None or steps > 1 else known[then] | is_early
                return _where_known(true.take(then) & ~is_early, known)
            case p.Lately(operand, steps, or_now):
                return self._age(operand, not or_now) <= (steps or _LONG_AGO - 1), None
            case p.Latch(trigger, hold):
                since = self._age(trigger, 0)
                return (since <= self._age(p.negated(hold), 0)) & (since < _LONG_AGO), None
        assert_never(predicate)

    def _rows_before(self, steps: int) -> tuple[Indices, Mask]:
        """The rows so many steps ago, and where that is before the trace began."""
        return np.maximum(self.rows - steps, 0), self.step_numbers < steps

    def _steps_since(self, predicate: p.Predicate, least: int) -> NDArray[np.int32]:
        """How long ago in its trace a test last held, `least` steps ago or more."""
        latest = self._latest(predicate).take(self._earlier(least)[0])
        age = np.maximum(self.rows - latest, least)
        return np.where(age <= self.step_numbers, age, _LONG_AGO).astype(np.int32)

    def _ranked(self, reading: p.Observable) -> tuple[Numbers, Indices]:
        """Its distinct values, and which each step has. NaN comes last."""
        return np.unique(self.values(reading), return_inverse=True)


def _where_known(true: Mask, known: Mask | None) -> Truth:
    return true if known is None else true & known, known


def _unless_all(known: Mask) -> Mask | None:
    return None if known.all() else known


def thinned(traces: Traces, usable: Mask, most: int, seed: int) -> Indices:
    """At most so many of the usable rows. The longest traces give up theirs first."""
    rows = np.flatnonzero(usable)
    if len(rows) <= most:
        return rows
    lengths = traces.at_each_step(traces.lengths)[rows]
    weights = np.minimum(1, 4 * np.median(traces.lengths) / lengths)
    lots = np.random.default_rng(seed).random(len(rows)) / weights
    return np.sort(rows[np.argpartition(lots, most)[:most]])
