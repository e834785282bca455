"""Thresholds for `learn`: a few to start from, then fitted to the formulas that use them."""

from collections.abc import Collection, Iterator
from functools import cache

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.enumeration.sample import UNIT, PackedSides
from smtl.analysis.search.enumeration.terms import CodedTerm, formula_of, leaves_of, with_leaf
from smtl.analysis.thresholds import fitted_thresholds, number, roundest
from smtl.engine.grid import Grid
from smtl.engine.search import Search
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

_LEVELS = 13  # quantiles of each kind that a threshold is first tried at, and steps in a zoom
_ZOOMS, _PASSES = 2, 3
_CUT = n.Parameter("cut")


def telling_atoms(ours: Traces, theirs: Traces, names: Collection[str]) -> Iterator[n.Expr]:
    """For each number, the cuts that best tell the sides apart by a trace's least and greatest."""
    sides = np.repeat([0, 1], [len(ours), len(theirs)])
    for name in names:
        for extremes in _numbers((ours, theirs), name)[1:]:
            for cut in fitted_thresholds(extremes, sides, 1):
                yield cut.below(n.Name(name))


class Tuner:
    """Moves a formula's thresholds, one at a time, to where it fits best: coordinate descent."""

    def __init__(self, sample: PackedSides, names: Collection[str]) -> None:
        self.sample, self.names = sample, names
        self.tried = 0
        self._levels = cache(self._first_levels)
        self._settled: set[tuple[CodedTerm, int]] = set()

    def tuned(self, term: CodedTerm, misfit: int) -> tuple[CodedTerm, int]:
        """The term and its misfit. A threshold that moves becomes a new leaf of the sample."""
        for _ in range(_PASSES):
            for place in dict.fromkeys(leaves_of(term)):
                if misfit and (term, place) not in self._settled:
                    term, misfit = self._moved(term, misfit, place)
        return term, misfit

    def _moved(self, term: CodedTerm, misfit: int, place: int) -> tuple[CodedTerm, int]:
        self._settled.add((term, place))
        match self.sample.leaves[place]:
            case n.Compare("<" | "<=" | ">" | ">=" as op, n.Name(name) as column, n.Number()) if (
                name in self.names
            ):
                leaves = list(self.sample.leaves)
                leaves[place] = n.Compare(op, column, _CUT)
            case _:
                return term, misfit
        template = formula_of(term, leaves)
        cut = self._best_cut(template, self._levels(name))
        (better,) = self._misfits(template, np.array([cut]))
        # A threshold of its own says about as much as a node, and must repay that.
        if better and better > misfit - self.sample.node_cost:
            return term, misfit
        moved = self.sample.place_of(n.Compare(op, column, number(cut)))
        term = with_leaf(term, place, moved)
        self._settled.add((term, moved))
        return term, int(better)

    def _best_cut(self, template: n.Expr, levels: Floats) -> float:
        """The roundest number in the middle of the stretch that fits best."""
        misfits = self._misfits(template, levels)
        for _ in range(_ZOOMS):
            best = np.flatnonzero(misfits == misfits.min())
            low, high = levels[np.clip([best[0] - 1, best[-1] + 1], 0, len(levels) - 1)]
            finer = np.linspace(low, high, _LEVELS + 2)[1:-1]
            levels, places = np.unique(np.r_[levels, finer], return_index=True)
            misfits = np.r_[misfits, self._misfits(template, finer)][places]

        def merit(cut: float) -> float:
            around = np.searchsorted(levels, cut, "right") - 1, np.searchsorted(levels, cut)
            return float(-misfits.take(around, mode="clip").max() * np.log(2) / UNIT)

        best = np.flatnonzero(misfits == misfits.min())
        return roundest(float(levels[best[len(best) // 2]]), merit)

    def _misfits(self, template: n.Expr, cuts: Floats) -> Floats:
        sides, grid = self.sample.sides, Grid({_CUT.name: [number(cut) for cut in cuts]})
        is_ours = np.arange(sum(map(len, sides))) < len(sides[0])
        (counts,) = Search([template], sides, grid).counts(np.array([is_ours, ~is_ours]))
        self.tried += len(cuts)
        is_ahead = counts[0] * len(sides[1]) > counts[1] * len(sides[0])
        misfits = [self.sample.misfit(*pair) for pair in counts.T.tolist()]
        return np.where(is_ahead, misfits, self.sample.blind_misfit).astype(float)

    def _first_levels(self, name: str) -> Floats:
        shares = np.linspace(0, 1, _LEVELS)
        finite = (values[np.isfinite(values)] for values in _numbers(self.sample.sides, name))
        return np.unique([np.quantile(values, shares) for values in finite if len(values)])


def _numbers(sides: tuple[Traces, Traces], name: str) -> list[Floats]:
    """A column at every step, then each trace's least and greatest. NaN is missing."""
    found = []
    for traces in sides:
        values, starts = traces.columns[name].floats(), traces.offsets[:-1]
        found.append([values, np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]
