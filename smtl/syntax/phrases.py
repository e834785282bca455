"""Atoms and values in English: "it waits", "the total of reward is below 0"."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal

from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS
from smtl.syntax.operators import OPPOSITES
from smtl.syntax.printer import number_text
from smtl.syntax.source import printable
from smtl.syntax.stretches import Stretch, duration
from smtl.syntax.traversal import needs_an_event, rewrite
from smtl.syntax.verbs import as_verb, gerund, third_person

NAME_MARK = "\0"  # leads users' words, which must not be capitalised; `printable` never emits it

ORDERS = {"<": "below", "<=": "at most", ">": "above", ">=": "at least"}
_CONTRARIES = {
    "be": "is other than",
    "hold": "is false",
    "choose": "avoids",
    "match": "fails to match",
    "contain": "lacks",
}
_TIMES = {"prev": "previous", "initial": "initial", "final": "final", "last": "last known"}
_AGGREGATES = {"sum": "total", "mean": "mean", "highest": "highest", "lowest": "lowest"}
_DEEPEST_NOUN = 5  # a value that nests more is easier to read as it is written
_FLOAT_DIGITS = 15  # a number with so many was computed, and nobody would read them all out
_SPOKEN_DIGITS = 6


@dataclass(frozen=True)
class Fact:
    """A clause about one step. `verb` is in its bare form, such as "be" or "wait"."""

    subject: str
    verb: str
    rest: str = ""
    is_so: bool = True

    def opposite(self) -> "Fact":
        return replace(self, is_so=not self.is_so)

    def said(self, adverb: str = "") -> str:
        if self.verb == "be":
            return self._with(f"is {adverb if self.is_so else 'not'}")
        positive = f"{adverb} {third_person(self.verb)}"
        return self._with(positive if self.is_so else f"does not {self.verb}")

    def without_not(self) -> str:
        """For before a time: "does not hold within 3 steps" would be read as "never"."""
        if self.is_so:
            return self.said()
        if self.subject == "it" and self.verb != "choose":
            return self._with(f"avoids {gerund(self.verb)}")
        if (self.verb, self.rest) == ("be", "missing"):
            return f"{self.subject} is known"
        return self._with(_CONTRARIES[self.verb])

    def _with(self, verb: str) -> str:
        return " ".join(filter(None, [self.subject, verb.strip(), self.rest]))


def negation_of(node: n.Expr) -> n.Expr:
    """The formula with a `!` added, or with its own taken away."""
    return node.operand if isinstance(node, n.Not) else n.Not(node)


def fact_of(node: n.Expr, actions: Collection[str], moment: str = "now") -> Fact | None:
    """An atom or a negated atom in words. None for anything else."""

    def noun(value: n.Expr) -> str:
        return noun_of(value, actions, moment)

    match node:
        case n.Not(n.Compare() | n.Member() as test) if needs_an_event(test):
            return None
        case n.Not(n.Compare(op, left, right)):
            return fact_of(n.Compare(OPPOSITES[op], left, right), actions, moment)
        case n.Not(operand):
            return (fact := fact_of(operand, actions, moment)) and fact.opposite()
        case n.Chain() | n.Implies() | n.Iff() | n.Given() | n.Temporal() | n.Quantifier():
            return None
        case n.Truth(value):
            return Fact("anything" if value else "something impossible", "hold")
        case n.Name(name) if name in actions:
            return _choice(name, noun(node))
        case n.Compare(op, n.Name(name) as column, n.Label() | n.Number() as value) if (
            name in actions
        ):
            if op in ORDERS:
                bound = "to " * op.endswith("=") + ORDERS[op]
                return Fact("it", "set", f"{noun(column)} {bound} {noun(value)}")
            if len(actions) > 1:
                fact = Fact("it", "set", f"{noun(column)} to {noun(value)}")
            elif isinstance(value, n.Number):
                fact = Fact("it", "choose", f"{noun(column)} {noun(value)}")
            elif name == "tool":
                fact = Fact("it", "call", noun(value))
            else:
                fact = _choice(value.text, noun(value))
            return fact if op == "=" else fact.opposite()
        case n.Compare(
            "<" | ">=" as op,
            n.Call("abs", (n.Arithmetic("+" | "-" as sign, value, n.Number(aim)),)),
            n.Number(tolerance),
        ) if 0 < tolerance * 10**6 <= aim:
            exact = n.Number(-aim if sign == "+" else aim)  # it is equal, but for rounding
            return fact_of(n.Compare("=" if op == "<" else "!=", value, exact), actions, moment)
        case n.Compare(op, left, right) if op in ORDERS:
            return Fact(noun(left), "be", f"{ORDERS[op]} {noun(right)}")
        case n.Compare(op, left, right):
            return Fact(noun(left), "be", noun(right), op == "=")
        case n.Member(n.Name(name) as column, n.Enumeration(items)) if name in actions and all(
            isinstance(item, n.Label | n.Number) for item in items
        ):
            kind = "" if isinstance(items[0], n.Label) and len(actions) == 1 else f"{noun(column)} "
            return Fact("it", "choose", kind + " or ".join(map(noun, items)))
        case n.Member(value, choices):
            return Fact(noun(value), "be", f"one of {{{', '.join(map(noun, choices.items))}}}")
        case n.Call("missing", (value,)):
            return Fact(noun(value), "be", "missing")
        case n.Call("matches", (value, pattern)):
            return Fact(noun(value), "match", str(pattern))
        case n.Call("regex", (value, pattern)):
            return Fact(noun(value), "match", f"the regular expression {pattern}")
        case n.Call("contains", (value, text)):
            return Fact(noun(value), "contain", str(text))
    return Fact(noun(node), "hold")


def _choice(label: str, noun: str) -> Fact:
    return Fact("it", *(as_verb(label) or ("choose", noun)))


def noun_of(node: n.Expr, actions: Collection[str] = (), moment: str = "now") -> str:
    """A value in words, or as it is written where words would be harder to read."""

    def noun(value: n.Expr) -> str:
        text = noun_of(value, actions, moment)
        return f"({text})" if isinstance(value, n.Arithmetic) else text

    match node:
        case _ if node.depth > _DEEPEST_NOUN:
            pass
        case n.Name(text) | n.Label(text) | n.Variable(text) if text.strip():
            return NAME_MARK + printable(text)
        case n.Duration():
            return duration(node)
        case n.Call("step", ()):
            return "the step number"
        case n.Call("length", ()):
            return "the length of the trace"
        case n.Call(name, (n.Name() as column,)) if name in _TIMES:
            return f"the {_TIMES[name]} {noun(column)}"
        case n.Call("last" | "upcoming" as name, (value, event)):
            step = "latest" if name == "last" else "next"
            return f"{noun(value)} at the {step} step where {_where(event, actions)}"
        case n.Call("margin", (formula,)):
            return f"the margin of {NAME_MARK}{formula}"
        case n.Call(name, (value,), bounds) if name in FUNCTIONS and FUNCTIONS[name].aggregate:
            stretch = Stretch.of(bounds, FUNCTIONS[name].is_past, moment)
            when = f" {stretch.during()}"
            if stretch.is_all and (stretch.is_past or moment == "now"):
                when = " so far" * stretch.is_past
            if kind := _AGGREGATES.get(FUNCTIONS[name].aggregate or ""):
                return f"the {kind} {noun(value)}{when}"
            return f"the number of times {_where(value, actions)}{when}"
    return NAME_MARK + str(rounded(node))


def _where(formula: n.Expr, actions: Collection[str]) -> str:
    parts = formula.operands if isinstance(formula, n.Chain) else (formula,)
    facts = [fact for part in parts if (fact := fact_of(part, actions, "then"))]
    if len(facts) < len(parts):
        return f"{NAME_MARK}({formula}) holds"
    said = (" or " if isinstance(formula, n.Or) else " and ").join(map(Fact.said, facts))
    return said if len(facts) == 1 else f"({said})"


def rounded(value: n.Expr) -> n.Expr:
    """`value` without the noise of floating point, such as that of -10.000000000000004."""

    def shorter(node: n.Node) -> n.Node:
        if type(node) is n.Number and len(node.value.as_tuple().digits) >= _FLOAT_DIGITS:
            digits = max(_SPOKEN_DIGITS, node.value.adjusted() + 1)
            return n.Number(Decimal(number_text(node.value.normalize(Context(prec=digits)))))
        return node

    return rewrite(value, shorter)


def listed(words: Sequence[str], link: str = "and") -> str:
    """As in "a, b or c"."""
    return f" {link} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
