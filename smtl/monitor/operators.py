"""What each temporal operator means, as a verdict and as a margin. A new one is added here."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import assert_never

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.streams import folds
from smtl.monitor.terms import TRUE, Maker, Term
from smtl.monitor.windows import TickWindow, window_for
from smtl.syntax import nodes as n
from smtl.syntax.operators import Operator


@dataclass(frozen=True)
class Rails:
    """A formula that may be unknown, as in the engine: where it is true, and where not false.

    `sure` and `possible` are the margins of those two.
    """

    true: Term
    not_false: Term
    sure: Term
    possible: Term

    def __invert__(self) -> "Rails":
        margins = map(p.opposite, (self.possible, self.sure))
        return Rails(t.negated(self.not_false), t.negated(self.true), *margins)

    def affirmed(self) -> "Rails":
        """False where this is unknown."""
        return known(self.true, self.sure)

    def unrefuted(self) -> "Rails":
        """True where this is unknown."""
        return known(self.not_false, self.possible)


def known(true: Term, margin: Term) -> Rails:
    """The rails of a formula that is never unknown."""
    return Rails(true, true, margin, margin)


def both(*parts: Rails) -> Rails:
    """The rails of a conjunction, whose margin is the least of its parts'."""
    sure, possible = parts[0].sure, parts[0].possible
    for part in parts[1:]:
        sure, possible = p.lower(sure, part.sure), p.lower(possible, part.possible)
    true, not_false = t.all_of(*(x.true for x in parts)), t.all_of(*(x.not_false for x in parts))
    return Rails(true, not_false, sure, possible)


def temporal(node: n.Temporal, a: Rails, b: Rails | None = None) -> Rails:
    """`a` and `b` are the operands, or for `φ given ψ` those two."""
    op = node.operator
    window, rate = window_for(getattr(node, "bounds", None), op.is_past)
    match op:
        case Operator.NEXT | Operator.PREVIOUSLY:
            return _shifted(a, op.is_past)
        case Operator.WEAK_NEXT:
            return ~_shifted(~a, op.is_past)
        case Operator.EVENTUALLY | Operator.ONCE:
            return _sometime(a, window)
        case Operator.ALWAYS | Operator.HISTORICALLY:
            return _rated(a, b, window, rate) if rate else ~_sometime(~a, window)
        case Operator.UNTIL | Operator.SINCE:
            assert b
            return _rated_until(a, b, window, rate) if rate else _until(a, b, window)
        case Operator.RELEASE:
            assert b
            return ~_until(~a, ~b, window)
        case Operator.WEAK_UNTIL:
            assert b
            return ~_until(~b.affirmed(), both(~a.unrefuted(), ~b.affirmed()), window)
        case _:
            assert_never(op)


def _shifted(a: Rails, is_past: bool) -> Rails:
    window, moved = TickWindow(1, 1, is_past), p.previous if is_past else p.following
    return Rails(
        *(p.somewhere(rail, window) for rail in (a.true, a.not_false)),
        *(moved(margin, t.BOTTOM) for margin in (a.sure, a.possible)),
    )


def _sometime(a: Rails, window: TickWindow) -> Rails:
    return known(p.somewhere(a.true, window), p.greatest(a.sure, window))


def _until(a: Rails, b: Rails, window: TickWindow) -> Rails:
    return known(p.until(a.not_false, b.true, window), p.until_margin(a.possible, b.sure, window))


def _rated_until(a: Rails, b: Rails, window: TickWindow, rate: Fraction) -> Rails:
    fold = Maker(folds.LevelUntil, (window, rate))
    parts = a.sure, b.sure, p.duration(window), p.position(window)
    return known(
        p.rated_until(a.true, b.true, window, rate), p.slid(fold, window.from_now(), *parts)
    )


def _rated(a: Rails, condition: Rails | None, window: TickWindow, rate: Fraction) -> Rails:
    trial, misses = TRUE, t.negated(a.true)
    if condition:
        misses = t.all_of(condition.true, t.negated(a.not_false))
        trial = t.all_of(condition.true, t.any_of(a.true, t.negated(a.not_false)))
    hits = t.all_of(condition.true, a.true) if condition else a.true
    is_padded = not (condition or window.is_endless)  # steps past the edge count as misses

    def over_time(fold: type, value: Term) -> Term:
        return p.weighed(Maker(fold, (rate, is_padded)), window, value, trial)

    if window.is_timed:
        verdict = over_time(folds.Share, hits)
    elif is_padded:
        verdict = p.scores([(hits, 1)], window, math.ceil(rate * (window.high - window.low + 1)))
    else:
        k, m = rate.as_integer_ratio()
        enough = p.scores([(hits, m - k), (misses, -k)], window, 0)
        verdict = t.all_of(enough, p.somewhere(hits, window))
    return known(verdict, over_time(folds.Level, a.sure))
