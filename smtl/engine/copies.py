"""A copy of each trace for each value of a quantified variable, on which its body is evaluated.

A copy is the whole trace, or a slice: just the steps around those that have the value.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise, repeat
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.engine.cells import Cells, recoded, stretched
from smtl.engine.evaluator import Evaluator
from smtl.engine.store import store_of
from smtl.engine.timeline import runs
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.traversal import fold
from smtl.traces.clock_units import SECOND
from smtl.traces.columns import Indices, Kind
from smtl.traces.traces import Traces, offsets_of

# For one trace, over all the quantifiers around a body. Each is some ten seconds of work.
MAX_COPIED_STEPS = 10**9
MAX_COPIES = 10**7
BATCH_STEPS = 1 << 21


class Inherited(n.Expr):
    """A part of a body that does not read the variable, and is evaluated once on the originals."""

    original: n.Expr


@dataclass(frozen=True, eq=False, repr=False)
class Copies(Traces):
    """They have no columns: a body reads only its variable and what it inherits."""

    parent: Evaluator = field(kw_only=True)
    rows: Indices = field(kw_only=True)  # of the parent
    owners: Indices = field(kw_only=True)  # each copy's trace in the parent
    values: Cells = field(kw_only=True)  # of the variable, one for each copy
    domain: "Domain" = field(kw_only=True)
    counts_steps: bool = field(kw_only=True)  # whether the clock ticks once for each original step

    @cached_property
    def times(self) -> Indices:
        parent = self.parent.traces
        return (parent.step_numbers() * SECOND if self.counts_steps else parent.times)[self.rows]

    @cached_property
    def variable(self) -> Cells:
        return replace(self.values, values=self.at_each_step(self.values.values))


class Domain:
    """The pairs of a trace and a value that the quantifier's column has in it, in that order."""

    def __init__(self, parent: Evaluator, node: n.Quantifier) -> None:
        self.parent, self.node, traces = parent, node, parent.traces
        # Under another quantifier the traces are copies, and the values are their originals'.
        outer = traces.domain if isinstance(traces, Copies) else None
        self.root: Evaluator = outer.root if outer else parent
        self.origins: Indices = (
            traces.domain.origins[traces.owners]
            if isinstance(traces, Copies)
            else np.arange(len(traces))
        )
        self.distinct, self._codes = store_of(self.root.traces).recall(
            ("values", node.domain), lambda: _values_by_trace(self.root, node.domain)
        )
        self._width = max(1, len(self.distinct.values))
        firsts = np.searchsorted(self._codes, np.arange(len(self.root.traces) + 1) * self._width)
        # For each original, its copies under all the quantifiers so far.
        self.copies: NDArray[np.float64] = np.diff(firsts) * (outer.copies if outer else 1.0)
        self._refuse_over(self.copies, MAX_COPIES, "values, or combinations of them")
        counts = np.diff(firsts)[self.origins]
        self.owners = np.repeat(np.arange(len(traces)), counts)
        self._shifts = firsts[self.origins] - offsets_of(counts)[:-1]  # from a pair to its code

    def whole(self) -> Iterator[Copies]:
        traces = self.parent.traces
        steps = self.copies[self.origins] * traces.lengths
        self._refuse_over(steps, MAX_COPIED_STEPS, "steps times values", self.origins)
        starts, lengths = traces.offsets[self.owners], traces.lengths[self.owners]
        return self._batches(np.arange(len(self.owners)), starts, lengths, counts_steps=False)

    def slices(self, keys: Sequence[Cells], reach: int, counts_steps: bool) -> Iterator[Copies]:
        """Copies with the steps within `reach` of an edge or of one where a key has the value, and
        with the step after each run of those, which stands for the stretch up to the next."""
        offsets, steps = self.parent.traces.offsets, self.parent.traces.steps
        every = np.arange(len(self.owners)) * steps
        edges = [every + offsets[self.owners], every + offsets[self.owners + 1] - 1]
        pairs, rows = np.divmod(np.sort(np.concatenate([*edges, *map(self._met, keys)])), steps)
        owners = self.owners[pairs]
        starts = np.maximum(rows - reach, offsets[owners])
        ends = np.minimum(rows + reach + 2, offsets[owners + 1])
        np.maximum(starts[1:], ends[:-1], out=starts[1:], where=pairs[1:] == pairs[:-1])
        return self._batches(pairs, starts, ends - starts, counts_steps)

    def _met(self, key: Cells) -> Indices:
        """`pair * steps + row` for each row at which the key has a value of the domain."""
        traces, distinct = self.parent.traces, self.distinct
        if not len(self._codes) or (key.kind is Kind.LABEL and not key.labels):
            return np.zeros(0, np.int64)
        rows = _known_rows(key, traces.steps)
        values = recoded(key, distinct.labels) if key.kind is Kind.LABEL else key.values
        values = stretched(values, traces.steps)[rows]
        places = np.searchsorted(distinct.values, values).clip(max=self._width - 1)
        owners = traces.at_each_step(np.arange(len(traces)))[rows]
        codes = self.origins[owners] * self._width + places
        found = np.searchsorted(self._codes, codes).clip(max=len(self._codes) - 1)
        is_met = (distinct.values[places] == values) & (self._codes[found] == codes)
        return ((found - self._shifts[owners]) * traces.steps + rows)[is_met]

    def _batches(
        self, pairs: Indices, starts: Indices, lengths: Indices, counts_steps: bool
    ) -> Iterator[Copies]:
        """From runs of rows in the order of their pairs, of which each has at least one."""
        first_runs = np.searchsorted(pairs, np.arange(len(self.owners) + 1))
        offsets = offsets_of(lengths)[first_runs]
        size = max(BATCH_STEPS, self.parent.traces.steps)  # as each reads the parent's columns
        cuts = np.flatnonzero(np.diff(offsets[:-1] // size, prepend=-1))
        for first, end in pairwise([*cuts.tolist(), len(self.owners)]):
            chosen, owners = slice(first_runs[first], first_runs[end]), self.owners[first:end]
            places = self._codes[np.arange(first, end) + self._shifts[owners]] % self._width
            yield Copies(
                {},
                offsets[first : end + 1] - offsets[first],
                pl.Series(owners),
                parent=self.parent,
                rows=runs(starts[chosen], lengths[chosen]),
                owners=owners,
                values=self.distinct.take(places),
                domain=self,
                counts_steps=counts_steps,
            )

    def _refuse_over(
        self, sizes: NDArray[Any], limit: int, what: str, origins: Indices | None = None
    ) -> None:
        if (size := sizes.max()) > limit:
            worst = int(sizes.argmax() if origins is None else origins[sizes.argmax()])
            node = self.node
            raise Error(
                f"{node.op} {node.variable} in {node.domain} needs {size:,.0f} {what} on a trace "
                f"of {self.root.traces.lengths[worst]:,} steps, and the limit is {limit:,}",
                node.span,
                f"join each event to its value, as in O(event = open & {node.domain} = "
                f"{node.variable}), so that a value needs only its own steps; or cut the trace up",
            )


def whole_copies(parent: Evaluator, node: n.Quantifier) -> Iterator[tuple[Copies, n.Expr]]:
    """Batches of whole copies, each with the body to evaluate on it."""
    body = inheriting(node)
    return ((copies, body) for copies in Domain(parent, node).whole())


def inheriting(node: n.Quantifier) -> n.Expr:
    """The body, with each largest part that reads none of its variables marked `Inherited`."""
    free: dict[n.Node, frozenset[n.Node]] = {}

    def variables(part: n.Node, inner: list[frozenset[n.Node]]) -> frozenset[n.Node]:
        found = frozenset([part] if isinstance(part, n.Variable) else []).union(*inner)
        free[part] = found - {part.variable} if isinstance(part, n.Quantifier) else found
        return free[part]

    @cache  # as a part may be shared many times over
    def marked(part: Any, own: frozenset[n.Node]) -> Any:
        if isinstance(part, n.Number | n.Label | n.Truth | n.Range | n.Bounds):
            return part
        if isinstance(part, n.Expr) and not isinstance(part, n.Given) and not free[part] & own:
            return Inherited(part)
        if isinstance(part, n.Quantifier):
            return replace(part, body=marked(part.body, own | {part.variable}))
        children = list(map(marked, part.children(), repeat(own)))
        return type(part)(*part.parts_with(children), span=part.span)

    fold(node.body, variables, opaque=(Inherited,))
    return marked(node.body, frozenset([node.variable]))


def _known_rows(cells: Cells, steps: int) -> Indices:
    if cells.lack is None:
        return np.arange(steps)
    return np.flatnonzero(stretched(cells.lack, steps) == 0)


def _values_by_trace(evaluator: Evaluator, column: n.Expr) -> tuple[Cells, Indices]:
    """A column's distinct values, and `trace * their number + place` for those of each trace."""
    traces, cells = evaluator.traces, evaluator.cells(column)
    rows = _known_rows(cells, traces.steps)
    distinct, places = np.unique(stretched(cells.values, traces.steps)[rows], return_inverse=True)
    codes = np.sort(traces.at_each_step(np.arange(len(traces)) * len(distinct))[rows] + places)
    return Cells(cells.kind, distinct, labels=cells.labels), codes[np.diff(codes, prepend=-1) > 0]
