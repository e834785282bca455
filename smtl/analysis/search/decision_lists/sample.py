"""The steps that a search looks at, and where each test holds among them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import assert_never

import numpy as np

from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.thresholds import Numbers
from smtl.engine.layout import Bits
from smtl.engine.rows import column_of
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

Truth = tuple[Mask, Mask | None]  # where a test is true, and where it is known if not everywhere


@dataclass(frozen=True, eq=False)
class StepTest:
    """A predicate with the steps of one sample at which it holds. It hashes by identity."""

    predicate: p.Predicate
    bits: Bits
    size: float
    total: tuple[int, float] | None  # the hash and size of a weighted sum, which is paid for once


class StepSample:
    """Some rows of a set that is in memory, in any order. Tests of the past read the others too."""

    def __init__(self, traces: Traces, rows: Indices | None = None) -> None:
        self.traces = traces
        self.rows = np.arange(traces.steps) if rows is None else rows
        self._whole = None if rows is None else StepSample(traces)
        self.test = lru_cache(None)(self._test)
        self.truth = lru_cache(512)(self._truth)
        self.values = lru_cache(512)(self._values)
        self._latest = lru_cache(64)(self._latest_row)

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
        packed = np.zeros((*steps.shape[:-1], -(-len(self) // 64) * 8), np.uint8)
        packed[..., : -(-len(self) // 8)] = np.packbits(steps, axis=-1, bitorder="little")
        return packed.view(np.int64)

    def unpack(self, bits: Bits) -> Mask:
        """Bit rows as masks over the sample."""
        return np.unpackbits(bits.view(np.uint8), -1, len(self), "little").view(bool)

    def where(self, tests: Iterable[p.Predicate]) -> Mask:
        """The steps at which all of these hold."""
        return np.all([np.ones(len(self), bool), *(self.truth(t)[0] for t in tests)], axis=0)

    def _test(self, predicate: p.Predicate) -> StepTest:
        total = p.sum_in(predicate)
        shared = (hash(total), p.surcharge_of(total)) if total else None
        bits = self.pack(self.truth(predicate)[0])
        return StepTest(predicate, bits, p.size_of(predicate), shared)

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
                inside = cuts[0].passed(values) ^ starts_inside
                for cut in cuts[1:]:
                    inside ^= cut.passed(values)
                return _where_known(inside, values == values)
            case p.Negation(operand):
                true, known = self.truth(operand)
                return _where_known(~true, known)
            case _ if self._whole is not None:
                true, known = self._whole.truth(predicate)
                return _where_known(true[self.rows], None if known is None else known[self.rows])
            case p.Ago(operand, 1) | p.Lately(operand, 1, False):
                true, known = self.truth(operand)
                is_first = self.step_numbers == 0
                known = None if known is None else np.roll(known, 1) | is_first
                return np.roll(true, 1) & ~is_first, known
            case p.Ago(operand, steps):
                return np.roll(self.truth(operand)[0], steps) & (self.step_numbers >= steps), None
            case p.Lately(operand, steps, or_now):
                latest = self._latest(operand)
                age = self.rows - (latest if or_now else np.concatenate([[-1], latest[:-1]]))
                return age <= np.minimum(self.step_numbers, steps or len(self)), None
            case p.Latch(trigger, hold):
                broken = np.maximum(self._latest(p.negated(hold)), self.rows - self.step_numbers)
                return self._latest(trigger) >= broken, None
        assert_never(predicate)

    def _latest_row(self, predicate: p.Predicate) -> Indices:
        """For each row, the last one up to it at which a test holds, or -1."""
        return np.maximum.accumulate(np.where(self.truth(predicate)[0], self.rows, -1))


def _where_known(true: Mask, known: Mask | None) -> Truth:
    return (true, None) if known is None or known.all() else (true & known, known)


def thinned(traces: Traces, usable: Mask, most: int, seed: int) -> Indices:
    """At most so many of the usable rows. The longest traces give up theirs first."""
    rows = np.flatnonzero(usable)
    if len(rows) <= most:
        return rows
    lengths = traces.at_each_step(traces.lengths)[rows]
    weights = np.minimum(1, 4 * np.median(traces.lengths) / lengths)
    lots = np.random.default_rng(seed).random(len(rows)) / weights
    return np.sort(rows[np.argpartition(lots, most)[:most]])
