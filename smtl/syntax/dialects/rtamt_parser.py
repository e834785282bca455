"""What the rules of rtamt.lark mean. rtamt's `next` and `prev` are weak."""

from dataclasses import replace
from decimal import Decimal

from lark import v_args

from smtl.syntax import nodes as n
from smtl.syntax.bounds import EXACT
from smtl.syntax.dialects.parsing import DialectBuilder, placed
from smtl.syntax.errors import Error
from smtl.syntax.tokens import Token, span_of

_SECONDS = {"s": "1", "ms": "1e-3", "us": "1e-6", "ns": "1e-9"}


@v_args(inline=True)
class RtamtBuilder(DialectBuilder):
    """Builds SMTL's nodes, with a method for each rule."""

    tool = "rtamt"

    def interval(
        self, low: Token, low_unit: Token | None, high: Token, unit: Token | None
    ) -> n.Bounds:
        def end(token: Token, unit: Token | None) -> n.Number:
            number = self.number(token)
            if unit is None or not number.value:
                return number
            seconds = EXACT.multiply(number.value, Decimal(_SECONDS[unit]))
            return n.Duration(seconds, unit="s" if unit == "s" else "ms", span=span_of(token))

        # One unit serves both ends.
        ends = end(low, low_unit or unit), end(high, unit or low_unit)
        return n.Bounds(*ends, span=span_of(low, high, unit))

    def window(self, op: Token, bounds: n.Bounds | None, operand: n.Expr) -> n.Expr:
        return placed(n.Window(op, operand, bounds), op, operand)

    def until(self, left: n.Expr, op: Token, bounds: n.Bounds | None, right: n.Expr) -> n.Expr:
        return placed(n.Until(op, left, right, bounds), left, right)

    def unless(self, left: n.Expr, _: Token, bounds: n.Bounds | None, right: n.Expr) -> n.Expr:
        if bounds is None:
            return placed(n.Until("W", left, right), left, right)
        throughout = n.Window("G", left, replace(bounds, low=n.Number(Decimal(0))))
        return placed(n.Or((throughout, n.Until("U", left, right, bounds))), left, right)

    def shift(self, op: Token, operand: n.Expr) -> n.Expr:
        is_strong = op.startswith("s")
        if op.endswith(("next", "X")):
            return placed(n.Shift("X" if is_strong else "WX", operand), op, operand)
        return placed(n.Shift("Y", operand) if is_strong else _weak_previous(operand), op, operand)

    def arithmetic(self, left: n.Expr, op: Token, right: n.Expr) -> n.Expr:
        if (
            isinstance(right, n.Arithmetic)
            and op + right.op in ("-+", "/*")
            and span_of(right).start == span_of(right.left).start  # so it has no parentheses
        ):
            message = f"rtamt reads a {op} b {right.op} c as a {op} (b {right.op} c)"
            raise Error(message, op.span, "add parentheses, to say which is meant")
        return super().arithmetic(left, op, right)

    def function(self, name: Token, _: Token, operand: n.Expr, end: Token) -> n.Expr:
        match name:
            case "rise":
                return placed(n.And((operand, n.Not(n.Shift("Y", operand)))), name, end)
            case "fall":
                return placed(n.And((n.Not(operand), _weak_previous(operand))), name, end)
        return placed(n.Call(str(name), (operand,)), name, end)

    def power(self, name: Token, _: Token, base: n.Expr, exponent: n.Expr, end: Token) -> n.Expr:
        return placed(n.Arithmetic("^", base, exponent), name, end)


def _weak_previous(operand: n.Expr) -> n.Expr:
    return n.Not(n.Shift("Y", n.Not(operand)))
