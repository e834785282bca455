"""What a node is lowered to: the terms of its value, and of the same as a formula."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from smtl.monitor import terms as t
from smtl.monitor.arithmetic import TEMPLATES
from smtl.monitor.compiling import function_of
from smtl.monitor.operators import Rails
from smtl.monitor.terms import FALSE, TRUE, UNKNOWN, Term, TermOp
from smtl.syntax import nodes as n

NO_LABEL = t.constant("")


@dataclass(frozen=True)
class Signal:
    """A node's value, and the same as a formula. `blank` is what an empty cell of its sort is.

    It is `absent` where it reads a step that does not exist: NaN, which makes comparisons false.
    """

    value: Term
    rails: Rails
    absent: Term = FALSE
    blank: Term = UNKNOWN
    is_float: bool = False  # a float64, and so neither an integer nor a float32

    @property
    def is_missing(self) -> Term:
        unlabelled = FALSE if self.blank is UNKNOWN else t.negated(is_labelled(self.value))
        return t.any_of(t.is_unknown(self.value), unlabelled)


Lowered = Callable[[n.Node], Signal]


def literal(node: n.Number) -> int | float:
    """A float, unless only an integer is exact."""
    is_wide = 2**53 <= abs(node.value) < 2**64 and node.value == node.value.to_integral_value()
    return int(node.value) if is_wide else float(node.value)


def crisp(true: Term, not_false: Term | None = None) -> Rails:
    """Of an atom that is no inequality, and so has infinite margins."""
    rails = true, not_false or true
    return Rails(*rails, *(t.choice(rail, t.TOP, t.BOTTOM) for rail in rails))


def of_formula(rails: Rails) -> Signal:
    """A formula, whose value is true, false or unknown."""
    if rails.true is rails.not_false:
        return Signal(rails.true, rails)
    return Signal(t.choice(rails.true, TRUE, t.choice(rails.not_false, UNKNOWN, FALSE)), rails)


def of_value(value: Term, absent: Term = FALSE, blank: Term = UNKNOWN) -> Signal:
    """A value, which as a formula is true where it is 1 and false where it is 0."""
    not_false = t.all_of(t.apply("{0} != 0", value), t.negated(absent))
    return Signal(value, crisp(t.apply("{0} == 1", value), not_false), absent, blank)


def of_number(value: Term, absent: Term = FALSE, is_float: bool = True) -> Signal:
    """A computed number, with a note of whether it is sure to be a float."""
    return replace(of_value(value, absent), is_float=is_float or type(value.data) is float)


def as_float(signal: Signal) -> Term:
    """A signal's value as a float, so that arithmetic on it is the engine's."""
    return signal.value if signal.is_float else folded("1.0 * {0}", signal.value)


def folded(template: str, *args: Term) -> Term:
    """A template applied to terms, and computed now if they are all constants."""
    if all(arg.op is TermOp.CONSTANT for arg in args):
        return t.constant(function_of(template, len(args))(*(arg.data for arg in args)))
    return t.apply(template, *args)


def computed(template: str, parts: list[Signal]) -> Signal:
    """Arithmetic on signals, in floats."""
    values = list(map(as_float, parts))
    if template in (TEMPLATES[op] for op in "+-*"):  # one float makes the result one
        values = [part.value for part in parts]
        if not parts[1].is_float:
            values[0] = as_float(parts[0])
    return of_number(folded(template, *values), t.any_of(*(part.absent for part in parts)))


def is_labelled(value: Term) -> Term:
    """Whether a value is other than the empty label."""
    return TRUE if value in value.variables else folded('{0} != ""', value)
