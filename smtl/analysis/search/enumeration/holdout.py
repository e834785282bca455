"""Keeps some traces from a search, so that they can test what it finds."""

from dataclasses import replace

import numpy as np

from smtl.analysis.comparison import Comparison, Contrast
from smtl.analysis.sides import Sides
from smtl.syntax.errors import Error
from smtl.traces.columns import Mask

FEWEST_TO_HOLD_OUT = 25  # traces on each side
# Of each side. More would slow a search by more than they would teach it.
SEARCHED_STEPS, SEARCHED_TRACES = 1 << 19, (256, 2048)
MOST_GROUPS = 100


def held_out(comparison: Comparison, share: float | None, usual: float) -> Comparison:
    """Marks each contrast's `held_out`, and leaves its `sides` whole.

    Without `share`, the `usual` share is held out of contrasts that have enough traces.
    """
    if len(comparison.contrasts) > MOST_GROUPS:
        raise Error(
            f"this searches each of {len(comparison.contrasts):,} groups, "
            f"and the limit is {MOST_GROUPS}",
            hint="pick a group, as in groups[0], or split by something coarser",
        )
    lots = np.concatenate([t.lots(comparison.guards.seed, "holdout") for t in comparison.sets])

    def limit(side: Mask) -> float:
        size = int(side.sum())
        affordable = int(SEARCHED_STEPS / comparison.lengths[side].mean())
        enough = min(max(affordable, SEARCHED_TRACES[0]), SEARCHED_TRACES[1])
        count = max(1, round(share * size)) if share else max(round(usual * size), size - enough)
        if count >= size:
            raise Error(
                "the holdout takes every trace of one side", hint="hold out a smaller share"
            )
        return float(np.sort(lots[side])[count - 1])

    def marked(contrast: Contrast) -> Contrast:
        sides = contrast.sides
        too_few = min(sides.ours.sum(), sides.theirs.sum()) < FEWEST_TO_HOLD_OUT
        if share == 0 or (share is None and too_few):
            return contrast
        ours, theirs = lots <= limit(sides.ours), lots <= limit(sides.theirs)

        def unseen(whole: Sides) -> Sides:
            return replace(whole, ours=whole.ours & ours, theirs=whole.theirs & theirs)

        unpicked = contrast.unpicked and unseen(contrast.unpicked)
        return replace(contrast, held_out=unseen(sides), unpicked=unpicked)

    return replace(comparison, contrasts=tuple(map(marked, comparison.contrasts)))


def searched(contrast: Contrast) -> tuple[Mask, Mask]:
    """The traces of each side that a search may see."""
    sides, held = contrast.sides, contrast.held_out
    return (
        (sides.ours & ~held.ours, sides.theirs & ~held.theirs)
        if held
        else (sides.ours, sides.theirs)
    )
