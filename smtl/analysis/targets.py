"""What a search ranges over: a formula with holes, and the values for each."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations
from math import prod
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from smtl.analysis.strength import directions
from smtl.engine.grid import NO_PARAMETERS, Grid, Listed, numbers_of
from smtl.engine.lowering import CONNECTIVES
from smtl.engine.windows import is_empty
from smtl.semantics.domains import columns_of
from smtl.syntax import nodes as n
from smtl.syntax.bounds import Progression, is_endless, rate_of
from smtl.syntax.errors import Error
from smtl.syntax.limits import MAX_CANDIDATES
from smtl.syntax.traversal import fill, fold, parameters_of, rewrite, walk, with_children
from smtl.traces.columns import Indices, Mask

MAX_PARAMETERS = 30
_SHARING = 8  # a full grid shares work among candidates, which makes up for this many times more


@dataclass(frozen=True, eq=False)
class Target:
    """A candidate is a position in the flattened grid."""

    query: n.Expr  # checked, with parameters; perhaps `φ given ψ`
    grid: Grid = NO_PARAMETERS
    repeats: bool = False
    names: Mapping[n.Node, n.Name] = field(default_factory=dict)  # of values, for its English

    @cached_property
    def numeric(self) -> list[str]:
        return [
            name
            for name, values in self.grid.domains.items()
            if isinstance(values, Progression)
            or all(isinstance(value, n.Number) or is_endless(value) for value in values)
        ]

    @property
    def pairs(self) -> int:
        """The choices of the parameters that are not numbers, such as a condition and an action."""
        return self.grid.size // prod(len(self.grid.domains[name]) for name in self.numeric)

    @property
    def columns(self) -> list[str]:
        """Those that some candidate reads."""
        domains = (own for name, own in self.grid.domains.items() if name not in self.numeric)
        return columns_of(self.query, *(value for own in domains for value in own))

    @cached_property
    def formula_parameters(self) -> list[str]:
        parents = (
            node for node in walk(n.Not(self.query)) if isinstance(node, (*CONNECTIVES, n.Given))
        )
        operands = (child for parent in parents for child in parent.children())
        return list(dict.fromkeys(o.name for o in operands if isinstance(o, n.Parameter)))

    @cached_property
    def instance(self) -> Callable[[int], n.Expr]:
        return lru_cache(1000)(lambda candidate: self.filled(self.grid.binding(candidate)))

    def filled(self, values: Mapping[str, n.Expr], part: n.Expr | None = None) -> n.Expr:
        """The query, or a part of it, with these values for its parameters."""
        return rewrite(fill(part or self.query, values), _without_double_negation)

    def named(self, formula: n.Expr) -> n.Expr:
        """An instance with the names of values in place of their bodies."""

        def name(node: n.Node, children: list[n.Node]) -> n.Node:
            return self.names.get(node) or with_children(node, children)

        return cast(n.Expr, fold(formula, name)) if self.names else formula

    def places(self, candidates: Indices) -> dict[str, Indices]:
        """For each parameter, where each candidate's value lies in its domain."""
        places = np.unravel_index(candidates, self.grid.shape) if self.grid.domains else ()
        return dict(zip(self.grid.domains, places, strict=True))

    def covering(self, candidates: Indices) -> tuple[Grid, Indices]:
        """A small grid that has these candidates, and their positions in it."""
        used = {
            name: np.unique(places, return_inverse=True)
            for name, places in self.places(candidates).items()
        }
        shape = [len(values) for values, _ in used.values()]
        if not shape or self.grid.size <= 2 * min(prod(shape), _SHARING * len(candidates)):
            return self.grid, candidates
        if prod(shape) <= _SHARING * len(candidates):
            grid = Grid({name: self._values(name, own) for name, (own, _) in used.items()})
            return grid, np.ravel_multi_index([places for _, places in used.values()], shape)
        distinct, places = np.unique(candidates, return_inverse=True)
        return Listed({k: self._values(k, at) for k, at in self.places(distinct).items()}), places

    def distinct(self, part: n.Expr, candidates: Indices) -> tuple[list[n.Expr], Indices]:
        """The instances of a part of the query among these candidates, and which each has."""
        places, names = self.places(candidates), parameters_of(part)
        if not names:
            return [part], np.zeros(len(candidates), np.int64)
        shape = [len(self.grid.domains[name]) for name in names]
        codes = np.ravel_multi_index([places[name] for name in names], shape)
        used, which = np.unique(codes, return_inverse=True)
        values = map(self._values, names, np.unravel_index(used, shape))
        return Listed(dict(zip(names, values, strict=True))).instances(part), which

    def reads(self, part: n.Expr, columns: Collection[str], candidates: Indices) -> Mask:
        """Under which candidates a part of the query reads one of these columns."""
        if not columns:
            return np.zeros(len(candidates), bool)
        folded = {name.casefold() for name in columns}  # a bare name may be in any letter case

        def does(formula: n.Expr) -> bool:
            return any(name.casefold() in folded for name in columns_of(formula))

        found = np.full(len(candidates), does(part))
        for name in set(parameters_of(part)).difference(self.numeric):
            found |= self.of_each(n.Parameter(name), does, candidates, bool)
        return found

    def _values(self, name: str, places: Indices) -> list[n.Expr]:
        return [self.grid.domains[name][i] for i in places.tolist()]

    def allowed(self, slab: Grid) -> Mask:
        """The candidates of a part of the grid with no empty window, and no formula twice."""
        allowed = np.ones(slab.shape, bool)
        for node in walk(self.query):
            if isinstance(node, n.Bounds):
                allowed &= ~is_empty(node, slab)
        numbers: dict[n.Expr, int] = {}
        identities = [
            slab.tabulate(n.Parameter(name), lambda v: numbers.setdefault(v, len(numbers)), int)
            for name in ([] if self.repeats else self.formula_parameters)
        ]
        for first, second in combinations(identities, 2):
            allowed &= first != second
        return allowed.ravel()

    def of_each(
        self, expr: n.Expr, function: Callable[[n.Expr], Any], candidates: Indices, dtype: Any
    ) -> NDArray[Any]:
        """`function` of a part of the query under each candidate, called once for each value."""
        instances, which = self.distinct(expr, candidates)
        return np.array([function(instance) for instance in instances], dtype)[which]

    def choices(self, candidates: Indices) -> Indices:
        """The same for candidates that differ only in their numbers, unless all are numbers."""
        if len(self.numeric) == len(self.grid.domains):
            return candidates
        places = [p * (name not in self.numeric) for name, p in self.places(candidates).items()]
        return np.asarray(np.ravel_multi_index(places, self.grid.shape))

    def sizes(self, candidates: Indices) -> Indices:
        """The nodes of each candidate."""
        sizes = np.full(len(candidates), self.query.size)
        for name, places in self.places(candidates).items():
            if name not in self.numeric:
                sizes += self._growth[name][places]
        return sizes

    def rates(self, candidates: Indices) -> NDArray[np.float64]:
        """The product of each candidate's rates. One that weakens the claim divides it."""
        rates = np.ones(len(candidates))
        for rate in self._rates:
            rates *= self.of_each(rate, rate_of, candidates, float) ** self._directions.get(rate, 0)
        return rates

    def strengths(self, candidates: Indices) -> NDArray[np.float64]:
        """Higher where the numbers claim more: a tighter threshold or deadline, a longer run."""
        places = self.places(candidates)
        return sum(
            (self._ranks[name][places[name]] for name in self.numeric), np.zeros(len(candidates))
        )

    @cached_property
    def _growth(self) -> dict[str, Indices]:
        """For each parameter, the nodes that each of its values adds."""

        def uses(node: n.Node, parts: list[Counter[str]]) -> Counter[str]:
            return sum(parts, Counter([node.name] if isinstance(node, n.Parameter) else []))

        counts, domains = fold(self.query, uses), self.grid.domains
        return {
            name: counts[name] * np.array([v.size - 1 for v in domains[name]], int)
            for name in domains
            if name not in self.numeric
        }

    @cached_property
    def _rates(self) -> list[n.Expr]:
        return [node.rate for node in walk(self.query) if isinstance(node, n.Bounds) and node.rate]

    @cached_property
    def _directions(self) -> dict[n.Node, int]:
        return directions(self.query)

    @cached_property
    def _ranks(self) -> dict[str, NDArray[np.float64]]:
        """Each number's place in its domain, from 0 to 1, or to -1 where more is weaker."""
        ranks = {}
        for name in self.numeric:
            order = np.argsort(np.argsort(self._numbers(name)))
            ranks[name] = order / len(order) * self._directions.get(n.Parameter(name), 0)
        return ranks

    def _numbers(self, name: str) -> NDArray[np.float64]:
        if (values := numbers_of(domain := self.grid.domains[name])) is not None:
            return values
        return np.array([float(v.value) if isinstance(v, n.Number) else np.inf for v in domain])

    def parameter(self, name: str, candidates: Indices) -> pl.Series:
        """A parameter's column: numbers as numbers, labels as they are, and formulas as text."""
        values: Any
        domain, places = self.grid.domains[name], self.places(candidates)[name]
        if isinstance(domain, Progression) and (values := numbers_of(domain)) is not None:
            is_whole = domain.first.denominator == domain.step.denominator == 1
            values = values.astype(np.int64) if is_whole else values
        elif name in self.numeric:
            values = self._numbers(name)
            if all(
                isinstance(v, n.Number)
                and v.value.as_tuple().exponent == 0
                and abs(v.value) < 2**63
                for v in domain
            ):
                values = [int(v.value) for v in domain if isinstance(v, n.Number)]
        else:
            used, places = np.unique(places, return_inverse=True)
            chosen = (domain[i] for i in used.tolist())
            values = pl.Series(
                [v.text if isinstance(v, n.Label) else str(v) for v in chosen], dtype=pl.String
            )
        return pl.Series(name, values).gather(places)


def _without_double_negation(node: n.Node) -> n.Node:
    match node:
        case n.Not(n.Not(operand)):
            return operand
    return node


def check_size(targets: Collection[Target]) -> None:
    """Refuses a search that would not end."""
    if (count := sum(target.grid.size for target in targets)) > MAX_CANDIDATES:
        raise Error(
            f"this search has {count:,} candidates, and the limit is {MAX_CANDIDATES:,}",
            hint="narrow a domain, or search one part of the formula at a time",
        )
