"""Checks an expanded tree against the columns of the data, and settles its bare words."""

from copy import copy
from dataclasses import replace
from functools import cached_property

from smtl.feedback import notice
from smtl.semantics.depth import make_room_for
from smtl.semantics.patterns import fitting
from smtl.semantics.units import check_units
from smtl.syntax import nodes as n
from smtl.syntax.bounds import with_sound_numbers
from smtl.syntax.errors import Error, suggest
from smtl.syntax.functions import Function
from smtl.syntax.kinds import BOOLEAN, Type, TypeChecker, Typed
from smtl.syntax.traversal import parameters_of, with_children
from smtl.traces.clock_units import SECOND, unit_of
from smtl.traces.columns import Kind
from smtl.traces.traces import Traces


class Schema(TypeChecker):
    """The columns that all of one statement's trace sets have."""

    _opaque = (*TypeChecker._opaque, n.Quantifier)

    def __init__(self, *sets: Traces) -> None:
        super().__init__({})
        self.sets = sets
        self._variables: dict[str, Type] = {}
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
            self._formulas[id(root)] = root, with_sound_numbers(self.instance(root))
        return self._formulas[id(root)][1]

    def value(self, root: n.Expr) -> tuple[n.Expr, Type]:
        """`root`, checked as a value or a formula, and its type."""
        typed = self._typed(root)
        return with_sound_numbers(typed[0]), self._settled(typed)  # type: ignore[return-value]

    def _typed(self, root: n.Node) -> Typed:
        make_room_for(root)
        return super()._typed(root)

    def _check(self, node: n.Node, parts: list[Typed]) -> Typed:
        match node:
            case n.Name(name) if name in self:
                return node, self.type_of(name)
            case n.Name(name) if (column := self.spelling(name)) != name:
                return replace(node, name=column), replace(self.type_of(column), written=name)
            case n.Name():
                return node, None
            case n.Variable(name):
                if name not in self._variables:
                    raise Error(f"no forall or exists gives {node} its values", node.span)
                return node, self._variables[name]
            case n.Compare() | n.Member() if parameters_of(node):  # it waits for their values
                return with_children(node, [part for part, _ in parts]), BOOLEAN
            case n.Quantifier():
                return self._quantifier(node), BOOLEAN
            case n.Branch(n.Name(name) as word) if parts[0][1] is None:
                hint = f'for a label write "{name}"; {suggest(name, self.names, "columns")}'
                raise Error(f"there is no column {word}", word.span, hint)
        checked, type_ = super()._check(node, parts)
        if isinstance(checked, n.Compare):
            check_units(checked, self._unit_of)
        return checked, type_

    def _check_text(self, test: Function, text: Typed, pattern: n.Node) -> None:
        super()._check_text(test, text, pattern)
        value, type_ = text[0], self._settled(text)
        if not isinstance(pattern, n.Label) or parameters_of(value):
            return
        if not any(fitting(test.name, pattern, type_.labels)):
            why = _why_nothing_fits(test.name, pattern, type_)
            notice(f"{test.name}({value}, {pattern}) is never true; {why}")

    def _quantifier(self, node: n.Quantifier) -> n.Quantifier:
        if parameters_of(node.domain):
            return node
        domain, type_ = self.value(node.domain)
        inner = copy(self)
        inner._variables = self._variables | {node.variable.name: replace(type_, written=None)}
        return with_children(node, [node.variable, domain, inner.instance(node.body)])

    def _compared(self, op: str, left: Typed, right: Typed) -> tuple[n.Node, n.Node]:
        left, right = self._word(left, right), self._word(right, left)
        sides = super()._compared(op, left, right)
        for (label, _), (column, type_) in ((left, right), (right, left)):
            known = type_.labels if type_ and type_.kind and type(column) is not n.Label else None
            if isinstance(label, n.Label) and known is not None and label.text not in known:
                notice(f"{column} is never {label}; {suggest(label.text, sorted(known), 'labels')}")
        return sides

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


def _why_nothing_fits(test: str, pattern: n.Label, type_: Type) -> str:
    if test == "matches" and any(fitting("contains", pattern, type_.labels)):
        return "a glob must fit the whole label, while contains looks inside it"
    if test == "regex" and any(fitting(test, n.Label(f"(?i){pattern.text}"), type_.labels)):
        return "begin it with (?i) for any letter case"
    return type_.listing or "it has no labels"
