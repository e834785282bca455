"""Why an atom holds or fails at a step: the values that it reads there, in words."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from smtl.analysis.explaining.witnesses import FALSE, TRUE, UNKNOWN, Evidence
from smtl.engine.cells import ABSENT, stretched
from smtl.engine.rows import values_of
from smtl.semantics.patterns import TEXT_TESTS
from smtl.syntax import nodes as n
from smtl.syntax.errors import abridged
from smtl.syntax.functions import FUNCTIONS, Sort
from smtl.syntax.traversal import rewrite, walk
from smtl.traces.columns import Indices, Kind, literal

LONGEST = 40  # nodes; a larger formula is told by its verdict alone, as its timeline has the rest
LONGEST_LABEL, LONGEST_LABEL_IN_FORMULA = 160, 40  # characters
COMPUTED_DIGITS = 10  # beyond which arithmetic on floats shows only its rounding

STATES = {TRUE: "holds", FALSE: "does not hold", UNKNOWN: "is unknown (a value is missing)"}
_LITERALS = (n.Number, n.Label, n.Truth)


def shown(node: n.Expr) -> str:
    """Its text, with long labels cut: a quantifier's value may be a whole message."""
    return str(rewrite(node, partial(_cut, LONGEST_LABEL_IN_FORMULA)))


def named(node: n.Expr) -> str:
    """A subformula as a sentence refers to it: in full, unless it is too long to read there."""
    return shown(node) if node.size <= LONGEST else "a long subformula"


@dataclass(frozen=True)
class Readings:
    """Words what the atoms of one explanation read."""

    evidence: Evidence

    def told(self, atom: n.Expr, step: int, there: str) -> str:
        """`there` names the step, or is empty if the sentence already has."""
        verdict, subjects = self.evidence.signal(atom)[step], _subjects(atom)
        found = {subject: self._value(subject, step) for subject in subjects}
        for subject, value in found.items():
            if value is None:
                return self._lack(subject, step, there)
        match atom:
            case n.Compare("=" | "!=" as op, subject, n.Label() | n.Number() as other) if found:
                is_equal = (verdict == TRUE) == (op == "=")
                value = short(other) if is_equal else f"{found[subject]} (not {short(other)})"
                return f"{subject} is {value}{there}{self._source(subject, step)}"
        values = (f"{_brief(s)} is {value}{self._source(s, step)}" for s, value in found.items())
        return f"{shown(atom)} {STATES[verdict]}{there}" + f" ({', and '.join(values)})" * bool(
            found
        )

    def sources(self, atom: n.Expr, step: int) -> Indices:
        """The steps that a count in the atom counts, or at which an extreme lies."""
        steps = (self._steps_behind(subject, step) for subject in _subjects(atom))
        return np.concatenate([np.zeros(0, np.int64), *steps])

    def _value(self, node: n.Expr, step: int) -> str | None:
        cells = values_of(self.evidence.trace).cells(node).take(np.array([step]))
        if cells.lack is not None and cells.lack.any():
            return None
        value = cells.values.flat[0]
        if value.dtype == np.float64 and any(map(_computes, walk(node))):
            value = np.float64(f"{value:.{COMPUTED_DIGITS}g}")
        return short(literal(cells.kind, value, cells.labels))

    def _lack(self, subject: n.Expr, step: int, there: str) -> str:
        """Of a value with several parts, the part that is to blame."""
        cells = values_of(self.evidence.trace).cells(subject)
        assert cells.lack is not None
        is_absent = stretched(cells.lack, self.evidence.trace.steps)[step] == ABSENT
        match subject:
            case n.Call("upcoming", (_, event)) if is_absent:
                return f"{named(event)} never holds after step {step:,}"
            case n.Call("last", (_, event)) if is_absent:
                return f"{named(event)} never holds up to step {step:,}"
            case n.Arithmetic() | n.Minus():
                for part in subject.children():
                    if isinstance(part, n.Expr) and self._value(part, step) is None:
                        return self._lack(part, step, there)
        return f"{subject} is {'empty' if cells.kind is Kind.LABEL else 'missing'}{there}"

    def _source(self, value: n.Expr, step: int) -> str:
        if not len(steps := self._steps_behind(value, step)):
            return ""
        word = "from" if isinstance(value, n.Call) and value.name in ("last", "upcoming") else "at"
        return f", {word} step{'s' * (len(steps) > 1)} {abridged(steps.tolist(), 8)}"

    def _steps_behind(self, value: n.Expr, step: int) -> Indices:
        evidence = self.evidence
        match value:
            case n.Call("count" | "past_count"):
                return np.flatnonzero(evidence.counted(value, evidence.only(step)))
            case n.Call(name, (x,)) if FUNCTIONS[name].aggregate in ("highest", "lowest"):
                cells = values_of(evidence.trace).cells
                at_it = (
                    stretched(cells(x).values, evidence.trace.steps) == cells(value).values[step]
                )
                at_it &= evidence.signal(n.Call("missing", (x,))) == FALSE
                return np.flatnonzero(at_it & evidence.window(value, evidence.only(step)))[:1]
            case n.Call("last" | "upcoming" as name, (_, event)):
                steps = np.flatnonzero(evidence.signal(event) == TRUE)
                return steps[steps <= step][-1:] if name == "last" else steps[steps > step][:1]
        return np.zeros(0, np.int64)


def _subjects(atom: n.Expr) -> list[n.Expr]:
    """The values that an atom tests."""
    match atom:
        case n.Compare(_, left, right):
            return [side for side in (left, right) if not isinstance(side, _LITERALS)]
        case n.Member(subject):
            return [subject]
        case n.Call(name, (subject, _)) if name in TEXT_TESTS:
            return [subject]
    return []


def _computes(node: n.Node) -> bool:
    return isinstance(node, n.Arithmetic) or (
        isinstance(node, n.Call) and FUNCTIONS[node.name].result is Sort.NUMBER
    )


def _brief(value: n.Expr) -> str:
    """A call that the sentence has just spelled out need not be again."""
    match value:
        case n.Call("count" | "past_count" | "margin" as name) if value.size > 2:
            return f"the {name.removeprefix('past_')}"
    return str(value)


def short(value: n.Expr) -> str:
    """A literal, with a long label cut."""
    return str(_cut(LONGEST_LABEL, value))


def _cut(most: int, node: n.Node) -> n.Node:
    if isinstance(node, n.Label) and len(node.text) > most:
        return n.Label(node.text[: most - 1] + "…")
    return node
