"""Which columns say how rows form traces."""

from collections.abc import Sequence
from dataclasses import dataclass

from smtl.syntax.errors import Error, suggest
from smtl.traces.names import STEP_NAMES, TRACE_NAMES, conventional, folded


@dataclass(frozen=True)
class Structure:
    """A part left as None goes by convention; an empty one means that there is no such column."""

    trace: tuple[str, ...] | None = None
    step: str | None = None
    end: tuple[str, ...] = ()
    recurring: str | None = None  # "join" or "split": what an id that comes again means

    def over(self, defaults: "Structure") -> "Structure":
        return Structure(
            defaults.trace if self.trace is None else self.trace,
            defaults.step if self.step is None else self.step,
            self.end or defaults.end,
            self.recurring or defaults.recurring,
        )

    def among(self, names: Sequence[str]) -> "Structure":
        """With nothing left to convention, and each column spelled as in `names`."""
        trace = self.trace
        if trace is None:
            trace = (usual,) if (usual := conventional(TRACE_NAMES, names)) else ()
        step = conventional(STEP_NAMES, names) if self.step is None else self.step
        return Structure(
            tuple(column_named(name, names, "trace") for name in trace),
            column_named(step, names, "step") if step else "",
            tuple(column_named(name, names, "end") for name in self.end),
            self.recurring,
        )


def column_named(asked: str, names: Sequence[str], option: str) -> str:
    """The column that an option names, exactly or as the only one that `folded` equates with it."""
    if asked in names:
        return asked
    if len(alike := [name for name in names if folded(name) == folded(asked) != ""]) == 1:
        return alike[0]
    raise Error(
        f"there is no column {asked}, which the option {option} names",
        hint=suggest(asked, names, "columns"),
    )
