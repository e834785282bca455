"""Outcomes: the columns that follow an action, or rate or label its trace."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from smtl.semantics import copies
from smtl.semantics.features import reason_to_pass
from smtl.semantics.roles.evidence import Evidence
from smtl.traces import names
from smtl.traces.columns import Column, Kind
from smtl.traces.profile import final_values, profile
from smtl.traces.traces import Traces

PICKED = "picked the sets"
MEASURED = "measures the action"
VERDICT = "how the trace came out"
_ANSWERS = 0.8  # of a choice's steps, which leaves room for slips


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Tells which columns are outcomes, and which of them only repeat how the sets were picked."""

    seen: Evidence

    def drew_the_line(self, name: str) -> bool:
        """Whether an outcome was read to pick the sets, or says what such a column says."""
        if name in self.seen.read or self.says_the_same(name):
            return True
        read = [each for each in self.seen.read if each in self.by_name]
        return self._is_another_mark(name) or self._copy_among(name, read) is not None

    def _is_another_mark(self, name: str) -> bool:
        """Whether it rates the traces, which were picked by a rating: the two mostly agree."""

        def is_mark(column: str) -> bool:
            return self.by_name.get(column) in ("reward", VERDICT) or (
                names.has_word(column, names.MARK_WORDS) and self.seen.is_fact(column)
            )

        return name in self.seen.schema and any(map(is_mark, self.seen.read)) and is_mark(name)

    def by_values(self, name: str) -> str | None:
        """Why a column with no such name is one too, or None."""
        if name in self.seen.read and self.seen.describes_trace(name):
            return PICKED
        if (self.says_the_same(name) and not self._roams(name)) or self._is_another_mark(name):
            return f"says what {PICKED}"
        earned = [other for other, why in self.by_name.items() if why in ("reward", "end flag")]
        original = self._copy_among(name, earned)
        if original:
            return f"follows from {original}"
        return MEASURED if self._measures_the_action(name) else None

    def _measures_the_action(self, name: str) -> bool:
        """Whether it was taken while the row's action ran, as a latency or a step's `info` is."""
        traces, choice = self.seen.loaded[0], self.seen.choices[0] if self.seen.actions else None
        if name not in self.seen.schema or not self.seen.actions or "mask" in names.words(name):
            return False
        if names.is_info(name):
            if copies.comes_with(traces, name, self.seen.actions):
                return True
        elif not (names.has_word(name, names.MEASURE_WORDS) or self._is_failure_flag(name, choice)):
            return False
        return choice is not None and copies.is_drawn_afresh(traces, name, choice)

    def _is_failure_flag(self, name: str, choice: Column | None) -> bool:
        """A number named `error` is more often what a controller reads.

        So is a flag that some choice nearly always comes with: that choice answers the failure.
        """
        is_flag = self.seen.schema.type_of(name).is_boolean
        if choice is None or not is_flag or not names.has_word(name, names.FAILURE_WORDS):
            return False
        flag = self.seen.loaded[0].columns[name]
        known = choice.known_steps() & flag.known_steps()
        steps, failures = (np.bincount(choice.values[known], w) for w in (None, flag.values[known]))
        return not (failures > _ANSWERS * steps + 2).any()

    @cached_property
    def by_name(self) -> dict[str, str]:
        """The columns whose names say so, and whose values bear that out, each with its kind."""
        return {name: why for name in self.seen.schema.names if (why := self._named_outcome(name))}

    def _named_outcome(self, name: str) -> str | None:
        type_, stem = self.seen.schema.type_of(name), names.before_next(name)
        words = names.words(name) or [name]
        if names.is_reward(stem) and type_.kind is not Kind.LABEL:
            return "reward"
        if words[-1] in names.RETURN_NAMES and not type_.is_boolean and not type_.labels:
            return "reward"
        is_info = names.is_info(name) and not reason_to_pass(name, self.seen.schema)
        if any(map(names.is_reward, words)) and (is_info or self.seen.describes_trace(name)):
            return "reward"
        if names.is_end_flag(stem) or stem.casefold() in names.ENDING_NAMES:
            ends = all(_only_ends(traces, name) for traces in self.seen.loaded)
            return "end flag" if type_.is_boolean and ends else None
        is_verdict = names.folded(name).removeprefix("is") in names.VERDICT_NAMES
        if is_verdict and type_.is_boolean and self.seen.is_fact(name):
            return VERDICT
        if names.folded(name) in names.RESULT_NAMES and self.seen.is_fact(name):
            return VERDICT
        if stem != name and (
            stem in self.seen.schema
            or copies.foretells(self.seen.loaded[0], name, self.seen.schema.names)
        ):
            return "the next state"
        return "the call's result" if self.seen.calls_tools and self._is_reply(name) else None

    def _is_reply(self, name: str) -> bool:
        if (first := (names.words(name) or [name])[0]) in (*names.CALL_NAMES, "result", "error"):
            return first not in names.CALL_NAMES
        is_named = names.has_word(name, (*names.REPLY_WORDS, *names.MEASURE_WORDS))
        return (
            is_named and not reason_to_pass(name, self.seen.schema) and not self.seen.is_fact(name)
        )

    def _copy_among(self, name: str, outcomes: Sequence[str]) -> str | None:
        """The reward or flag that the column repeats or sums."""
        # Where the right answer to a cue is what earns the reward, the cue is no copy of it.
        if not outcomes or (
            self.seen.schema.type_of(name).is_boolean and self.seen.is_settled(name)
        ):
            return None

        def follows(traces: Traces, original: str) -> bool:
            ours, theirs = traces.columns[name], traces.columns[original]
            if 2 * len(final_values(traces, original).present()) < len(traces):
                return False  # on a few traces, anything may agree with it
            return (
                copies.is_equal(ours, theirs)
                or (self.seen.describes_trace(name) and _is_few_recoded(traces, name, original))
                or (self.by_name[original] == "reward" and copies.is_total(traces, name, original))
            )

        return next((o for o in outcomes if any(follows(t, o) for t in self.seen.loaded)), None)

    def says_the_same(self, name: str) -> bool:
        """Whether its last value in each trace tells what the trace was picked by."""
        if not self.seen.read or not self.seen.describes_trace(name):
            return False
        return any(
            copies.tells_the_same(final_values(traces, name), value)
            for traces in self.seen.loaded
            for value in self._picking_values(traces, profile(traces, name).marks_ending)
        )

    def _roams(self, name: str) -> bool:
        """A number that roams on the way is a state, though its last value says who won."""
        traces = self.seen.loaded[0]
        if (column := traces.columns[name]).kind is not Kind.NUMBER or self.seen.is_fact(name):
            return False
        on_the_way = column.take(np.delete(np.arange(traces.steps), traces.offsets[1:] - 1))
        return len(np.unique(on_the_way.present())) > 2

    def _picking_values(self, traces: Traces, with_sides: bool) -> Iterator[Column]:
        """For each trace, the values that it was picked by."""
        for name in self.seen.read:
            if self.seen.describes_trace(name):
                yield final_values(traces, name)
            elif self.by_name.get(name) == "reward":
                yield copies.totals(traces, name)
        # A fact that settles the side may be the cause, such as a hard start. An ending cannot.
        for each in self.seen.sets if with_sides else ():
            places = traces.positions_in(each.traces)
            if each.picked_by and each.membership is not None:
                yield Column(Kind.LABEL, each.membership[places], places >= 0)
            elif each.picked_by:
                yield Column(Kind.LABEL, places >= 0)


def _only_ends(traces: Traces, name: str) -> bool:
    """Whether a flag, once raised, mostly stays so to the end of its trace."""
    column = traces.columns[name]
    raised = column.true_steps()
    lowered = ~raised & column.known_steps()
    falls = raised[:-1] & lowered[1:]
    # Gymnasium's autoreset adds a last row, on which the flag is down again.
    falls[
        np.concatenate([traces.offsets[1:-1] - 1, (traces.offsets[1:] - 2)[traces.lengths > 1]])
    ] = False
    return 4 * int(falls.sum()) <= len(traces)


def _is_few_recoded(traces: Traces, name: str, other: str) -> bool:
    has_few = profile(traces, name).has_few_values and profile(traces, other).has_few_values
    return has_few and copies.is_recoding(traces.columns[name], traces.columns[other])
