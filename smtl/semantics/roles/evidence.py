"""The sets that roles are read from, and the questions that every role asks of them."""

from collections.abc import Sequence
from functools import cached_property

from smtl.semantics import copies
from smtl.semantics.types import Schema
from smtl.traces.columns import Column
from smtl.traces.profile import profile
from smtl.traces.sets import TraceSet


class Evidence:
    """One statement's sets and actions. `read` are the columns that picked the sets."""

    def __init__(self, sets: Sequence[TraceSet], schema: Schema, actions: Sequence[str]) -> None:
        self.sets, self.schema, self.actions = sets, schema, actions
        self.read = [name for name in schema.names if any(name in s.picked_by for s in sets)]
        # Copies show in all that was loaded: among the winners alone, `won` is a constant.
        roots = (
            root if len((root := t.lineage[0]).columns) == len(t.columns) else t
            for t in schema.sets
        )
        self.loaded = [traces.head for traces in dict.fromkeys(roots)]

    def is_settled(self, name: str) -> bool:
        """Whether the action tells the column's value, in every set."""
        return all(
            choice is not None and copies.is_function_of(traces.columns[name], choice)
            for traces, choice in zip(self.loaded, self.choices, strict=True)
        )

    @cached_property
    def choices(self) -> list[Column | None]:
        """For each loaded set, a code for the action at each step, if the actions are few."""
        return [copies.joint_choice(t, self.actions) if self.actions else None for t in self.loaded]

    @property
    def calls_tools(self) -> bool:
        return "tool" in self.actions

    def is_fact(self, name: str) -> bool:
        """Whether it is constant along each trace. In traces of one step, everything would be."""
        return all(t.steps > len(t) and profile(t, name).is_fact for t in self.schema.sets)

    def describes_trace(self, name: str) -> bool:
        """Whether its last value says all about a trace, in every set."""
        return all(profile(traces, name).describes_trace for traces in self.schema.sets)
