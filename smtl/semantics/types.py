"""Checks an expanded tree against the columns of the data, and settles its bare words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import assert_never

from smtl.feedback import notice
from smtl.semantics.depth import make_room_for
from smtl.semantics.patterns import fitting
from smtl.semantics.units import check_units
from smtl.syntax import nodes as n
from smtl.syntax.bounds import range_values, window_of
from smtl.syntax.errors import Error, abridged, suggest
from smtl.syntax.functions import FUNCTIONS, Function, Sort
from smtl.syntax.traversal import fold, parameters_of, walk, with_children
from smtl.traces.clock_units import SECOND, unit_of
from smtl.traces.columns import Kind
from smtl.traces.traces import Traces


@dataclass(frozen=True)
class Type:
    """A kind of None fits anywhere: a parameter, or a column with no values."""

    kind: Kind | None
    is_boolean: bool = False
    labels: frozenset[str] = frozenset()
    written: str | None = None  # for a column that was named in another letter case


BOOLEAN = Type(Kind.BOOLEAN, is_boolean=True)
NUMBER = Type(Kind.NUMBER)
ANY = Type(None, is_boolean=True)

# A bare word that is no column has no type until it is compared with labels.
Typed = tuple[n.Node, Type | None]
Variables = Mapping[str, Type]


class Schema:
    """The columns that all of one statement's trace sets have."""

    def __init__(self, *sets: Traces) -> None:
        self.sets = sets
        self._types: dict[str, Type] = {}
        # By identity, as backticks change a word's meaning but not a tree's equality.
        self._formulas: dict[int, tuple[n.Expr, n.Expr]] = {}

    @cached_property
    def names(self) -> list[str]:
        return [name for name in self.sets[0].columns if name in self]

    def __contains__(self, name: object) -> bool:
        return all(name in traces.columns for traces in self.sets)

    def spelling(self, word: str) -> str:
        """The one column that `word` names in another letter case, if it names none as it is.

        A lone capital is left alone: it is likelier an operator, or a parameter with no domain.
        """
        if any(word in traces.columns for traces in self.sets) or (
            len(word) == 1 and word.isupper()
        ):
            return word
        alike = [name for name in self.names if name.casefold() == word.casefold()]
        return alike[0] if len(alike) == 1 else word

    def type_of(self, name: str) -> Type:
        if name not in self._types:
            columns = [c for traces in self.sets if not (c := traces.archetype(name)).is_void]
            kinds = {column.kind for column in columns}
            if Kind.LABEL in kinds and len(kinds) > 1:
                raise Error(f"the column {name} holds labels in one set, and not in the other")
            kind = Kind.NUMBER if Kind.NUMBER in kinds else next(iter(kinds), None)
            labels = frozenset(label for column in columns for label in column.labels)
            self._types[name] = Type(kind, all(column.is_boolean for column in columns), labels)
        return self._types[name]

    def formula(self, root: n.Expr) -> n.Expr:
        """`root`, checked as a formula. Atoms that hold parameters wait until those are filled."""
        if id(root) not in self._formulas:
            self._formulas[id(root)] = root, _with_sound_bounds(self.instance(root))
        return self._formulas[id(root)][1]

    def instance(self, root: n.Expr) -> n.Expr:
        """Like `formula`, for a part of a template's candidate, whose windows may be empty."""
        typed = self._typed(root, {})
        self._need_formula(typed)
        return typed[0]  # type: ignore[return-value]

    def value(self, root: n.Expr) -> tuple[n.Expr, Type]:
        """`root`, checked as a value or a formula, and its type."""
        typed = self._typed(root, {})
        return _with_sound_bounds(typed[0]), self._settled(typed)  # type: ignore[arg-type]

    def _typed(self, root: n.Node, variables: Variables) -> Typed:
        make_room_for(root)
        return fold(root, partial(self._check, variables), opaque=(n.Quantifier, n.Bounds))

    def _check(self, variables: Variables, node: n.Node, parts: list[Typed]) -> Typed:
        match node:
            case n.Name(name) if name in self:
                return node, self.type_of(name)
            case n.Name(name) if (column := self.spelling(name)) != name:
                return replace(node, name=column), replace(self.type_of(column), written=name)
            case n.Name():
                return node, None
            case n.Parameter():
                return node, ANY
            case n.Number():
                return node, NUMBER
            case n.Label(text):
                return node, Type(Kind.LABEL, labels=frozenset([text]))
            case n.Variable(name):
                if name not in variables:
                    raise Error(f"no forall or exists gives {node} its values", node.span)
                return node, variables[name]
            case n.Quantifier():
                return self._quantifier(node, variables), BOOLEAN
            case n.Bounds() | n.Range() | n.Enumeration():
                return node, ANY
            case n.Compare(op):
                compared = with_children(node, list(self._compared(op, *parts)))
                check_units(compared, self._unit_of)
                return compared, BOOLEAN
            case n.Member(_, choices):
                return self._member(node, parts[0], choices, variables), BOOLEAN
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
                return self._branch_value(parts[0])
            case n.Case(branches):
                return _either([b.label for b in branches], list(map(self._settled, parts)))
        for part in parts:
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
                    self._check_text(function.name, arguments[0], argument[0])
                case other:
                    assert_never(other)
        if function.result is Sort.ANY:
            return replace(self._settled(arguments[0]), written=None)
        return BOOLEAN if function.result is Sort.FORMULA else NUMBER

    def _check_text(self, test: str, text: Typed, pattern: n.Node) -> None:
        value, type_ = text[0], self._settled(text)
        if type_.kind not in (Kind.LABEL, None):
            raise Error(f"{test} needs labels, and {value} has none", value.span)
        if not isinstance(pattern, n.Label | n.Parameter):
            what, example = ("a glob", "Error*") if test == "matches" else ("text", "Error")
            raise Error(f"{test} takes {what} in quotes", pattern.span, f'such as "{example}"')
        if isinstance(pattern, n.Parameter) or parameters_of(value):
            return
        if not any(fitting(test, pattern, type_.labels)):
            why = _why_nothing_fits(test, pattern, type_)
            notice(f"{test}({value}, {pattern}) is never true; {why}")

    def _branch_value(self, value: Typed) -> Type:
        if value[1] is None and isinstance(word := value[0], n.Name):
            hint = f'for a label write "{word.name}"; {suggest(word.name, self.names, "columns")}'
            raise Error(f"there is no column {word}", word.span, hint)
        return self._settled(value)

    def _quantifier(self, node: n.Quantifier, variables: Variables) -> n.Quantifier:
        if parameters_of(node.domain):
            return node
        domain = self._typed(node.domain, {})
        type_ = replace(self._settled(domain), written=None)
        body = self._typed(node.body, {**variables, node.variable.name: type_})
        self._need_formula(body)
        return with_children(node, [node.variable, domain[0], body[0]])

    def _member(
        self, node: n.Member, value: Typed, choices: n.Enumeration, variables: Variables
    ) -> n.Member:
        if parameters_of(node):
            return node
        items: list[n.Node] = []
        for item in choices.items:
            if isinstance(item, n.Range):
                self._need_number(value)
                range_values(item)
                items.append(item)
            else:
                items.append(self._compared("=", value, self._typed(item, variables))[1])
        self._settled(value)
        return with_children(node, [value[0], with_children(choices, items)])

    def _compared(self, op: str, left: Typed, right: Typed) -> tuple[n.Node, n.Node]:
        if parameters_of(left[0]) or parameters_of(right[0]):
            return left[0], right[0]
        left, right = self._word(left, right), self._word(right, left)
        kinds = self._settled(left).kind, self._settled(right).kind
        if Kind.LABEL not in kinds or None in kinds:
            return left[0], right[0]
        (labelled, labels), (other, _) = (left, right) if kinds[0] is Kind.LABEL else (right, left)
        if kinds[0] is not kinds[1]:
            if isinstance(labelled, n.Label):
                hint = f"missing({other}) tests for no value; numbers and true go without quotes"
                raise Error(
                    f"{other} has no labels to compare {labelled} with", labelled.span, hint
                )
            hint = f"its labels are {_quoted(labels)}"
            raise Error(f"{labelled} holds labels, and {other} is not one", other.span, hint)
        if op not in ("=", "!="):
            hint = f"use =, != or in; the labels are {_quoted(labels)}"
            raise Error(f"labels have no order, so {op} cannot compare them", labelled.span, hint)
        for (label, _), (column, type_) in ((left, right), (right, left)):
            known = type_.labels if type_ and not isinstance(column, n.Label) else None
            if isinstance(label, n.Label) and known is not None and label.text not in known:
                notice(f"{column} is never {label}; {suggest(label.text, sorted(known), 'labels')}")
        return left[0], right[0]

    def _word(self, side: Typed, other: Typed) -> Typed:
        """A bare word beside labels, as the label that it spells."""
        (word, own), (against, type_) = side, other
        if not isinstance(word, n.Name) or word.quoted or isinstance(against, n.Label):
            return side
        if type_ is None or type_.kind is not Kind.LABEL or word == against:
            return side
        if own and own.written:  # a label as it is written comes before a column as it is not
            is_label = own.written in type_.labels
            return (n.Label(own.written, span=word.span), Type(Kind.LABEL)) if is_label else side
        if word.name in type_.labels:
            if own is not None:
                raise Error(
                    f"{word} is both a column and a label of {against}",
                    word.span,
                    f'write "{word.name}" for the label, or `{word.name}` for the column',
                )
            return n.Label(word.name, span=word.span), Type(Kind.LABEL)
        if own is None:
            near = suggest(word.name, sorted(type_.labels), "labels")
            hint = f'{near} (in quotes, "{word.name}" may be a label that never occurs)'
            raise Error(f"{word} is neither a column nor a label of {against}", word.span, hint)
        return side

    def _unit_of(self, name: str) -> int:
        column = self.sets[0].archetype(name) if name in self else None
        if column is None or column.kind is not Kind.NUMBER or column.dates is not None:
            return SECOND
        return unit_of(name, float(column.present()[:1].sum()))

    def _settled(self, typed: Typed) -> Type:
        node, type_ = typed
        if type_ is not None:
            return type_
        assert isinstance(node, n.Name)
        if any(node.name in traces.columns for traces in self.sets):
            raise Error(f"only one of the two sets has a column {node}", node.span)
        raise Error(f"there is no column {node}", node.span, self._way_out(node.name))

    def _way_out(self, word: str) -> str | None:
        for name in [] if self.sets[0].is_streamed else self.names[:200]:
            if word in self.sets[0].archetype(name).labels:
                return f"it is a label: write {n.Compare('=', n.Name(name), n.Label(word))}"
        return suggest(word, self.names, "columns")

    def _need_formula(self, typed: Typed) -> None:
        type_, node = self._settled(typed), typed[0]
        if type_.is_boolean:
            return
        example = f'= "{min(type_.labels)}"' if type_.labels else "> 0"
        what = "a label" if type_.kind is Kind.LABEL else "a number"
        hint = f"compare it, as in {node} {example}"
        if isinstance(node, n.Label | n.Number):
            hint = f"compare a column with it, as in x = {node}; names are quoted in `backticks`"
        raise Error(f"{node} is {what}, where true or false is needed", node.span, hint)

    def _need_number(self, typed: Typed) -> None:
        if (type_ := self._settled(typed)).kind is Kind.LABEL:
            hint = f"its labels are {_quoted(type_)}"
            raise Error(f"{typed[0]} is a label, where a number is needed", typed[0].span, hint)


def _with_sound_bounds(root: n.Expr) -> n.Expr:
    for node in walk(root):
        if isinstance(node, n.Bounds) and not parameters_of(node):
            window_of(node)
    return root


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


def _why_nothing_fits(test: str, pattern: n.Label, type_: Type) -> str:
    if test == "matches" and any(fitting("contains", pattern, type_.labels)):
        return "a glob must fit the whole label, while contains looks inside it"
    if test == "regex" and any(fitting(test, n.Label(f"(?i){pattern.text}"), type_.labels)):
        return "begin it with (?i) for any letter case"
    return f"the labels are {_quoted(type_)}" if type_.labels else "it has no labels"


def _quoted(type_: Type | None) -> str:
    labels: Sequence[str] = sorted(type_.labels) if type_ else ()
    return abridged(f'"{label[:40]}"' for label in labels)
