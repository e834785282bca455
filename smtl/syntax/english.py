"""A formula as a plain sentence."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from enum import IntEnum, auto
from typing import Any, assert_never

from smtl.syntax import nodes as n
from smtl.syntax.bounds import is_timed
from smtl.syntax.operators import Operator
from smtl.syntax.phrases import NAME_MARK, Fact, fact_of, negation_of, noun_of
from smtl.syntax.stretches import Stretch, share_of

_NO_DEADLINE = 1000  # steps: how the strategies paper writes an until that has none


def english(formula: n.Expr, actions: Collection[str] = ()) -> str:
    """What it means to satisfy `formula`. `actions` are the agent's own columns."""
    text = clause_of(formula, actions)
    start = len(text) - len(text.lstrip("(")) + 1
    return (text[:start].upper() + text[start:]).replace(NAME_MARK, "") + "."


def clause_of(formula: n.Expr, actions: Collection[str] = ()) -> str:
    """The sentence without its capital and full stop, and with `NAME_MARK` before users' words."""
    return _Speaker(actions).say(formula, "now").text


class _Shape(IntEnum):
    """How safely words can follow or precede a clause, safest first."""

    FACT = auto()  # a holds
    TIMED = auto()  # a holds within 3 steps
    JOINED = auto()  # a holds and b holds
    OPEN = auto()  # at some point, …: it takes in all that follows


@dataclass(frozen=True)
class _Clause:
    text: str
    shape: _Shape
    timed: str = ""  # another way to say it, whose shape is TIMED

    def within(self, loosest: _Shape) -> str:
        if self.shape <= loosest:
            return self.text
        return self.timed if self.timed and loosest >= _Shape.TIMED else f"({self.text})"


@dataclass(frozen=True)
class _Speaker:
    """`moment` is the word for the step that a clause speaks of: "now", or "then" once it moves."""

    actions: Collection[str]

    def say(self, node: n.Expr, moment: str) -> _Clause:
        if fact := fact_of(node, self.actions, moment):
            return _Clause(fact.said(), _Shape.FACT)
        match node:
            case n.Not(operand):
                return self._denied(operand, moment)
            case n.Chain(operands):
                return self._joined(type(node), operands, moment)
            case n.Implies(left, right):
                return self._led("if", left, self.say(right, moment), moment, link="then ")
            case n.Iff(left, right):
                a, b = (self.say(side, moment).within(_Shape.TIMED) for side in (left, right))
                return _Clause(f"{a} if and only if {b}", _Shape.OPEN)
            case n.Given(formula, condition):
                return self._led("given that", condition, self.say(formula, moment), moment)
            case n.Quantifier(op):
                lead = "for each value" if op == "forall" else "for some value"
                return self._quantified(lead, node, moment)
        assert isinstance(node, n.Temporal)
        return self._temporal(node, moment)

    def _temporal(self, node: Any, moment: str) -> _Clause:
        operator: Operator = node.operator
        stretch = Stretch.of(getattr(node, "bounds", None), operator.is_past, moment)
        match operator:
            case Operator.NEXT | Operator.PREVIOUSLY:
                return self._shifted(node)
            case Operator.WEAK_NEXT:
                return self._timed(node.operand, "at the next step (if there is one)")
            case Operator.EVENTUALLY | Operator.ONCE:
                return self._sometime(node, stretch)
            case Operator.ALWAYS | Operator.HISTORICALLY:
                return self._throughout(node, stretch)
            case Operator.UNTIL:
                return self._until(node, stretch, "until")
            case Operator.WEAK_UNTIL:
                return _Clause(
                    f"{self._until(node, stretch, 'until').text}, or else to the end", _Shape.OPEN
                )
            case Operator.SINCE:
                return self._until(node, stretch, "since a step where")
            case Operator.RELEASE:
                return self._release(node, stretch)
            case _:
                assert_never(operator)

    def _quantified(self, lead: str, node: n.Quantifier, moment: str) -> _Clause:
        body = self.say(node.body, moment).text
        return _Clause(
            f"{lead} {noun_of(node.variable)} of {noun_of(node.domain)}, {body}", _Shape.OPEN
        )

    def _timed(self, node: n.Expr, when: str) -> _Clause:
        """The time follows a plain fact, and leads anything longer."""
        if fact := fact_of(node, self.actions, "then"):
            return _Clause(f"{fact.without_not()} {when}", _Shape.TIMED)
        return _Clause(f"{when}, {self.say(node, 'then').text}", _Shape.OPEN)

    def _before_time(self, node: n.Expr) -> str:
        fact = fact_of(node, self.actions, "then")
        return fact.without_not() if fact else self.say(node, "then").within(_Shape.FACT)

    def _led(
        self, word: str, condition: n.Expr, main: _Clause, moment: str, link: str = ""
    ) -> _Clause:
        premise = self.say(condition, moment).within(_Shape.JOINED)
        return _Clause(f"{word} {premise}, {link}{main.text}", _Shape.OPEN)

    def _denied(self, node: n.Expr, moment: str) -> _Clause:
        match node:
            case n.Quantifier("exists"):
                return self._quantified("for no value", node, moment)
            case n.Window(_, operand, bounds) if (dual := node.operator.dual) and not share_of(
                bounds
            ):
                return self.say(n.Window(dual, negation_of(operand), bounds), moment)
            case n.Not(operand):
                return self.say(operand, moment)
            case n.Chain(operands):
                connective = n.Or if isinstance(node, n.And) else n.And
                return self._joined(connective, tuple(map(negation_of, operands)), moment)
        return _Clause(f"it is not the case that {self.say(node, moment).text}", _Shape.OPEN)

    def _joined(self, kind: type[n.Chain], operands: tuple[n.Expr, ...], moment: str) -> _Clause:
        neutral, word = (n.TRUE, "and") if kind is n.And else (n.FALSE, "or")
        *firsts, last = [self.say(o, moment) for o in operands if o != neutral] or [
            self.say(neutral, moment)
        ]
        if not firsts:
            return last
        texts = [first.within(_Shape.TIMED) for first in firsts]
        ends_open = last.shape is _Shape.OPEN and not last.timed
        texts.append(last.text if ends_open else last.within(_Shape.TIMED))
        is_plain = all(part.shape is _Shape.FACT for part in (*firsts, last))
        link = f" {word} " if is_plain else f", {word} "
        return _Clause(link.join(texts), _Shape.OPEN if ends_open else _Shape.JOINED)

    def _shifted(self, node: n.Shift) -> _Clause:
        match node:
            case n.Shift("X" | "Y" as op, n.Shift(inner)) if inner == op:
                count, later = 1, node.operand
                while isinstance(later, n.Shift) and later.op == op:
                    count, later = count + 1, later.operand
                return self._timed(later, Stretch(count, count, op == "Y", "then").sometime())
            case n.Shift("X", n.Window("F" | "G" as op, operand, bounds)) if not (
                (stretch := Stretch.of(bounds, False, "then")).low
                or is_timed(bounds)
                or isinstance(operand, n.Given)
            ):
                later_on = stretch.from_the_step_before()
                if op == "F":
                    return self._timed(operand, later_on.sometime())
                return self._timed(operand, later_on.throughout(share_of(bounds), False))
        return self._timed(node.operand, Stretch(1, 1, node.operator.is_past, "then").sometime())

    def _sometime(self, node: n.Window, stretch: Stretch) -> _Clause:
        if not (stretch.is_all and stretch.moment == "now" and node.op == "F"):
            return self._timed(node.operand, stretch.sometime())
        match node.operand:
            case n.And((n.Truth(True), n.Shift("X", n.Window("G", act, bounds)))) if Stretch.of(
                bounds, False, "then"
            ).high == 0 and not isinstance(act, n.Given):
                text = f"after the first step, {self.say(act, 'then').text}"
            case n.And((condition, n.Shift("X") as sequel)) if condition != n.TRUE:
                first = self.say(condition, "then").within(_Shape.JOINED)
                text = f"{first}, and then {self.say(sequel, 'then').text}"
            case n.Until("U", n.And((*acts, pending)), goal, bounds) if pending in (
                n.Not(goal),
                negation_of(goal),
            ):
                # A goal that is still to come goes without saying.
                act = n.conjunction(acts)
                text = self.say(n.Until("U", act, goal, _of_note(bounds)), "then").text
            case n.Window("G", operand, None):
                said = self._timed(operand, "at every step")
                return _Clause(f"from some point on, {said.text}", _Shape.OPEN)
            case operand if fact := fact_of(operand, self.actions, "then"):
                timed = f"{fact.without_not()} at some point"
                return _Clause(f"at some point {fact.said()}", _Shape.OPEN, timed)
            case operand:
                text = self.say(operand, "then").text
        return _Clause(f"at some point {text}", _Shape.OPEN)

    def _throughout(self, node: n.Window, stretch: Stretch) -> _Clause:
        share, operand = share_of(node.bounds), node.operand
        is_whole = stretch.is_all and stretch.moment == "now" and node.op == "G"
        match operand:
            case n.Given(formula, condition):
                often = "every time" if share == "all" else f"{share} of the time"
                said = self._timed(formula, often)
                if condition != n.TRUE:
                    said = self._led("when", condition, said, "then")
                elif share == "all":
                    said = self._timed(formula, "all of the time")
            case n.Implies(condition, response) if not share:
                said = self._led("whenever", condition, self.say(response, "then"), "then")
            case _ if (
                not share and stretch.is_all and (fact := fact_of(operand, self.actions, "then"))
            ):
                said = _Clause(_invariably(fact), _Shape.TIMED)
            case n.Not(denied) if is_whole and not share:
                return _Clause(
                    f"it never happens that {self.say(denied, 'then').text}", _Shape.OPEN
                )
            case _:
                return self._timed(operand, stretch.throughout(share))
        return said if is_whole else _Clause(f"{stretch.during()}, {said.text}", _Shape.OPEN)

    def _until(self, node: n.Until, stretch: Stretch, link: str) -> _Clause:
        held, comes = self._before_time(node.left), self.say(node.right, "then").within(_Shape.FACT)
        share, unit = share_of(node.bounds), "time" if stretch.is_timed else "steps"
        often = f"for {share} of the {unit}" if share not in ("", "all") else "at every step"
        deadline = "" if stretch.is_all else f", {stretch.deadline()}"
        return _Clause(f"{held} {often} {link} {comes}{deadline}", _Shape.OPEN)

    def _release(self, node: n.Until, stretch: Stretch) -> _Clause:
        held, comes = self._before_time(node.right), self.say(node.left, "then").within(_Shape.FACT)
        if stretch.is_all:
            text = f"{held} up to and including the first step where {comes}, or else to the end"
        else:
            text = f"{held} {stretch.throughout('')}, except after a step where {comes}"
        return _Clause(text, _Shape.OPEN)


def _of_note(bounds: n.Bounds | None) -> n.Bounds | None:
    """What is worth saying of the bounds on a goal that is still to come."""
    stretch = Stretch.of(bounds, False, "then")
    if bounds is None or stretch.low != 1:
        return bounds
    if stretch.high in (None, _NO_DEADLINE):
        return n.Bounds(rate=bounds.rate) if bounds.rate else None
    return n.Bounds(n.Number(Decimal(0)), bounds.high, bounds.rate)


def _invariably(fact: Fact) -> str:
    return fact.said("always") if fact.is_so else fact.opposite().said("never")
