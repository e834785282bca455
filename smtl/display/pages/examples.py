"""A trace that shows a finding, as strips that a page draws with no picture."""

from dataclasses import dataclass
from itertools import groupby

from smtl.analysis.checking import hit_and_trial
from smtl.analysis.explaining.rows import typical
from smtl.analysis.findings import Finding
from smtl.display.explanation import explain
from smtl.display.timeline import COLORS, Cell, cells_of, edges_over
from smtl.engine.search import holds
from smtl.syntax import nodes as n
from smtl.syntax.english import english

MOST_CELLS = 250


@dataclass(frozen=True)
class Strip:
    """One subformula along the trace."""

    name: str
    runs: list[tuple[str, int]]  # each a colour, and how many cells have it


@dataclass(frozen=True)
class Example:
    """A trace's strips, under the sentence that explains them."""

    sentence: str
    last_step: int
    strips: list[Strip]


def example_of(finding: Finding, per_step: bool, actions: tuple[str, ...]) -> Example | None:
    """Of the traces that satisfy it, the one of median length."""
    formula, _ = hit_and_trial(finding.formula)
    formula = n.Window("F", formula) if per_step else formula
    traces = finding.traces
    if not (satisfying := holds(traces, formula)).any():
        return None
    explanation = explain(formula, traces, typical(traces, satisfying))
    edges = edges_over(explanation.length, MOST_CELLS)
    strips = [
        Strip(
            english(line.node, actions).removesuffix("."),
            [(COLORS[Cell(c)], len(list(run))) for c, run in groupby(cells_of(line, edges))],
        )
        for line in explanation.atoms()
    ]
    # A reason that quotes temporal operators is no help to this reader.
    is_plain = not any(
        isinstance(line.node, n.Shift | n.Window | n.Until) and line.formula in explanation.sentence
        for line in explanation.lines
    )
    reason = explanation.sentence if is_plain else explanation.sentence.partition(":")[0]
    sentence = f"For example, in trace {explanation.trace} it {reason}."
    return Example(sentence, explanation.length - 1, strips)
