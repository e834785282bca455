"""Decides whether a group of traces should be split, and how."""

import math
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from smtl.analysis.clustering.continuum import is_cut_from_a_continuum
from smtl.analysis.clustering.habits import StepCounter
from smtl.analysis.clustering.likelihood import policies_differ
from smtl.analysis.clustering.marks import is_noticeable
from smtl.analysis.clustering.profiles import Profiles
from smtl.analysis.clustering.situations import Situations
from smtl.analysis.clustering.splitting import Bisection, splits_of
from smtl.traces.columns import Indices

BEYOND_DOUBT = 5.0  # searching many directions finds gaps of 3 or 4 standard errors in a continuum
PLAUSIBLE = 3.0
LEAST_EXPLAINED = 0.05
_SPLITS_TRIED = 12
_LOOKAHEAD = 9  # doubtful splits in a row


@dataclass(frozen=True, eq=False)
class SplitTest:
    """Finds the splits of a group that the traces support, and remembers them by group."""

    counter: StepCounter
    profiles: Profiles
    situations: Situations
    searched: int  # how many habits the profiles were picked from
    _splits: dict[bytes, list[Bisection]] = field(default_factory=dict)
    _supported: dict[bytes, Bisection | None] = field(default_factory=dict)

    def splits(self, group: Indices) -> list[Bisection]:
        """All that were found, the clearest first."""
        if (key := group.tobytes()) not in self._splits:
            self._splits[key] = splits_of(self.profiles, group)
        return self._splits[key]

    def supported(self, group: Indices, lookahead: int = _LOOKAHEAD) -> Bisection | None:
        """A split whose sides' policies differ, if its gap is beyond doubt and it explains enough.

        Few traces cannot show such a gap, and a rare mode explains little. A plausible gap will do
        if further splits leave only uniform groups, which cutting up a continuum does not.
        """
        if (key := group.tobytes()) not in self._supported:
            self._supported[key] = self._decide(group, lookahead)
        return self._supported[key]

    def _decide(self, group: Indices, lookahead: int) -> Bisection | None:
        plausible = [s for s in self.splits(group)[:_SPLITS_TRIED] if s.clarity >= PLAUSIBLE]
        for split in sorted(plausible, key=lambda split: -split.explained):
            is_strong = split.clarity >= BEYOND_DOUBT and split.explained >= LEAST_EXPLAINED
            if is_strong and self._policies_differ(split, group):
                return split
        clearest = next((s for s in plausible if self._policies_differ(s, group)), None)
        if clearest is None or not lookahead:
            return None
        parts = sorted((group[clearest.side], group[~clearest.side]), key=len)
        resolves = all(self._resolves(part, lookahead - 1) for part in parts)
        return clearest if resolves else None

    def _resolves(self, group: Indices, lookahead: int) -> bool:
        if self._is_uniform(group):
            return True
        split = self.supported(group, lookahead) if lookahead else None
        return split is not None and all(
            self._resolves(group[side], lookahead - 1) for side in (split.side, ~split.side)
        )

    def _policies_differ(self, split: Bisection, group: Indices) -> bool:
        habits = [self.profiles.habits[i] for i in split.habits]
        tally = self.counter.tally(habits)
        shares = (
            tally.both[:, part].sum(axis=1) / np.maximum(tally.contexts[:, part].sum(axis=1), 1)
            for part in (group[split.side], group[~split.side])
        )
        marked = list(compress(habits, is_noticeable(*shares)))
        return (
            bool(marked)
            and not is_cut_from_a_continuum(self.counter, marked, group, split.side, PLAUSIBLE)
            and policies_differ(self.counter, habits, group, split.side, self.searched)
            and self.situations.differ(habits, group, split.side)
        )

    def _is_uniform(self, group: Indices) -> bool:
        """Whether no habit varies much more than the most varied of so many would by chance."""
        tail = math.log(self.searched) / len(group)
        limit = 1.5 * (1 + 2 * math.sqrt(tail) + 2 * tail)
        return bool(self.profiles.dispersions(group).max() <= limit)
