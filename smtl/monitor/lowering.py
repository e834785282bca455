"""Lowers a formula or a value to terms.

Every node gets all its terms, its margins too. They are only descriptions: what nothing reads is
never turned into code.
"""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from smtl.monitor import terms as t
from smtl.monitor.arithmetic import TEMPLATES
from smtl.monitor.atoms import compared, count_compared, member
from smtl.monitor.doubts import GapLevel
from smtl.monitor.functions import call, first_met
from smtl.monitor.operators import Rails, both, temporal
from smtl.monitor.quantifiers import least_instance
from smtl.monitor.signals import (
    NO_LABEL,
    Lowered,
    Signal,
    computed,
    crisp,
    literal,
    of_formula,
    of_number,
    of_value,
)
from smtl.monitor.terms import UNKNOWN
from smtl.semantics.sorts import Sorts
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.kinds import Kind
from smtl.syntax.traversal import fold


class CountedGap(n.Expr):
    """True where `source` is unknown, if the monitor counts gaps of this level: a `GapLevel`."""

    level: GapLevel
    source: n.Expr


class TermLowering:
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
                return of_number(t.constant(literal(node)), is_float=False)
            case n.Label(text):
                return of_value(t.constant(text), blank=NO_LABEL)
            case n.Truth(value):
                return of_formula(crisp(t.constant(value)))
            case CountedGap(level, source):
                if_known = "False"  # the step function for ordinary rows counts no gaps
                counts = t.apply("{0} >= {1}", t.COUNTED, t.constant(+level), if_known=if_known)
                return of_formula(crisp(t.all_of(counts, t.is_unknown(of(source).value))))
            case n.Minus(operand):
                return computed("-{0}", [of(operand)])
            case n.Arithmetic(op, left, right):
                return computed(TEMPLATES[op], [of(left), of(right)])
            case n.Compare(op, left, right):
                rails = compared(op, of(left), of(right))
                return of_formula(count_compared(node, rails, of) or rails)
            case n.Member():
                return of_formula(member(node, of))
            case n.Case(branches):
                return first_met([(of(branch.label), of(branch.condition)) for branch in branches])
            case n.Call():
                return call(node, list(map(of, node.arguments)))
            case n.Quantifier():
                return of_formula(self._quantified(node, variables))
            case n.Window(_, n.Given(formula, condition)):
                return of_formula(temporal(node, of(formula).rails, of(condition).rails))
            case n.Temporal():
                operands = (x for x in node.children() if isinstance(x, n.Expr))
                return of_formula(temporal(node, *(of(x).rails for x in operands)))
            case n.Not() | n.Chain() | n.Implies() | n.Iff():
                return of_formula(_connected(node, *(of(x).rails for x in node.children())))
        raise Error(f"{node} has no value here", node.span)

    def _column(self, name: str) -> Signal:
        value, kind = t.given(name), self.sorts.kind(name)
        if kind is Kind.BOOLEAN:
            tests = "{0} == 1", "{0} != 0"
            return Signal(value, crisp(*(t.apply(x, value, if_known="{0}") for x in tests)))
        if kind is None:
            blank = t.apply("{0}({1})", self.blank_of, t.constant(self.sorts.group(name)))
            return of_value(value, blank=blank)
        return of_value(value, blank=NO_LABEL if kind is Kind.LABEL else UNKNOWN)

    def _quantified(self, node: n.Quantifier, variables: Mapping[str, Signal]) -> Rails:
        domain, variable = self.signal(node.domain), t.given(t.Bound(node.variable.name))
        if domain.value.is_late:
            raise Error("a monitor's quantifier ranges over values of the present", node.span)
        inner = {**variables, node.variable.name: of_value(variable, blank=domain.blank)}
        body = self.signal(node.body, inner).rails
        body = body if node.op == "forall" else ~body
        values = t.choice(domain.is_missing, UNKNOWN, domain.value)
        least = partial(least_instance, node, variable, values)
        found = Rails(
            *(least(rail, is_verdict=True) for rail in (body.true, body.not_false)),
            *(least(margin, is_verdict=False) for margin in (body.sure, body.possible)),
        )
        return found if node.op == "forall" else ~found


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
