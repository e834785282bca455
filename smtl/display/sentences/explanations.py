"""Why `explain` shows this trace and no other."""

from smtl.feedback import counted
from smtl.traces.columns import Mask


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
