"""What `find`, `show` and `explain` say of the steps and traces that they list."""

from smtl.feedback import counted
from smtl.traces.columns import Indices, Mask


def on_occurrences(counts: Indices, listed: int) -> str:
    """`counts` has each trace's steps at which the formula holds, and `listed` are in the table."""
    total, traces = int(counts.sum()), counted(len(counts), "trace")
    if not total:
        return f"It holds at no step of {traces}."
    cut = f" Of those steps, {listed:,} {'is' if listed == 1 else 'are'} listed." * (listed < total)
    return f"It holds at {counted(total, 'step')}, in {(counts > 0).sum():,} of {traces}.{cut}"


def on_first_failure(verdicts: Mask) -> str:
    """For a formula with no trace named."""
    if verdicts.all():
        return "Every trace satisfies it, and this is the first."
    return f"This is the first of the traces that fail: {(~verdicts).sum():,} of {len(verdicts):,}."


def on_row(row: int, keyword: str, verdicts: Mask, position: int) -> str:
    """For a row of the last table, explained on the trace at `position`."""
    alike = f"{(verdicts == verdicts[position]).sum():,} of {counted(len(verdicts), 'trace')}"
    verdict = "holds" if verdicts[position] else "fails"
    return f"This is row {row} of `{keyword}`. It {verdict} in {alike}, as in this one."


def on_trace(trace: object, steps: int) -> str:
    """The headline of `show`."""
    return f"Trace {trace} has {counted(steps, 'step')}."
