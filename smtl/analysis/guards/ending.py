"""A formula that rests on how traces end, and so on nothing that led there."""

import numpy as np

from smtl.analysis.counting import Columns, Counted
from smtl.analysis.guards.guard import Guard, Rulings, rulings
from smtl.engine.grid import Grid
from smtl.engine.lowering import CONNECTIVES
from smtl.engine.search import Search
from smtl.syntax import nodes as n

_ATOM = n.Parameter("atom")
_KNOWN = n.Or((_ATOM, n.Not(_ATOM)))
# For the atom and for its negation: it holds before the last known step; it holds after the first.
_EARLY_AND_LATE = [
    n.Window("F", n.And((first, n.Shift("X", n.Window("F", then)))))
    for literal in (_ATOM, n.Not(_ATOM))
    for first, then in ((literal, _KNOWN), (_KNOWN, literal))
]


def judge(counted: Counted, columns: Columns) -> Rulings:
    """Flags an atom that is true, or false, at the last step of some traces and nowhere else.

    A last action is still the agent's choice, so its own atoms pass.
    """
    comparison, target, candidates = counted.comparison, counted.target, counted.candidates
    sets = comparison.sets[: 1 if comparison.is_paired else None]
    atoms = {atom: target.distinct(atom, candidates) for atom in _atoms(target.query)}
    flagged = np.zeros(len(counted), bool)
    if not (instances := [instance for own, _ in atoms.values() for instance in own]):
        return rulings(flagged)
    search = Search(_EARLY_AND_LATE, sets, Grid({"atom": instances}), comparison.schema)
    seen = search.counts(np.ones((1, sum(map(len, sets))), bool))[:, 0] > 0
    is_ending, first = (seen[1] & ~seen[0]) | (seen[3] & ~seen[2]), 0
    for atom, (own, which) in atoms.items():
        is_action = target.reads(atom, counted.inquiry.roles.actions, candidates)
        flagged |= is_ending[first + which] & ~is_action
        first += len(own)
    return rulings(flagged)


def _atoms(query: n.Expr) -> set[n.Expr]:
    found, pending = set(), [query]
    while pending:
        if isinstance(node := pending.pop(), (*CONNECTIVES, n.Given)):
            pending += [child for child in node.children() if isinstance(child, n.Expr)]
        elif not isinstance(node, n.Truth):
            found.add(node)
    return found


GUARD = Guard("ending", "this describes how traces end", judge, needs_baseline=True)
