"""A condition on the present and the past, as a short clause for the cell of a table.

Signs stay where they are quicker to read than words. Unlike a sentence of `english`, a clause
passes over what happens at a trace's first steps.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal

from smtl.syntax import nodes as n
from smtl.syntax.english import clause_of
from smtl.syntax.operators import MIRRORED, OPPOSITES
from smtl.syntax.phrases import (
    NAME_MARK,
    ORDERS,
    fact_of,
    listed,
    noun_of,
)
from smtl.syntax.stretches import Stretch, steps
from smtl.syntax.traversal import needs_an_event, rewrite
from smtl.syntax.verbs import gerund

_TRENDS = {
    ">": "is rising",
    "<": "is falling",
    ">=": "is not falling",
    "<=": "is not rising",
    "=": "is unchanged",
    "!=": "has changed",
}
_TALLIES = {"<": "fewer than", "<=": "at most", ">": "more than", ">=": "at least", "=": "exactly"}
_CROSSINGS = {"<=": "passed", "<": "reached", ">=": "fallen below", ">": "fallen to"}


def short_clause(condition: n.Expr, actions: Collection[str] = ()) -> str:
    """Such as "it was charging, and battery < 80". `actions` are the agent's own columns."""
    return _Phraser(actions).say(rewrite(condition, _simpler)).text.replace(NAME_MARK, "")


def _simpler(node: n.Node) -> n.Node:
    """One form for what reads alike: `!` at the atoms, numbers on the right, a delay as `O`."""
    match node:
        case n.Not(operand):
            return _denied(operand)
        case n.Compare(op, n.Number() | n.Label() as fixed, n.Name() | n.Call() | n.Arithmetic()):
            return _simpler(n.Compare(MIRRORED[op], node.right, fixed))
        case n.Compare(op, n.Call("prev", (value,)), n.Number() | n.Label() as fixed):
            return _delayed(_simpler(n.Compare(op, value, fixed)))
        case n.Member(n.Call("prev", (value,)), choices):
            return _delayed(n.Member(value, choices))
        case n.Compare(op, value, n.Call("prev", (earlier,)) as before) if value == earlier:
            return n.Compare(op, n.Arithmetic("-", value, before), n.Number(Decimal(0)))
        case n.Shift("Y", operand):
            return _delayed(operand)
        case n.Arithmetic("*", n.Number(1), term):
            return term
        case n.Arithmetic("*", n.Number(-1), term):
            return n.Minus(term)
        case n.Arithmetic("+", left, n.Minus(term)):
            return n.Arithmetic("-", left, term)
        case n.Arithmetic("+", left, n.Arithmetic("*", n.Number(weight), term)) if weight < 0:
            return n.Arithmetic("-", left, n.Arithmetic("*", n.Number(-weight), term))
    return node


def _delayed(node: n.Node) -> n.Expr:
    assert isinstance(node, n.Expr)
    delay = n.Number(Decimal(1))
    match node:
        case n.Window("O", operand, n.Bounds(low, high)) if low == high and type(low) is n.Number:
            node, delay = operand, n.Number(low.value + 1)
    return n.Window("O", node, n.Bounds(delay, delay))


def _denied(node: n.Expr) -> n.Expr:
    match node:
        case n.Not(operand):
            return operand
        case n.Compare(op) if not needs_an_event(node):
            return replace(node, op=OPPOSITES[op])
        case n.Chain(operands):
            return (n.Or if isinstance(node, n.And) else n.And)(tuple(map(_denied, operands)))
        case n.Window("O" | "H" as op, operand, None | n.Bounds(rate=None) as bounds):
            return n.Window("H" if op == "O" else "O", _denied(operand), bounds)
    return n.Not(node)


@dataclass(frozen=True)
class _Phrase:
    text: str
    is_terse: bool = False  # signs or a few words, which need no comma to set them off
    is_joined: bool = False


@dataclass(frozen=True)
class _Phraser:
    actions: Collection[str]

    def say(self, node: n.Expr) -> _Phrase:
        match node:
            case n.Truth(value):
                return _Phrase("always" if value else "never", is_terse=True)
            case n.Chain():
                return self._joined(node)
            case n.Name(name) | n.Not(n.Name(name)) if name not in self.actions:
                return _Phrase("not " * isinstance(node, n.Not) + noun_of(n.Name(name)), True)
            case n.Call("prev", (operand,)):
                return self.say(_delayed(operand))
            case n.Not(n.Call("prev", (operand,))):
                return self.say(_delayed(_denied(operand)))
            case n.Compare(op, n.Arithmetic("-", value, n.Call("prev", (old,))), n.Number(by)) if (
                value == old
            ):
                return _Phrase(_change(noun_of(value), op, by))
            case n.Compare(op, n.Call("past_count", (event,), bounds), n.Number(count)) if (
                tally := self._tally(event, bounds, op, count)
            ):
                return tally
            case _ if periodic := _periodic(node):
                return _Phrase(periodic)
            case n.Compare("=" | "<=", n.Call("step"), n.Number(0)):
                return _Phrase("it is the first step")
            case n.Compare(op, left, right) if op in ORDERS or type(left) is type(right) is n.Name:
                return _Phrase(f"{_quantity(left)} {op} {_quantity(right)}", is_terse=True)
            case n.Window("O" | "H", _, None | n.Bounds(rate=None)):
                return _Phrase(self._earlier(node))
            case n.Until("S", held, start, None):
                return self._latch(held, start)
            case n.Not(n.Until("S", held, start, None)):
                return _Phrase(self._released_latch(held, start))
        stated = self._stated(node, "is")
        return _Phrase(stated or clause_of(node, self.actions), bool(stated), not stated)

    def _joined(self, chain: n.Chain) -> _Phrase:
        is_and = isinstance(chain, n.And)
        pending = [part for part in chain.operands if part != n.Truth(is_and)] or [n.Truth(is_and)]
        parts: list[_Phrase] = []
        while pending:
            first = pending.pop(0)
            ranges = ((other, text) for other in pending if (text := _range(first, other)))
            if is_and and (found := next(ranges, None)):
                pending.remove(found[0])
                parts.append(_Phrase(found[1], is_terse=True))
            else:
                parts.append(self.say(first))
        if len(parts) == 1:
            return parts[0]
        link = "," * (not all(part.is_terse for part in parts)) + (" and " if is_and else " or ")
        texts = (f"({part.text})" if part.is_joined else part.text for part in parts)
        return _Phrase(link.join(texts), is_joined=True)

    def _stated(self, node: n.Expr, be: str) -> str | None:
        """An atom in words, with `be` as "is", "was" or "has been". None for anything else."""
        is_so = not isinstance(node, n.Not)
        negated = re.sub(r"^\w+", r"\g<0> not", be)
        match node.operand if isinstance(node, n.Not) else node:
            case n.Name(name) as flag if name not in self.actions:
                return f"{noun_of(flag)} {be} {'on' if is_so else 'off'}"
            case n.Member(value, n.Enumeration(items)) if items:
                own = "its " * (isinstance(value, n.Name) and value.name in self.actions)
                return f"{own}{_quantity(value)} {be if is_so else negated} {_choices(items)}"
        if not (fact := fact_of(node, self.actions)):
            return None
        verb = be if fact.is_so else negated
        match fact.verb, node:
            case "be", _:
                return f"{fact.subject} {verb} {fact.rest}"
            case "choose" | "set", n.Compare(op, column, value):
                words = ("its", noun_of(column), verb, ORDERS.get(op), noun_of(value))
                return " ".join(filter(None, words))
        if fact.subject == "it":
            return f"it {verb} {gerund(fact.verb)} {fact.rest}".rstrip()
        return fact.said()

    def _past(self, node: n.Expr) -> str:
        return self._stated(node, "was") or f"({self.say(node).text})"

    def _present(self, node: n.Expr) -> str:
        said = self.say(node)
        if isinstance(node, n.Compare) and said.is_terse:
            return said.text
        return self._stated(node, "is") or f"({said.text})"

    def _earlier(self, node: n.Window) -> str:
        stretch, operand = Stretch.of(node.bounds, True, "now"), node.operand
        low, high, is_once = stretch.low, stretch.high, node.op == "O"
        is_denial = isinstance(operand, n.Not) or getattr(operand, "op", "") == "!="
        if high is None and low in (0, 1):
            often, when = (
                "at some point" if is_once else "at every step",
                "before" if low else "so far",
            )
            never = is_denial and not is_once and self._stated(_denied(operand), "was never")
            if never and " never " in never:  # "not at every step" would read as "not always"
                return f"{never} {when}"
            return f"{self._past(operand)} {often} {when}"
        length = f"{high}" if stretch.is_timed else steps(high or 0)
        if low == high:
            past = self._past(operand)
            if low == 1 and past.startswith(("it ", "its ")):
                return re.sub("^its", "its last", past)
            ago = "a step ago" if low == 1 else f"{length} ago"
            return _followed(past, ago) if low else self.say(operand).text
        if (stretch.is_timed and low == 0) or low == 1:
            link = "for" if not is_once else "at some point in" if is_denial else "in"
            return f"{self._past(operand)} {link} the last {length}"
        if low == 0:
            link = "or in" if is_once else "and for"
            return f"{self._present(operand)} now {link} the last {length.removeprefix('1 ')}"
        distance = (
            f"{low} to {length}" if high else f"{low if stretch.is_timed else steps(low)} or more"
        )
        return _followed(self._past(operand), f"{'' if is_once else 'throughout '}{distance} ago")

    def _tally(
        self, event: n.Expr, bounds: n.Bounds | None, op: str, count: Decimal
    ) -> _Phrase | None:
        stretch = Stretch.of(bounds, True, "now")
        if stretch.is_timed or stretch.low not in (0, 1) or op not in _TALLIES:
            return None
        often = f"{_TALLIES[op]} {count}"
        if stretch.high is None:
            when = "before" if stretch.low else "so far"
            return _Phrase(
                f"{self._past(event)} in {often} {'step' if count == 1 else 'steps'} {when}"
            )
        length = int(stretch.high) + 1 - int(stretch.low)
        if op == ">=" and count == length:
            return self.say(n.Window("H", event, bounds))
        window = f"the last {steps(length)}"
        now = ", this one included" * (not stretch.low)
        return _Phrase(f"{self._past(event)} in {often} of {window}{now}")

    def _latch(self, held: n.Expr, start: n.Expr) -> _Phrase:
        if crossing := _crossing(held, start):
            return _Phrase(f"{self._past(start)} and has not {crossing} since")
        lasting = self._stated(held, "has been") or self._present(held)
        return _Phrase(f"{self._past(start)}, and {lasting} ever since", is_joined=True)

    def _released_latch(self, held: n.Expr, start: n.Expr) -> str:
        if (crossing := _crossing(held, start)) and isinstance(start, n.Compare):
            level = f"{ORDERS[start.op]} {noun_of(start.right)}"
            return f"{noun_of(start.left)} has {crossing} since it was last {level}, if ever"
        return f"{self._past(_denied(held))} after the last time {self._past(start)}, if any"


def _followed(clause: str, time: str) -> str:
    return f"{clause}{',' * (clause[-1].isdigit() and time[0].isdigit())} {time}"


def _quantity(value: n.Expr) -> str:
    return "step" if value == n.Call("step", ()) else noun_of(value)


def _change(name: str, op: str, by: Decimal) -> str:
    if not by:
        return f"{name} {_TRENDS[op]}"
    amount = noun_of(n.Number(abs(by)))
    ways = {"=": "", ">": "more than ", ">=": "at least "}
    if (way := ways.get(op if by > 0 else MIRRORED[op])) is not None:
        return f"{name} {'rose' if by > 0 else 'fell'} by {way}{amount}"
    way = ways[OPPOSITES[op if by > 0 else MIRRORED[op]]]
    return f"{name} did not {'rise' if by > 0 else 'fall'} by {way}{amount}"


def _range(one: n.Expr, other: n.Expr) -> str | None:
    """Two bounds on one quantity as one clause."""
    match sorted((one, other), key=lambda test: getattr(test, "op", ""), reverse=True):
        case [
            n.Compare(">" | ">=" as above, value, n.Number() as low),
            n.Compare("<" | "<=" as below, same, n.Number() as high),
        ] if value == same:
            if (above, below) == (">=", "<=") and low.is_whole and high.is_whole:
                return f"{_quantity(value)} is {noun_of(low)} to {noun_of(high)}"
            return f"{noun_of(low)} {MIRRORED[above]} {_quantity(value)} {below} {noun_of(high)}"
    return None


def _choices(items: tuple[n.Expr, ...]) -> str:
    def choice(item: n.Expr) -> str:
        if not isinstance(item, n.Range):
            return noun_of(item)
        by = f" in steps of {noun_of(item.step)}" if item.step else ""
        return f"{noun_of(item.first)} to {noun_of(item.last)}{by}"

    return listed(list(map(choice, items)), "or")


def _periodic(node: n.Expr) -> str | None:
    """Some remainders, as in "step is 0, 7, 14 and so on"."""
    match node.operand if isinstance(node, n.Not) else node:
        case n.Compare("=" | "!=" as op, n.Call("mod", (value, n.Number(period))), rest):
            items: tuple[n.Expr, ...] = (rest,)
            is_so = op == "="
        case n.Member(n.Call("mod", (value, n.Number(period))), n.Enumeration(items)):
            is_so = not isinstance(node, n.Not)
        case _:
            return None
    spans = [item.children() if isinstance(item, n.Range) else [item] for item in items]
    ends = [[x.value if type(x) is n.Number else period for x in span] for span in spans]
    if not all(len(own) <= 2 and 0 <= min(own) <= max(own) < period for own in ends):
        return None
    turns = range(3 if len(ends) == 1 else 2)
    listing = (
        " to ".join(str(end + turn * period) for end in own) for turn in turns for own in ends
    )
    return f"{_quantity(value)} is {'not ' * (not is_so)}{', '.join(listing)} and so on"


def _crossing(held: n.Expr, start: n.Expr) -> str | None:
    """What ends a latch on one quantity, as in "passed 22"."""
    match held, start:
        case n.Compare(op, value, n.Number() as level), n.Compare(first, same, n.Number()) if (
            value == same and op in ORDERS and first[0] == op[0]
        ):
            return f"{_CROSSINGS[op]} {noun_of(level)}"
    return None
