"""Whether a condition still bears on an action once the action's own past and the time are known.

An agent that repeats its last action makes the states that then seem to prompt it, and one whose
habits drift seems to respond to whatever drifts too. So steps are compared only with steps that
follow the same action, at about the same time.
"""

from dataclasses import replace

import numpy as np

from smtl.analysis import scores
from smtl.analysis.guards import timing
from smtl.analysis.responses import Response, reads_outcome
from smtl.analysis.targets import Target
from smtl.engine.rows import rows_where
from smtl.engine.store import store_of
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

# A band is never one step, or nothing could be told from traces that all run to one timetable.
BAND_STEPS, MOST_BANDS = 3, 100
MOST_STEPS, FEWEST_TRACES = 2_000_000, 50


class Links:
    def __init__(self, traces: Traces, schema: Schema) -> None:
        if (count := max(FEWEST_TRACES, len(traces) * MOST_STEPS // traces.steps)) < len(traces):
            lots = traces.lots(0, "links")
            traces = traces.take(lots < np.partition(lots, count)[count])
        self.traces, self.schema = traces, schema
        width = max(BAND_STEPS, traces.steps // len(traces) // MOST_BANDS)
        self._cells = 16 * (traces.step_numbers() // width)

    def stand(
        self, target: Target, response: Response, candidates: Indices, either_way: bool
    ) -> Mask:
        """With `either_way`, traces' links of opposite signs count, though they cancel out."""
        stands = self._stand(target, response, candidates, either_way)
        # A response that starts at the condition's own step is only repetition after that.
        due = ~stands & ~target.of_each(response.condition, reads_outcome, candidates, bool)
        if due.any() and response.prompted != response.condition:
            at_once = replace(response, prompted=n.Or((response.condition, response.prompted)))
            stands[due] = self._stand(target, at_once, candidates[due], either_way)
        return stands

    def _stand(
        self, target: Target, response: Response, candidates: Indices, either_way: bool
    ) -> Mask:
        listed, layout = target.listed(candidates), store_of(self.traces).layout
        known = n.Or((response.action, n.Not(response.action)))
        counted = n.And(
            (known, n.Or((response.prompted, n.Not(response.prompted))), response.promptable)
        )
        rows = [
            rows_where(self.traces, list(map(self.schema.formula, listed.instances(part))))
            for part in (response.action, response.prompted, counted)
        ]
        found = [
            self._z(*(layout.unpack(own[i % len(own)]) for own in rows))
            for i in range(len(candidates))
        ]
        mean, spread, freedom = np.array(found).T
        if either_way:  # no other test stands behind this one, so it allows for every candidate
            return np.fmax(mean, spread) > timing.critical_t(2 * target.grid.size, freedom)
        return mean > timing.critical_t(timing.pairs_of(target), freedom)

    def _z(self, acts: Mask, prompted: Mask, counted: Mask) -> tuple[float, float, int]:
        """A trace's link sums the products of condition and action, each less its mean.

        Where the condition tells nothing, links have the mean 0, and their squares the same mean as
        the sums of the products' squares, however traces come to end. Returns a z for each.
        """
        starts = self.traces.offsets[:-1]
        repeats = np.roll(acts, 1)
        repeats[starts] = False
        bits = (repeats, counted, prompted, acts)
        cells = self._cells + sum(bit.view(np.uint8) << 3 - i for i, bit in enumerate(bits))
        tallies = np.bincount(cells, minlength=self._cells.max() + 16).reshape(-1, 2, 2, 2)[:, 1]
        total = np.maximum(tallies.sum(axis=(1, 2)), 1)
        c, a = tallies[:, 1].sum(axis=1) / total, tallies[:, :, 1].sum(axis=1) / total
        products = np.zeros((len(total), 2, 2, 2))  # by stratum, counted, prompted and acts
        products[:, 1] = np.einsum("cs,as->sca", [-c, 1 - c], [-a, 1 - a])
        steps = products.ravel().take(cells)
        links = np.add.reduceat(steps, starts)
        excess = links**2 - np.add.reduceat(steps**2, starts)
        variance = max(len(links) * links.var(), (total * c * (1 - c) * a * (1 - a)).sum())
        mean = scores.share(links.sum(), np.sqrt(variance))
        spread = scores.share(excess.sum(), np.sqrt((excess**2).sum()))
        return float(mean), float(spread), int(np.logical_or.reduceat(prompted, starts).sum()) - 1
