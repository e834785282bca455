"""One formula along one trace: every subformula at every step, and what decides the verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from smtl.analysis.explaining.witnesses import TRUE, UNKNOWN, Evidence, Truths
from smtl.display.sentences.readings import shown
from smtl.display.sentences.reasons import Reasons
from smtl.syntax import nodes as n
from smtl.syntax.words import quote
from smtl.traces.columns import Mask
from smtl.traces.traces import Traces

MOST_LINES = 60
MOST_OPERANDS = 12  # of a longer chain, those that decide are shown first


@dataclass(frozen=True, eq=False)
class Line:
    """One subformula's verdict at every step, and the steps at which it decides the whole."""

    depth: int
    node: n.Expr
    signal: Truths
    decides: Mask
    is_atom: bool = True  # whether nothing lies under it

    @cached_property
    def formula(self) -> str:
        return shown(self.node)


@dataclass(frozen=True, eq=False)
class Explanation:
    """The `details` of `explain`: the lines of a timeline, and the reason in a sentence."""

    trace: str  # its id, as a statement would write it
    lines: tuple[Line, ...]  # the formula first, each followed by its operands
    sentence: str  # "fails at step 41: …"
    focus: int  # the step to look at first
    is_complete: bool  # whether every subformula has a line

    @property
    def holds(self) -> bool:
        return bool(self.lines[0].signal[0] == TRUE)

    @property
    def length(self) -> int:
        return len(self.lines[0].signal)

    @property
    def headline(self) -> str:
        return f"Trace {self.trace} {self.sentence}."

    @property
    def notes(self) -> tuple[str, ...]:
        left_out = f"Some subformulas are left out: at most {MOST_LINES} are shown."
        return () if self.is_complete else (left_out,)

    def atoms(self) -> list[Line]:
        """A line for each distinct atom, with the steps at which it decides anywhere."""
        found: dict[n.Expr, Line] = {}
        for line in self.lines:
            if line.is_atom and not isinstance(line.node, n.Truth):
                earlier = found.get(line.node, line)
                found[line.node] = replace(line, decides=line.decides | earlier.decides)
        return list(found.values())

    def table(self) -> pl.DataFrame:
        """A row for each step, and a column for each subformula."""
        atoms = [line.decides for line in self.atoms()]
        decides = np.any([np.zeros(self.length, bool), *atoms], axis=0)
        columns = {"step": pl.Series(np.arange(self.length)), "decides": pl.Series(decides)}
        own = set(columns)
        for line in self.lines:
            name = quote(line.formula, "`") if line.formula in own else str(line.node)
            unknown = np.flatnonzero(line.signal == UNKNOWN)
            columns[name] = pl.Series(line.signal == TRUE).scatter(unknown, None)
        return pl.DataFrame(columns)


def explain(formula: n.Expr, traces: Traces, position: int) -> Explanation:
    """`formula` is checked, and `position` is the trace's place in `traces`."""
    trace = traces.take(np.array([position]))
    evidence = Evidence(trace)
    lines: list[Line] = []
    pending = [(0, formula, evidence.only(0))]
    is_complete = True
    while pending and len(lines) < MOST_LINES:
        depth, node, steps = pending.pop()
        marked = evidence.parts(node, steps)
        lines.append(Line(depth, node, evidence.signal(node), steps, is_atom=not marked))
        is_complete &= len(marked) <= MOST_OPERANDS
        pending += [(depth + 1, *pair) for pair in _chosen(marked)][::-1]
    focus, sentence = Reasons(evidence).verdict(formula)
    name = quote(key) if isinstance(key := trace.ids[0], str) else str(key)
    return Explanation(name, tuple(lines), sentence, focus, is_complete and not pending)


def _chosen(marked: list[tuple[n.Expr, Mask]]) -> Iterator[tuple[n.Expr, Mask]]:
    by_weight = sorted(range(len(marked)), key=lambda i: not marked[i][1].any())
    return (marked[i] for i in sorted(by_weight[:MOST_OPERANDS]))
