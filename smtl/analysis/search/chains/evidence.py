"""The traces that the search for one group's chains may see, and the counts that it takes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis import scores
from smtl.analysis.scores import Counts, Floats
from smtl.engine.grid import NO_PARAMETERS, Grid
from smtl.engine.search import Search
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

NEAR = 0.9  # of the best: close enough for something else to decide


@dataclass(frozen=True, eq=False)
class Evidence:
    ours: Traces
    theirs: Traces
    everyone: Sequence[Traces]  # with the other groups, and without any shifted copies
    schema: Schema

    def counts(
        self, formulas: Sequence[n.Expr], grid: Grid = NO_PARAMETERS, per_step: bool = False
    ) -> Indices:
        """In our traces: by formula, then by the grid's axes."""
        return self.counts_in([self.ours], formulas, grid, per_step)

    def counts_in(
        self, sets: Sequence[Traces], formulas: Sequence[n.Expr], grid: Grid, per_step: bool
    ) -> Indices:
        search = Search(formulas, sets, grid, self.schema, per_step)
        counts = search.counts(np.ones((1, len(search.slots)), bool))
        return counts.reshape(len(formulas), *grid.shape)

    def scored(self, formula: n.Expr, grid: Grid) -> tuple[Indices, Indices, Floats]:
        """How many traces of each side satisfy each candidate, and its score."""
        hits, base_hits = (
            self.counts_in([side], [formula], grid, False)[0] for side in (self.ours, self.theirs)
        )
        return hits, base_hits, scores.score(hits, len(self.ours), base_hits, len(self.theirs))

    def at_best_rate(self, formula: n.Expr, grid: Grid) -> tuple[Indices, Indices, Floats]:
        """The last axis is rising rates. Takes the highest whose score is near the best.

        Gives its position, how many of our traces satisfy the formula, and p − q.
        """
        hits, base_hits, score = self.scored(formula, grid)
        is_near = score >= NEAR * score.max(axis=-1, keepdims=True)
        rates = score.shape[-1] - 1 - is_near[..., ::-1].argmax(axis=-1)
        hits, base_hits = (
            np.take_along_axis(table, rates[..., None], -1)[..., 0] for table in (hits, base_hits)
        )
        return rates, hits, hits / len(self.ours) - base_hits / len(self.theirs)


def action_counts(action: n.Expr, steps: n.Expr) -> list[n.Expr]:
    """The formulas whose counts of steps `information` takes."""
    known = n.Or((action, n.Not(action)))
    return [n.And((steps, action)), n.And((steps, known)), action, known]


def information(hits: Counts, steps: Counts, all_hits: Counts, all_steps: Counts) -> Floats:
    """What telling these steps from the rest says about an action; 0 if it is rarer in them."""

    def entropy(count: Counts, total: Counts) -> Floats:
        parts = np.array(np.broadcast_arrays(count, total - count, total), float)
        weighted = parts * np.log(np.maximum(parts, 1))
        return weighted[2] - weighted[0] - weighted[1]

    gain = entropy(all_hits, all_steps) - entropy(hits, steps)
    gain -= entropy(all_hits - hits, all_steps - steps)
    return np.where(hits * all_steps > all_hits * steps, gain, 0)
