"""`forall` and `exists`, over the values that a column has in each trace."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from smtl.engine.cells import Cells
from smtl.engine.copies import Copies, Domain, inheriting
from smtl.engine.evaluator import Evaluator
from smtl.engine.slicing import FALSE, slicing_of
from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator
from smtl.traces.columns import Indices, Mask

# Up to so many values for a trace, whole copies are as quick as slices.
FEW_VALUES = 8

_COMMUTING = {
    "forall": (Operator.ALWAYS, Operator.HISTORICALLY),
    "exists": (Operator.EVENTUALLY, Operator.ONCE),
}


def quantified(evaluator: Evaluator, node: n.Quantifier, value: bool) -> Mask:
    """The steps at which it has this value: it is the `&`, or the `|`, of its body's instances."""
    if inward := moved_inward(node):
        return evaluator.where(inward, value)
    steps = evaluator.traces.steps
    some, changes = np.zeros(steps, bool), np.zeros(steps + 1, np.int64)
    for copies, found, ends in _stretches(evaluator, node, value):
        some[copies.rows[found]] = True
        if ends is not None:
            changes += np.bincount(copies.rows[found], minlength=steps + 1)
            changes -= np.bincount(ends[found], minlength=steps + 1)
    some |= np.cumsum(changes[:-1]) > 0
    return some if (node.op == "exists") == value else ~some


def witnesses(evaluator: Evaluator, node: n.Quantifier, row: int) -> Cells:
    """The values that refute a `forall` at this row, or that satisfy an `exists`. It has some."""
    parts = []
    for copies, found, ends in _stretches(evaluator, node, node.op == "exists"):
        covers = copies.rows == row if ends is None else (copies.rows <= row) & (row < ends)
        parts.append(copies.variable.take(np.flatnonzero(found & covers)))
    return replace(parts[0], values=np.concatenate([part.values for part in parts]))


def moved_inward(node: n.Quantifier) -> n.Window | None:
    """`forall v: G φ` as `G forall v: φ`, and so on: only φ then has to be sliced."""
    body = node.body
    if isinstance(body, n.Quantifier) and body.op == node.op:
        body = moved_inward(body) or body
    if not isinstance(body, n.Window) or body.operator not in _COMMUTING[node.op]:
        return None
    if body.bounds and body.bounds.rate:
        return None
    return replace(body, operand=replace(node, body=body.operand))


def _stretches(
    evaluator: Evaluator, node: n.Quantifier, value: bool
) -> Iterator[tuple[Copies, Mask, Indices | None]]:
    """Copies, their steps that speak against `forall` or for `exists`, and for slices the row at
    which the stretch that each step stands for ends.

    Where one value settles the matter, that is where the body has `value`. Where all must agree,
    it is where the body lacks it.
    """
    domain, body = Domain(evaluator, node), inheriting(node)
    one_settles = (node.op == "exists") == value
    slicing = None
    if evaluator.traces.lengths[domain.owners].sum() > FEW_VALUES * evaluator.traces.steps:
        slicing = slicing_of(evaluator, node.variable, body)
    if slicing and not slicing.idle.is_steady:
        idle = slicing.idle if node.op == "exists" else -slicing.idle
        is_inert = idle.is_never_true if one_settles else np.max(idle.most) == FALSE
        slicing = slicing if is_inert else None
    if slicing:
        body, batches = (
            slicing.body,
            domain.slices(slicing.keys, slicing.reach, slicing.counts_steps),
        )
    else:
        batches = domain.whole()
    for copies in batches:
        found, ends = evaluator.on(copies).where(body, value), None
        if slicing:
            ends = np.roll(copies.rows, -1)
            ends[copies.offsets[1:] - 1] = evaluator.traces.offsets[copies.owners + 1]
        yield copies, found if one_settles else ~found, ends
