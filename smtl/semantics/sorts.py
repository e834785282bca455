"""What a formula's columns must hold, as far as their use shows.

A monitor has no table to ask, and a column with no values has no type of its own.
"""

from collections.abc import Iterable, Mapping
from functools import partial

from smtl.syntax import nodes as n
from smtl.syntax.functions import FUNCTIONS, Sort
from smtl.syntax.kinds import KIND_OF_SORT, Kind
from smtl.syntax.traversal import fold

# The columns whose value a node may have, and the kinds that it may have otherwise.
Origins = frozenset[str | Kind]

_NUMBER: Origins = frozenset([Kind.NUMBER])


class Sorts:
    """Columns that are compared with each other are a group: all labels, or none."""

    def __init__(self, roots: Iterable[n.Expr], are_formulas: bool) -> None:
        self.columns: dict[str, n.Name] = {}
        self._leaders: dict[str | Kind, str | Kind] = {}
        self._truths: set[str | Kind] = set()
        for root in roots:
            self._need(Kind.BOOLEAN if are_formulas else None, self._origins_of(root, {}))

    def group(self, name: str | Kind) -> str | Kind:
        """A kind, or where use leaves that open, one of the group's columns."""
        leaders = self._leaders
        while name in leaders:
            leaders[name] = leaders.get(leaders[name], leaders[name])
            name = leaders[name]
        return name

    def kind(self, name: str) -> Kind | None:
        group = Kind.BOOLEAN if name in self._truths else self.group(name)
        return group if isinstance(group, Kind) else None

    def _origins_of(self, root: n.Node, variables: Mapping[str, Origins]) -> Origins:
        return fold(root, partial(self._origins, variables), opaque=(n.Quantifier, n.Bounds))

    def _origins(
        self, variables: Mapping[str, Origins], node: n.Node, parts: list[Origins]
    ) -> Origins:
        match node:
            case n.Name(name):
                self.columns.setdefault(name, node)
                return frozenset([name])
            case n.Variable(name):
                return variables.get(name, frozenset())
            case n.Label():
                return frozenset([Kind.LABEL])
            case n.Quantifier(_, variable, domain, body):
                inner = {**variables, variable.name: self._origins_of(domain, variables)}
                self._need(Kind.BOOLEAN, self._origins_of(body, inner))
            case n.Branch():
                self._need(Kind.BOOLEAN, parts[1])
                return parts[0]
            case n.Case() | n.Enumeration():
                return self._need(None, *parts)
            case n.Compare("=" | "!=") | n.Member():
                self._need(None, *parts)
            case n.Call(name, arguments):
                for place in range(len(arguments)):
                    self._need(KIND_OF_SORT.get(FUNCTIONS[name].sort_at(place)), parts[place])
                return parts[0] if FUNCTIONS[name].result is Sort.ANY else _NUMBER
            case n.Compare() | n.Minus() | n.Arithmetic() | n.Range():
                self._need(Kind.NUMBER, *parts)
            case _:
                self._need(Kind.BOOLEAN, *parts)
        return _NUMBER

    def _need(self, kind: Kind | None, *parts: Origins) -> Origins:
        origins = frozenset[str | Kind]().union(*parts)
        if kind is Kind.BOOLEAN:
            self._truths |= origins
        wanted = [] if kind is None else [Kind.NUMBER if kind is Kind.BOOLEAN else kind]
        groups = {self.group(origin) for origin in (*origins, *wanted)}
        leader = min(groups, key=lambda x: (isinstance(x, str), str(x)), default=Kind.NUMBER)
        self._leaders.update((x, leader) for x in groups if x != leader and isinstance(x, str))
        return origins
