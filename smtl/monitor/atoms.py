"""Lowers comparisons and tests of membership, with what missing values make of them."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.arithmetic import to_single
from smtl.monitor.operators import Rails, both
from smtl.monitor.signals import (
    Lowered,
    Signal,
    crisp,
    is_labelled,
    literal,
)
from smtl.monitor.terms import FALSE, TRUE, UNKNOWN, Term, TermOp
from smtl.monitor.windows import window_for
from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_timed, range_values

_CONVERSES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def compared(op: str, left: Signal, right: Signal) -> Rails:
    """The verdict and margin of `left op right`."""
    a, b = _beside(left, right), _beside(right, left)
    is_there = t.negated(t.any_of(left.absent, right.absent))
    if op in _CONVERSES:
        true = t.apply(f"{{0}} {op} {{1}}", a, b)
        not_false = t.all_of(t.apply(f"not {{0}} {_CONVERSES[op]} {{1}}", a, b), is_there)
        high, low = (a, b) if ">" in op else (b, a)
        distance = t.apply(
            "{0} - {1}" if left.is_float or right.is_float else "1.0 * {0} - {1}", high, low
        )
        margin = partial(
            t.apply, "{0} if {0} == {0} else 0.0 if {1} == {2} else {3}", distance, a, b
        )
        return Rails(true, not_false, margin(t.BOTTOM), margin(t.choice(is_there, t.TOP, t.BOTTOM)))
    same, unlabelled = t.apply(t.EQUALS, a, b), FALSE
    unknown = t.any_of(t.is_unknown(left.value), t.is_unknown(right.value))
    if UNKNOWN not in (left.blank, right.blank):  # no label equals nothing, not even an unknown one
        labelled = is_labelled(a), is_labelled(b)
        unlabelled = t.negated(t.all_of(*labelled))
        same = same if TRUE in labelled else t.all_of(same, labelled[0])
        if any(side.op is TermOp.CONSTANT for side in (a, b)) and TRUE in labelled:
            unlabelled = FALSE  # a constant is never unknown
    unknown = t.all_of(unknown, t.negated(unlabelled))
    if op == "=":
        return crisp(same, t.any_of(same, t.all_of(unknown, is_there)))
    differs = t.all_of(t.negated(same), is_there)
    return crisp(t.all_of(differs, t.negated(unknown)), differs)


def _beside(own: Signal, other: Signal) -> Term:
    """A constant is rounded as a float32 that it is compared with was."""
    number = own.value.data
    if own.value.op is not TermOp.CONSTANT or isinstance(number, str) or other.is_float:
        return own.value
    if other.value.op is TermOp.CONSTANT or not (rounded := to_single(number)) != number == number:
        return own.value
    is_single = t.apply("type({0}) is Single", other.value)
    return t.choice(is_single, t.constant(rounded), own.value)


def count_compared(node: n.Compare, rails: Rails, of: Lowered) -> Rails | None:
    """A count against a constant is settled as soon as enough steps have come, or too few can."""
    op, count, limit = node.op, node.left, of(node.right).value
    if isinstance(node.right, n.Call):
        op, count, limit = op.translate(str.maketrans("<>", "><")), node.right, of(node.left).value
    if not isinstance(count, n.Call) or count.name != "count" or is_timed(count.bounds):
        return None
    if limit.op is not TermOp.CONSTANT or not math.isfinite(limit.data):
        return None
    events, (window, _) = [(of(count.arguments[0]).rails.true, 1)], window_for(count.bounds, False)
    reaches = p.scores(events, window, math.ceil(limit.data))
    exceeds = p.scores(events, window, math.floor(limit.data) + 1)
    equals = t.all_of(reaches, t.negated(exceeds))
    verdicts = {">=": reaches, ">": exceeds, "=": equals}
    verdict = verdicts[op] if op in verdicts else t.negated(verdicts[_CONVERSES.get(op, "=")])
    return replace(rails, true=verdict, not_false=verdict)


def member(node: n.Member, of: Lowered) -> Rails:
    """The verdict and margin of `value in {…}`."""
    subject, items = of(node.value), node.choices.items
    listed: set[Any] = {item.text for item in items if isinstance(item, n.Label)} - {""}
    numbers = [x for i in items for x in (range_values(i) if isinstance(i, n.Range) else [i])]
    listed |= {literal(x) for x in numbers if isinstance(x, n.Number)}
    singles = frozenset(x if isinstance(x, str) else to_single(x) for x in listed)
    choices = t.constant(frozenset(listed))
    if singles != listed:
        is_single = t.apply("type({0}) is Single", subject.value)
        choices = t.choice(is_single, t.constant(singles), choices)
    found = tested(t.apply("{0} in {1}", subject.value, choices), subject)
    others = [of(item) for item in items if not isinstance(item, n.Range | n.Number | n.Label)]
    return ~both(~found, *(~compared("=", subject, other) for other in others))


def tested(true: Term, subject: Signal) -> Rails:
    """Of a test that is false for NaN."""
    is_unknown = t.all_of(t.is_unknown(subject.value), t.negated(subject.absent))
    return crisp(true, t.any_of(true, is_unknown))
