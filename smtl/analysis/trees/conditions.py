"""The answers to a tree's questions, and the formula that a path of them makes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import ceil, floor, log10
from typing import Any

import numpy as np

from smtl.semantics.domains import negation
from smtl.syntax import nodes as n


@dataclass(frozen=True)
class Answer:
    """One side of a split on `value`: where `test` is true, and perhaps where `value` is missing.

    `test` reads `value` alone. It is `true` for any value that is there, and `false` for none.
    """

    value: n.Expr
    test: n.Expr
    takes_missing: bool = False

    def opposite(self, any_missing: bool) -> "Answer":
        test = n.Truth(not t.value) if isinstance(t := self.test, n.Truth) else negation(t)
        return replace(self, test=test, takes_missing=any_missing and not self.takes_missing)

    @property
    def formula(self) -> n.Expr:
        return condition([self])

    def __str__(self) -> str:
        is_both = self.takes_missing and self.test != n.FALSE
        return f"{self.test}, or missing" if is_both else str(self.formula)


def condition(path: Sequence[Answer]) -> n.Expr:
    """True exactly where all of `path` is, without the tests that later ones imply."""
    by_value: dict[n.Expr, list[Answer]] = defaultdict(list)
    for answer in path:
        by_value[answer.value].append(answer)
    return n.conjunction([_about(value, answers) for value, answers in by_value.items()])


def _about(value: n.Expr, answers: list[Answer]) -> n.Expr:
    missing = n.Call("missing", (value,))
    tests = [answer.test for answer in answers if answer.test != n.TRUE]
    if n.FALSE in tests:
        return missing
    if not tests:
        return n.Not(missing)
    present = n.conjunction(_tightest(value, tests))
    return n.Or((present, missing)) if all(a.takes_missing for a in answers) else present


def _tightest(value: n.Expr, tests: list[n.Expr]) -> list[n.Expr]:
    by_op: dict[str, list[n.Compare]] = defaultdict(list)
    for test in tests:
        if not isinstance(test, n.Compare) or test.left != value:
            return [test]  # a Boolean has nothing more to tell
        by_op[test.op].append(test)
    if equal := by_op["="]:
        return [equal[0]]
    if len(unequal := by_op["!="]) > 1:
        return [n.Not(n.Member(value, n.Enumeration(tuple(test.right for test in unequal))))]
    # A deeper threshold lies within those above it.
    return [*unequal, *by_op[">"][-1:], *by_op["<="][-1:]]


def threshold(low: Any, high: Any) -> n.Number:
    """A short decimal c near the middle, with `low <= c < high` in these numpy scalars' type."""
    if low.dtype.kind != "f":
        return n.Number(Decimal((int(low) + int(high)) // 2))
    if np.isinf(low) or np.isinf(high):
        with np.errstate(over="ignore"):
            below = min(0, max(2 * high, np.finfo(high.dtype).min)) if high else -1
        return n.Number(Decimal(str(below if np.isinf(low) else low)))
    exact_low, exact_high = Fraction(float(low)), Fraction(float(high))
    middle = (exact_low + exact_high) / 2
    for exponent in count(ceil(log10(max(abs(float(low)), abs(float(high))))), -1):
        units = middle / Fraction(10) ** exponent
        for digits in sorted({floor(units), ceil(units)}, key=lambda d: abs(d - units)):
            candidate = Decimal(f"{digits}e{exponent}").normalize()
            with np.errstate(over="ignore"):
                if low <= low.dtype.type(float(candidate)) < high:
                    return n.Number(candidate)
    raise AssertionError("`low` itself has a decimal")
