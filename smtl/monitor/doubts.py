"""Finds the passes that rest on a gap: a number or Boolean that is missing in mid-trace.

The program is that of the formula in which gaps have the value that hurts, with a switch for
whether they count. It runs with the switch off. At a gap a twin is split off, with the switch on,
and it lives until the two states agree again. A pass needs both.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from smtl.monitor.states import BYTES_A_STEP, GeneratedCode, State, Told, copied, fingerprint
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error


class GapLevel(IntEnum):
    """Which gaps count at a step. On a closing row a column may be empty, but x / 0 is a gap."""

    NONE = 0
    COMPUTED = 1
    ALL = 2


@dataclass(frozen=True)
class Doubt:
    """Told in place of a pass. `gaps` has each source's first gap, and their number."""

    gaps: dict[int, tuple[int, int]]


class Undecided(Error):
    """A pass would rest on a missing value. The row has been taken, and the monitor can go on.

    `column` and `step` name the gap. `verdicts` is what a StepMonitor's call would have returned.
    """

    column: str
    step: int | None
    verdicts: dict[int, bool]


def undecided(what: str, doubt: Doubt, sources: dict[int, n.Expr]) -> Undecided:
    """The error for a doubt about `what`, whose gaps can come from these sources."""
    gaps = sorted((found, i) for i, found in doubt.gaps.items() if i in sources)
    places = [
        f"{sources[i]} is missing at {f'{count:,} steps from ' * (count > 1)}step {first:,}"
        for (first, count), i in gaps
    ]
    computed = [source for source in sources.values() if not isinstance(source, n.Name)]
    source = sources[gaps[0][1]] if gaps else computed[0]
    error = Undecided(
        f"{what} cannot pass, as {', and '.join(places) or f'{source} is missing at some step'}",
        source.span,
        f'to pass over such steps, give the monitor missing="skip"; for the latest known value, '
        f"write last({source})",
    )
    error.column, error.step = getattr(source, "name", str(source)), gaps[0][0][0] if gaps else None
    error.verdicts = {}
    return error


@dataclass
class Run:
    """The two states, and what only one of them has told so far.

    With `is_eager`, a doubt is told as soon as a pass is out of reach, and a failure may follow it.
    The program tells of a gap under the key `~source`.
    """

    state: State
    is_eager: bool
    twin: State | None = None
    plain: Told = field(default_factory=dict)
    strict: Told = field(default_factory=dict)
    gaps: dict[int, tuple[int, int]] = field(default_factory=dict)
    next_look: int = 0

    def copy(self) -> "Run":
        twin = None if self.twin is None else copied(self.twin)
        told = dict(self.plain), dict(self.strict)
        return Run(copied(self.state), self.is_eager, twin, *told, dict(self.gaps))

    def advance(
        self,
        program: GeneratedCode,
        now: int,
        tick: int,
        values: Sequence[Any],
        counted: GapLevel,
    ) -> Told:
        if counted and self.twin is None:
            self.twin = copied(self.state)
        plain = program.advance(self.state, now, tick, GapLevel.NONE, *values)
        if self.twin is None:
            return plain
        strict = program.advance(self.twin, now, tick, counted, *values)
        for key in [key for key in strict if key < 0]:
            first, count = self.gaps.get(~key, (now, 0))
            self.gaps[~key] = first, count + strict.pop(key)
        news = self._agreed(plain, strict)
        if now >= self.next_look and not (self.plain or self.strict):
            own = fingerprint(self.state)
            self.next_look = now + len(own) // BYTES_A_STEP
            if own == fingerprint(self.twin):
                self.twin, self.gaps = None, {}
        return news

    def close(self, program: GeneratedCode, now: int) -> Told:
        plain = program.close(self.state, now)
        return plain if self.twin is None else self._agreed(plain, program.close(self.twin, now))

    def _agreed(self, plain: Told, strict: Told) -> Told:
        news: Told = {key: False for key, verdict in plain.items() if not verdict}
        self.plain |= plain
        self.strict |= strict
        for key in plain | strict:
            if key in self.plain and key in self.strict:
                holds, is_certain = self.plain.pop(key), self.strict.pop(key)
                if holds and (is_certain or not self.is_eager or key in strict):
                    news[key] = is_certain or Doubt(dict(self.gaps))
            elif self.is_eager and strict.get(key) is False:
                news[key] = Doubt(dict(self.gaps))
        return news
