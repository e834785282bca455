"""One agent's steps, as `diff` sees them: some to learn from, and others to test on."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.black_box import TREES, BoxInputs, boosted_odds
from smtl.analysis.search.decision_lists.sample import StepSample, thinned
from smtl.analysis.search.rules.actions import Choices
from smtl.analysis.search.rules.fitting import FittedList
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

TESTED_STEPS = 25_000
EXACT = 0.98  # a list that is right this often is a better model of its agent than a black box


@dataclass(frozen=True, eq=False)
class FittedAgent:
    """Its own list, and its held-out traces with the stratum of each."""

    action: Choices
    fitted: FittedList
    held_out: Traces
    strata: Indices | None
    seed: int

    @property
    def seen(self) -> StepSample:
        return self.fitted.sample

    @cached_property
    def seen_classes(self) -> Indices:
        return self.action.codes(self.seen.traces)[self.seen.rows]

    @cached_property
    def _codes(self) -> Indices:
        return self.action.codes(self.held_out)

    @cached_property
    def unseen(self) -> StepSample:
        rows = thinned(self.held_out, self._codes >= 0, TESTED_STEPS, self.seed)
        return StepSample(self.held_out, rows)

    @cached_property
    def unseen_classes(self) -> Indices:
        return self._codes[self.unseen.rows]

    @cached_property
    def is_exact(self) -> bool:
        """Whether its list is all there is to it."""
        return bool((self.fitted.codes(self.seen) == self.seen_classes).mean() >= EXACT)

    def odds(self, sample: StepSample, inputs: BoxInputs) -> Floats:
        """What it would do at any agent's steps."""
        kinds = len(self.action.choices) + 1
        if self.is_exact:
            return np.eye(kinds)[self.fitted.codes(sample)]
        known, asked = inputs.table(self.seen), inputs.table(sample)
        return boosted_odds(known, self.seen_classes, asked, TREES // 2, kinds)
