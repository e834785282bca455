"""Lowers a formula or a value to terms.

Every node gets all its terms, its margins too. They are only descriptions: what nothing reads is
never turned into code.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

from smtl.monitor import primitives as p
from smtl.monitor import terms as t
from smtl.monitor.arithmetic import TEMPLATES, text_test, to_single
from smtl.monitor.compiling import function_of
from smtl.monitor.doubts import Counted
from smtl.monitor.operators import Rails, both, temporal
from smtl.monitor.quantifiers import least_instance
from smtl.monitor.sorts import Sorts
from smtl.monitor.terms import FALSE, TRUE, UNKNOWN, Op, Term
from smtl.monitor.windows import window_for
from smtl.semantics.patterns import TEXT_TESTS
from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_timed, range_values
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.kinds import Kind
from smtl.syntax.traversal import fold

NO_LABEL = t.constant("")
_CONVERSES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}


@dataclass(frozen=True, eq=False, repr=False)
class Counts(n.Expr):
    """True where `source` is unknown, if the monitor counts gaps of this level: a `Counted`."""

    level: Counted
    source: n.Expr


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
        unlabelled = FALSE if self.blank is UNKNOWN else t.negated(_is_labelled(self.value))
        return t.any_of(t.is_unknown(self.value), unlabelled)


Lowered = Callable[[n.Node], Signal]


class Lowering:
    """`blanks` has the blank of each group of columns whose sort only the rows will show."""

    def __init__(self, sorts: Sorts, blanks: Mapping[Any, Any]) -> None:
        self.sorts, self.blank_of = sorts, t.constant(lambda group: blanks.get(group, math.nan))
        self._done: dict[n.Node, Signal] = {}

    def signal(self, root: n.Node, variables: Mapping[str, Signal] | None = None) -> Signal:
        done = {} if variables else self._done
        lower = partial(self._lowered, variables or {}, done.__getitem__)

        def visit(node: n.Node, _: object) -> None:
            is_part = isinstance(node, n.Given | n.Range) or not isinstance(node, n.Expr)
            if not is_part and node not in done:
                done[node] = lower(node)

        fold(root, visit, opaque=(n.Quantifier, n.Bounds))
        return done[root]

    def _lowered(self, variables: Mapping[str, Signal], of: Lowered, node: n.Node) -> Signal:
        match node:
            case n.Name(name):
                return self._column(name)
            case n.Variable(name) if name in variables:
                return variables[name]
            case n.Number():
                return _number(t.constant(_literal(node)), is_float=False)
            case n.Label(text):
                return _valued(t.constant(text), blank=NO_LABEL)
            case n.Truth(value):
                return _formula(_crisp(t.constant(value)))
            case Counts(level, source):
                if_known = "False"  # the step function for ordinary rows counts no gaps
                counts = t.apply("{0} >= {1}", t.COUNTED, t.constant(+level), if_known=if_known)
                return _formula(_crisp(t.all_of(counts, t.is_unknown(of(source).value))))
            case n.Minus(operand):
                return _computed("-{0}", [of(operand)])
            case n.Arithmetic(op, left, right):
                return _computed(TEMPLATES[op], [of(left), of(right)])
            case n.Compare(op, left, right):
                compared = _compared(op, of(left), of(right))
                return _formula(_counted(node, compared, of) or compared)
            case n.Member():
                return _formula(_member(node, of))
            case n.Case(branches):
                return _case([(of(branch.label), of(branch.condition)) for branch in branches])
            case n.Call():
                return _call(node, list(map(of, node.arguments)))
            case n.Quantifier():
                return _formula(self._quantified(node, variables))
            case n.Window(_, n.Given(formula, condition)):
                return _formula(temporal(node, of(formula).rails, of(condition).rails))
            case n.Temporal():
                operands = (x for x in node.children() if isinstance(x, n.Expr))
                return _formula(temporal(node, *(of(x).rails for x in operands)))
            case n.Not() | n.Chain() | n.Implies() | n.Iff():
                return _formula(_connected(node, *(of(x).rails for x in node.children())))
        raise Error(f"{node} has no value here", node.span)

    def _column(self, name: str) -> Signal:
        value, kind = t.given(name), self.sorts.kind(name)
        if kind is Kind.TRUTH:
            tests = "{0} == 1", "{0} != 0"
            return Signal(value, _crisp(*(t.apply(x, value, if_known="{0}") for x in tests)))
        if kind is None:
            blank = t.apply("{0}({1})", self.blank_of, t.constant(self.sorts.group(name)))
            return _valued(value, blank=blank)
        return _valued(value, blank=NO_LABEL if kind is Kind.LABEL else UNKNOWN)

    def _quantified(self, node: n.Quantifier, variables: Mapping[str, Signal]) -> Rails:
        domain, variable = self.signal(node.domain), t.given(t.Bound(node.variable.name))
        if domain.value.is_late:
            raise Error("a monitor's quantifier ranges over values of the present", node.span)
        inner = {**variables, node.variable.name: _valued(variable, blank=domain.blank)}
        body = self.signal(node.body, inner).rails
        body = body if node.op == "forall" else ~body
        values = t.choice(domain.is_missing, UNKNOWN, domain.value)
        least = partial(least_instance, node, variable, values)
        found = Rails(
            *(least(rail, is_verdict=True) for rail in (body.true, body.not_false)),
            *(least(margin, is_verdict=False) for margin in (body.sure, body.possible)),
        )
        return found if node.op == "forall" else ~found


def _literal(node: n.Number) -> int | float:
    """A float, unless only an integer is exact."""
    is_wide = 2**53 <= abs(node.value) < 2**64 and node.value == node.value.to_integral_value()
    return int(node.value) if is_wide else float(node.value)


def _crisp(true: Term, not_false: Term | None = None) -> Rails:
    """Of an atom that is no inequality, and so has infinite margins."""
    rails = true, not_false or true
    return Rails(*rails, *(t.choice(rail, t.TOP, t.BOTTOM) for rail in rails))


def _formula(rails: Rails) -> Signal:
    if rails.true is rails.not_false:
        return Signal(rails.true, rails)
    return Signal(t.choice(rails.true, TRUE, t.choice(rails.not_false, UNKNOWN, FALSE)), rails)


def _valued(value: Term, absent: Term = FALSE, blank: Term = UNKNOWN) -> Signal:
    not_false = t.all_of(t.apply("{0} != 0", value), t.negated(absent))
    return Signal(value, _crisp(t.apply("{0} == 1", value), not_false), absent, blank)


def _number(value: Term, absent: Term = FALSE, is_float: bool = True) -> Signal:
    return replace(_valued(value, absent), is_float=is_float or type(value.data) is float)


def _float(signal: Signal) -> Term:
    return signal.value if signal.is_float else _folded("1.0 * {0}", signal.value)


def _folded(template: str, *args: Term) -> Term:
    if all(arg.op is Op.CONSTANT for arg in args):
        return t.constant(function_of(template, len(args))(*(arg.data for arg in args)))
    return t.apply(template, *args)


def _computed(template: str, parts: list[Signal]) -> Signal:
    values = list(map(_float, parts))
    if template in (TEMPLATES[op] for op in "+-*"):  # one float makes the result one
        values = [part.value for part in parts]
        if not parts[1].is_float:
            values[0] = _float(parts[0])
    return _number(_folded(template, *values), t.any_of(*(part.absent for part in parts)))


def _is_labelled(value: Term) -> Term:
    return TRUE if value in value.variables else _folded('{0} != ""', value)


def _beside(own: Signal, other: Signal) -> Term:
    """A constant is rounded as a float32 that it is compared with was."""
    number = own.value.data
    if own.value.op is not Op.CONSTANT or isinstance(number, str) or other.is_float:
        return own.value
    if other.value.op is Op.CONSTANT or not (rounded := to_single(number)) != number == number:
        return own.value
    is_single = t.apply("type({0}) is Single", other.value)
    return t.choice(is_single, t.constant(rounded), own.value)


def _compared(op: str, left: Signal, right: Signal) -> Rails:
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
        labelled = _is_labelled(a), _is_labelled(b)
        unlabelled = t.negated(t.all_of(*labelled))
        same = same if TRUE in labelled else t.all_of(same, labelled[0])
        if any(side.op is Op.CONSTANT for side in (a, b)) and TRUE in labelled:
            unlabelled = FALSE  # a constant is never unknown
    unknown = t.all_of(unknown, t.negated(unlabelled))
    if op == "=":
        return _crisp(same, t.any_of(same, t.all_of(unknown, is_there)))
    differs = t.all_of(t.negated(same), is_there)
    return _crisp(t.all_of(differs, t.negated(unknown)), differs)


def _counted(node: n.Compare, rails: Rails, of: Lowered) -> Rails | None:
    """A count against a constant is settled as soon as enough steps have come, or too few can."""
    op, count, limit = node.op, node.left, of(node.right).value
    if isinstance(node.right, n.Call):
        op, count, limit = op.translate(str.maketrans("<>", "><")), node.right, of(node.left).value
    if not isinstance(count, n.Call) or count.name != "count" or is_timed(count.bounds):
        return None
    if limit.op is not Op.CONSTANT or not math.isfinite(limit.data):
        return None
    events, (window, _) = [(of(count.arguments[0]).rails.true, 1)], window_for(count.bounds, False)
    reaches = p.scores(events, window, math.ceil(limit.data))
    exceeds = p.scores(events, window, math.floor(limit.data) + 1)
    equals = t.all_of(reaches, t.negated(exceeds))
    verdicts = {">=": reaches, ">": exceeds, "=": equals}
    verdict = verdicts[op] if op in verdicts else t.negated(verdicts[_CONVERSES.get(op, "=")])
    return replace(rails, true=verdict, not_false=verdict)


def _member(node: n.Member, of: Lowered) -> Rails:
    subject, items = of(node.value), node.choices.items
    listed: set[Any] = {item.text for item in items if isinstance(item, n.Label)} - {""}
    numbers = [x for i in items for x in (range_values(i) if isinstance(i, n.Range) else [i])]
    listed |= {_literal(x) for x in numbers if isinstance(x, n.Number)}
    singles = frozenset(x if isinstance(x, str) else to_single(x) for x in listed)
    choices = t.constant(frozenset(listed))
    if singles != listed:
        is_single = t.apply("type({0}) is Single", subject.value)
        choices = t.choice(is_single, t.constant(singles), choices)
    found = _test(t.apply("{0} in {1}", subject.value, choices), subject)
    others = [of(item) for item in items if not isinstance(item, n.Range | n.Number | n.Label)]
    return ~both(~found, *(~_compared("=", subject, other) for other in others))


def _test(true: Term, subject: Signal) -> Rails:
    """Of a test that is false for NaN."""
    is_unknown = t.all_of(t.is_unknown(subject.value), t.negated(subject.absent))
    return _crisp(true, t.any_of(true, is_unknown))


def _connected(node: n.Expr, *parts: Rails) -> Rails:
    match node:
        case n.Not():
            return ~parts[0]
        case n.And():
            return both(*parts)
        case n.Or():
            return ~both(*(~part for part in parts))
        case n.Implies():
            return ~both(parts[0], ~parts[1])
    return both(~both(parts[0], ~parts[1]), ~both(parts[1], ~parts[0]))


def _case(branches: list[tuple[Signal, Signal]]) -> Signal:
    blanks = [given.blank for given, _ in branches]
    blank = NO_LABEL if NO_LABEL in blanks else UNKNOWN if UNKNOWN in blanks else blanks[0]
    may_hold = t.any_of(*(condition.rails.not_false for _, condition in branches))
    value, absent = t.choice(may_hold, UNKNOWN, blank), FALSE
    for given, condition in reversed(branches):
        value = t.choice(condition.rails.true, given.value, value)
        absent = t.choice(condition.rails.true, given.absent, absent)
    return replace(_valued(value, absent, blank), is_float=all(x.is_float for x, _ in branches))


def _call(node: n.Call, parts: list[Signal]) -> Signal:
    name = node.name
    if name in TEMPLATES:
        if FUNCTIONS[name].repeats:
            return reduce(lambda a, b: _computed(TEMPLATES[name], [a, b]), parts)
        return _computed(TEMPLATES[name], parts)
    if name in ("step", "length"):
        return _number(
            t.NOW if name == "step" else p.final(t.apply("{0} + 1", t.NOW)), FALSE, False
        )
    x = parts[0]
    if name in TEXT_TESTS:
        pattern = node.arguments[1]
        assert isinstance(pattern, n.Label)
        return _formula(
            _test(t.apply("{0}({1})", t.constant(text_test(name, pattern)), x.value), x)
        )
    if FUNCTIONS[name].aggregate:
        return _aggregate(node, x)
    if name == "missing":
        return _formula(_crisp(x.is_missing))
    if name == "margin":
        is_known = (
            TRUE
            if x.value is x.rails.true
            else t.any_of(x.rails.true, t.negated(x.rails.not_false))
        )
        return _number(t.choice(is_known, x.rails.sure, UNKNOWN))
    if name == "last" and len(parts) == 1:
        value = p.at_event(x.value, t.negated(x.is_missing), UNKNOWN, is_past=True)
        value = value if x.blank is UNKNOWN else t.choice(t.is_unknown(value), x.blank, value)
        return replace(_valued(value, FALSE, x.blank), is_float=x.is_float)
    has_event = name in ("upcoming", "last")
    value = _moved(name, x.value, parts[-1].rails.true, UNKNOWN)
    absent = _moved(name, x.absent, parts[-1].rails.true, t.constant(has_event))
    return replace(_valued(value, absent, x.blank), is_float=x.is_float)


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
        return _number(p.count(x.rails.true, window), is_float=False)
    lacks, number = t.is_unknown(x.value), _float(x)
    total = p.total(t.choice(lacks, t.ZERO, number), window)
    if function.aggregate == "sum":
        return _number(total)
    how_many = p.count(t.negated(lacks), window)
    if function.aggregate == "mean":
        return _number(t.apply(TEMPLATES["/"], total, how_many))
    if function.aggregate == "highest":
        extreme = p.greatest(t.choice(lacks, t.BOTTOM, x.value), window)
    else:
        extreme = p.least(t.choice(lacks, t.TOP, x.value), window)
    return _number(t.apply("{0} if {1} else nan", extreme, how_many), is_float=x.is_float)
