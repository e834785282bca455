"""Lowers `case` and the built-in functions."""

from dataclasses import replace
from functools import reduce

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.arithmetic import TEMPLATES, text_test
from smtl.monitor.atoms import tested
from smtl.monitor.signals import (
    NO_LABEL,
    Signal,
    as_float,
    computed,
    crisp,
    of_formula,
    of_number,
    of_value,
)
from smtl.monitor.terms import FALSE, TRUE, UNKNOWN, Term
from smtl.monitor.windows import window_for
from smtl.semantics.patterns import TEXT_TESTS
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS


def first_met(branches: list[tuple[Signal, Signal]]) -> Signal:
    """A `case`, from the value and the condition of each branch."""
    blanks = [given.blank for given, _ in branches]
    blank = NO_LABEL if NO_LABEL in blanks else UNKNOWN if UNKNOWN in blanks else blanks[0]
    may_hold = t.any_of(*(condition.rails.not_false for _, condition in branches))
    value, absent = t.choice(may_hold, UNKNOWN, blank), FALSE
    for given, condition in reversed(branches):
        value = t.choice(condition.rails.true, given.value, value)
        absent = t.choice(condition.rails.true, given.absent, absent)
    return replace(of_value(value, absent, blank), is_float=all(x.is_float for x, _ in branches))


def call(node: n.Call, parts: list[Signal]) -> Signal:
    """A built-in function of its lowered arguments."""
    name = node.name
    if name in TEMPLATES:
        if FUNCTIONS[name].repeats:
            return reduce(lambda a, b: computed(TEMPLATES[name], [a, b]), parts)
        return computed(TEMPLATES[name], parts)
    if name in ("step", "length"):
        return of_number(
            t.NOW if name == "step" else p.final(t.apply("{0} + 1", t.NOW)), FALSE, False
        )
    x = parts[0]
    if name in TEXT_TESTS:
        pattern = node.arguments[1]
        assert isinstance(pattern, n.Label)
        return of_formula(
            tested(t.apply("{0}({1})", t.constant(text_test(name, pattern)), x.value), x)
        )
    if FUNCTIONS[name].aggregate:
        return _aggregate(node, x)
    if name == "missing":
        return of_formula(crisp(x.is_missing))
    if name == "margin":
        is_known = (
            TRUE
            if x.value is x.rails.true
            else t.any_of(x.rails.true, t.negated(x.rails.not_false))
        )
        return of_number(t.choice(is_known, x.rails.sure, UNKNOWN))
    if name == "last" and len(parts) == 1:
        value = p.at_event(x.value, t.negated(x.is_missing), UNKNOWN, is_past=True)
        value = value if x.blank is UNKNOWN else t.choice(t.is_unknown(value), x.blank, value)
        return replace(of_value(value, FALSE, x.blank), is_float=x.is_float)
    has_event = name in ("upcoming", "last")
    value = _moved(name, x.value, parts[-1].rails.true, UNKNOWN)
    absent = _moved(name, x.absent, parts[-1].rails.true, t.constant(has_event))
    return replace(of_value(value, absent, x.blank), is_float=x.is_float)


def _moved(name: str, value: Term, event: Term, otherwise: Term) -> Term:
    """The value at another step, or `otherwise` if there is none."""
    match name:
        case "prev":
            return p.previous(value, otherwise)
        case "initial":
            return p.at_event(value, t.FIRST, otherwise, is_past=True)
        case "final":
            return p.final(value)
        case "last":
            return p.at_event(value, event, otherwise, is_past=True)
        case "upcoming":
            return p.following(p.at_event(value, event, otherwise, is_past=False), otherwise)
    raise Error(f"the monitor does not have the function {name}")


def _aggregate(node: n.Call, x: Signal) -> Signal:
    function = FUNCTIONS[node.name]
    window, _ = window_for(node.bounds, function.is_past)
    if function.aggregate == "count":
        return of_number(p.count(x.rails.true, window), is_float=False)
    lacks, number = t.is_unknown(x.value), as_float(x)
    total = p.total(t.choice(lacks, t.ZERO, number), window)
    if function.aggregate == "sum":
        return of_number(total)
    how_many = p.count(t.negated(lacks), window)
    if function.aggregate == "mean":
        return of_number(t.apply(TEMPLATES["/"], total, how_many))
    if function.aggregate == "highest":
        extreme = p.greatest(t.choice(lacks, t.BOTTOM, x.value), window)
    else:
        extreme = p.least(t.choice(lacks, t.TOP, x.value), window)
    return of_number(t.apply("{0} if {1} else nan", extreme, how_many), is_float=x.is_float)
