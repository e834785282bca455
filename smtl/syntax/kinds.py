"""Type errors that need no trace set: from the tree alone, or with a few columns' kinds."""

from collections.abc import Iterable, Mapping
from enum import Enum

from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.syntax.functions import FUNCTIONS, Function, Sort
from smtl.syntax.traversal import fold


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


def check_kinds(formula: n.Expr, columns: Mapping[str, Kind], is_value: bool = False) -> None:
    """Refuses an expanded formula, or value, that is wrong whatever the other columns hold."""

    def kind_of(node: n.Node, kinds: list[Kind | None]) -> Kind | None:
        parts = list(zip(node.children(), kinds, strict=True))
        match node:
            case n.Name(name):
                return columns.get(name)
            case n.Parameter() | n.Variable() | n.Bounds() | n.Enumeration():
                return None
            case n.Label():
                return Kind.LABEL
            case n.Case(branches):
                given = next(filter(None, kinds), None)
                values = zip((branch.label for branch in branches), kinds, strict=True)
                _need(_comparable(given), values)
                return Kind.NUMBER if Kind.NUMBER in kinds else given
            case n.Call(name):
                return _result(FUNCTIONS[name], parts[: len(node.arguments)])
            case n.Number() | n.Minus() | n.Arithmetic() | n.Range():
                _need(Kind.NUMBER, parts)
                return Kind.NUMBER
            case n.Compare("=" | "!="):
                _need(_comparable(kinds[0]), parts)
            case n.Compare():
                _need(Kind.NUMBER, parts)
            case n.Member(_, choices):
                items = [(item, fold(item, kind_of)) for item in choices.items]
                _need(_comparable(kinds[0]), items)
            case n.Branch():
                _need(Kind.BOOLEAN, parts[1:])
                return kinds[0]
            case n.Quantifier():
                _need(Kind.BOOLEAN, parts[2:])
            case _:
                _need(Kind.BOOLEAN, parts)
        return Kind.BOOLEAN

    kind = fold(formula, kind_of)
    _need(None if is_value else Kind.BOOLEAN, [(formula, kind)])


def _result(function: Function, arguments: list[tuple[n.Node, Kind | None]]) -> Kind | None:
    for place, (argument, kind) in enumerate(arguments):
        sort = function.sort_at(place)
        if sort is Sort.TEXT and not isinstance(argument, n.Label | n.Parameter):
            what = "a glob" if function.name == "matches" else "text"
            hint = f"{function.usage}: {function.help}"
            raise Error(f"{function.name} takes {what} in quotes", argument.span, hint)
        _need(KIND_OF_SORT.get(sort), [(argument, kind)])
    return arguments[0][1] if function.result is Sort.ANY else KIND_OF_SORT[function.result]


def _comparable(kind: Kind | None) -> Kind | None:
    return Kind.NUMBER if kind is Kind.BOOLEAN else kind


def _need(wanted: Kind | None, parts: Iterable[tuple[n.Node, Kind | None]]) -> None:
    for node, kind in parts:
        if wanted and kind and kind is not wanted and (kind, wanted) != (Kind.BOOLEAN, Kind.NUMBER):
            hint = None
            if wanted is Kind.BOOLEAN:
                hint = f"compare it, as in {node} " + ("> 0" if kind is Kind.NUMBER else '= "…"')
                if isinstance(node, n.Label | n.Number):
                    hint = f"compare a column with it, as in x = {node}"
            raise Error(
                f"{node} is {kind.phrase}, where {wanted.phrase} is needed", node.span, hint
            )
