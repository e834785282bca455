"""Templates for arithmetic, and the functions that they call. NaN is a missing value."""

import math
from array import array
from collections.abc import Callable
from functools import lru_cache
from math import inf, nan
from typing import Any

from smtl.forking import refuse_if_forked
from smtl.semantics.patterns import fitting
from smtl.syntax.nodes import Label

# As in SQL, x / 0 has no value; nor has what amounts to it.
TEMPLATES = {
    "+": "{0} + {1}",
    "-": "{0} - {1}",
    "*": "{0} * {1}",
    "/": "{0} / {1} if {1} else nan",
    "^": "power({0}, {1})",
    "abs": "abs({0})",
    "sqrt": "sqrt({0}) if {0} >= 0 else nan",
    "sign": "1.0 if {0} > 0 else -1.0 if {0} < 0 else {0}",
    "exp": "exp({0})",
    "log": "log({0}) if {0} > 0 else nan",
    "sin": "sin({0}) if abs({0}) < inf else nan",
    "cos": "cos({0}) if abs({0}) < inf else nan",
    "atan2": "atan2({0}, {1})",
    "mod": "{0} % {1} if {1} else nan",
    "min": "{0} if {0} <= {1} else {1} if {1} < {0} else nan",
    "max": "{0} if {0} >= {1} else {1} if {1} > {0} else nan",
}
_REMEMBERED = 256  # labels for each test of text: enough for categories, and little for prose


class Single(float):
    """A value of a float32 column. A constant that it is compared with is rounded as it was."""

    def __neg__(self) -> "Single":  # the least of a window is found as the greatest, negated
        return Single(-float(self))


def to_single(number: float) -> float:
    """A number as a float32 column would hold it."""
    return array("f", [number])[0]


def power(base: float, exponent: float) -> float:
    """`base ^ exponent`, which raises nothing: it is NaN where undefined, and may be infinite."""
    if base != base or exponent != exponent:
        return nan
    try:
        return math.pow(base, exponent)
    except ValueError:
        return nan
    except OverflowError:
        return -inf if base < 0 and exponent % 2 == 1 else inf


def exp(number: float) -> float:
    """As `math.exp`, but infinite where that would overflow."""
    try:
        return math.exp(number)
    except OverflowError:
        return inf


def text_test(test: str, pattern: Label) -> Callable[[Any], bool]:
    """`matches`, `contains` or `regex`, as the engine has them. A bad pattern is refused now."""

    @lru_cache(_REMEMBERED)
    def fits(label: Any) -> bool:
        if test == "regex":  # it runs in polars
            refuse_if_forked()
        return isinstance(label, str) and label != "" and fitting(test, pattern, [label])[0]

    fits("any label")
    return fits


FUNCTIONS = {
    **{name: getattr(math, name) for name in ("sqrt", "log", "sin", "cos", "atan2")},
    **{"inf": inf, "nan": nan},
    **{function.__name__: function for function in (Single, power, exp)},
}
