"""The types of values, and the one checker of them. `semantics.types` adds what data tells."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum
from typing import assert_never

from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, abridged
from smtl.syntax.functions import FUNCTIONS, Function, Sort
from smtl.syntax.traversal import fold, with_children


class Kind(Enum):
    """What a column holds, or a value gives."""

    BOOLEAN = "Boolean"
    NUMBER = "number"
    LABEL = "label"

    @property
    def phrase(self) -> str:
        """For a message such as "x is a label, where a number is needed"."""
        return "true or false" if self is Kind.BOOLEAN else f"a {self.value}"


KIND_OF_SORT = {Sort.NUMBER: Kind.NUMBER, Sort.FORMULA: Kind.BOOLEAN, Sort.LABEL: Kind.LABEL}


@dataclass(frozen=True)
class Type:
    """A kind of None fits anywhere: a parameter, or a column with no values."""

    kind: Kind | None
    is_boolean: bool = False
    labels: frozenset[str] = frozenset()
    written: str | None = None  # for a column that was named in another letter case

    @property
    def listing(self) -> str | None:
        """Its labels, for a hint."""
        quoted = abridged(f'"{label[:40]}"' for label in sorted(self.labels))
        return f"the labels are {quoted}" if quoted else None


BOOLEAN = Type(Kind.BOOLEAN, is_boolean=True)
NUMBER = Type(Kind.NUMBER)
ANY = Type(None, is_boolean=True)

# A bare word that is no column has no type until it is compared with labels.
Typed = tuple[n.Node, Type | None]


def check_kinds(formula: n.Expr, columns: Mapping[str, Kind], is_value: bool = False) -> None:
    """Refuses an expanded formula, or value, that is wrong whatever the other columns hold."""
    checker = TypeChecker({name: Type(k, k is Kind.BOOLEAN) for name, k in columns.items()})
    (checker._typed if is_value else checker.instance)(formula)


class TypeChecker:
    """Gives each node its type, from the leaves up. A name that is not in `types` fits anywhere."""

    _opaque: tuple[type[n.Node], ...] = (n.Bounds, n.Enumeration)

    def __init__(self, types: dict[str, Type]) -> None:
        self._types = types

    def instance(self, root: n.Expr) -> n.Expr:
        """`root`, checked as a formula. Its windows may be empty, as a candidate's may."""
        typed = self._typed(root)
        self._need_formula(typed)
        return typed[0]  # type: ignore[return-value]

    def _typed(self, root: n.Node) -> Typed:
        return fold(root, self._check, self._opaque)

    def _check(self, node: n.Node, parts: list[Typed]) -> Typed:
        match node:
            case n.Name(name):
                return node, self._types.get(name, ANY)
            case n.Parameter() | n.Variable() | n.Bounds() | n.Enumeration():
                return node, ANY
            case n.Number():
                return node, NUMBER
            case n.Label(text):
                return node, Type(Kind.LABEL, labels=frozenset([text]))
            case n.Compare(op):
                return with_children(node, self._compared(op, *parts)), BOOLEAN
            case n.Member(_, choices):
                items = [self._choice(parts[0], item) for item in choices.items]
                self._settled(parts[0])
                return with_children(node, [parts[0][0], with_children(choices, items)]), BOOLEAN
        return with_children(node, [part for part, _ in parts]), self._result(node, parts)

    def _result(self, node: n.Node, parts: list[Typed]) -> Type:
        match node:
            case n.Minus() | n.Arithmetic():
                for part in parts:
                    self._need_number(part)
                return NUMBER
            case n.Call(name, arguments):
                return self._call(FUNCTIONS[name], parts[: len(arguments)])
            case n.Branch():
                self._need_formula(parts[1])
                return self._settled(parts[0])
            case n.Case(branches):
                return _either([b.label for b in branches], list(map(self._settled, parts)))
        for part in parts[-1:] if isinstance(node, n.Quantifier) else parts:
            self._need_formula(part)
        return BOOLEAN

    def _call(self, function: Function, arguments: list[Typed]) -> Type:
        for place, argument in enumerate(arguments):
            match function.sort_at(place):
                case Sort.NUMBER:
                    self._need_number(argument)
                case Sort.FORMULA:
                    self._need_formula(argument)
                case Sort.ANY | Sort.LABEL:
                    self._settled(argument)
                case Sort.TEXT:
                    self._check_text(function, arguments[0], argument[0])
                case other:
                    assert_never(other)
        if function.result is Sort.ANY:
            return replace(self._settled(arguments[0]), written=None)
        return BOOLEAN if function.result is Sort.FORMULA else NUMBER

    def _check_text(self, test: Function, text: Typed, pattern: n.Node) -> None:
        if self._settled(text).kind not in (Kind.LABEL, None):
            raise Error(f"{test.name} needs labels, and {text[0]} has none", text[0].span)
        if not isinstance(pattern, n.Label | n.Parameter):
            what = "a glob" if test.name == "matches" else "text"
            hint = f"{test.usage}: {test.help}"
            raise Error(f"{test.name} takes {what} in quotes", pattern.span, hint)

    def _choice(self, value: Typed, item: n.Expr) -> n.Node:
        if not isinstance(item, n.Range):
            return self._compared("=", value, self._typed(item))[1]
        self._need_number(value)
        return item

    def _compared(self, op: str, left: Typed, right: Typed) -> tuple[n.Node, n.Node]:
        sides = [(side[0], self._settled(side)) for side in (left, right)]
        for (labelled, labels), (other, type_) in (sides, sides[::-1]):
            if labels.kind is not Kind.LABEL:
                continue
            if op not in ("=", "!=") and type_.kind is Kind.NUMBER:
                self._need_number((labelled, labels))
            if type_.kind not in (Kind.LABEL, None) and isinstance(labelled, n.Label):
                hint = f"missing({other}) tests for no value; numbers and true go without quotes"
                message = f"{other} has no labels to compare {labelled} with"
                raise Error(message, labelled.span, hint)
            if type_.kind not in (Kind.LABEL, None):
                message = f"{labelled} holds labels, and {other} is not one"
                raise Error(message, other.span, labels.listing)
            if op not in ("=", "!="):
                message = f"labels have no order, so {op} cannot compare them"
                hint = "; ".join(filter(None, ["use =, != or in", labels.listing]))
                raise Error(message, labelled.span, hint)
        return left[0], right[0]

    def _settled(self, typed: Typed) -> Type:
        return typed[1] or ANY

    def _need_formula(self, typed: Typed) -> None:
        type_, node = self._settled(typed), typed[0]
        if type_.is_boolean:
            return
        is_label = type_.kind is Kind.LABEL
        what = "a label" if is_label else "a number"
        example = f'= "{min(type_.labels, default="…")}"' if is_label else "> 0"
        hint = f"compare it, as in {node} {example}"
        if isinstance(node, n.Label | n.Number):
            hint = f"compare a column with it, as in x = {node}; names are quoted in `backticks`"
        raise Error(f"{node} is {what}, where true or false is needed", node.span, hint)

    def _need_number(self, typed: Typed) -> None:
        if (type_ := self._settled(typed)).kind is Kind.LABEL:
            message = f"{typed[0]} is a label, where a number is needed"
            raise Error(message, typed[0].span, type_.listing)


def _either(values: list[n.Expr], types: list[Type]) -> Type:
    """The type of a `case` whose branches give these values."""
    kinds = {type_.kind: value for value, type_ in zip(values, types, strict=True) if type_.kind}
    if Kind.LABEL in kinds and len(kinds) > 1:
        label, other = kinds.pop(Kind.LABEL), kinds.popitem()[1]
        message = f"one branch of this case gives a label, {label}, and {other} is not one"
        raise Error(message, other.span, "give labels in all its branches, or in none")
    kind = Kind.NUMBER if Kind.NUMBER in kinds else next(iter(kinds), None)
    labels = frozenset(label for type_ in types for label in type_.labels)
    return Type(kind, all(type_.is_boolean for type_ in types), labels)
