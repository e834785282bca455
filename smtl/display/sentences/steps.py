"""What `find` says of the steps that it found."""

from smtl.feedback import counted
from smtl.traces.columns import Indices


def on_occurrences(counts: Indices, listed: int) -> str:
    """`counts` has each trace's steps at which the formula holds, and `listed` are in the table."""
    total, traces = int(counts.sum()), counted(len(counts), "trace")
    if not total:
        return f"It holds at no step of {traces}."
    cut = f" Of those steps, {listed:,} {'is' if listed == 1 else 'are'} listed." * (listed < total)
    return f"It holds at {counted(total, 'step')}, in {(counts > 0).sum():,} of {traces}.{cut}"
