"""The candidates of a search: every way to give each parameter a value."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import lcm, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.syntax.bounds import Progression
from smtl.syntax.nodes import Expr, Node, Number, Parameter, Quantifier
from smtl.syntax.traversal import fill, fold, parameters_of, settled, walk, with_children

_EXACT = 2**53  # floats hold every whole number below this


@dataclass(frozen=True, eq=False)
class Grid:
    """An array over a grid has an axis for each parameter, of size 1 where it does not matter."""

    domains: Mapping[str, Sequence[Expr]] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(values) for values in self.domains.values())

    @property
    def size(self) -> int:
        return prod(self.shape)

    def binding(self, candidate: int) -> dict[str, Expr]:
        places = map(int, np.unravel_index(candidate, self.shape))
        return {
            name: values[i] for (name, values), i in zip(self.domains.items(), places, strict=True)
        }

    def shape_of(self, expr: Expr) -> tuple[int, ...]:
        used = parameters_of(expr) if self.domains else ()
        return tuple(len(values) if name in used else 1 for name, values in self.domains.items())

    def instances(self, expr: Expr) -> list[Expr]:
        """`expr` under each binding of its own parameters, in the order of `shape_of`."""
        if isinstance(expr, Parameter):
            return list(self.domains[expr.name])
        used = parameters_of(expr) if self.domains else ()
        if not (names := [name for name in self.domains if name in used]):
            return [expr]
        if any(isinstance(node, Quantifier) for node in walk(expr)):  # whose names may clash
            choices = product(*(self.domains[name] for name in names))
            return [fill(expr, dict(zip(names, values, strict=True))) for values in choices]

        def combine(node: Node, parts: list[NDArray[Any]]) -> NDArray[Any]:
            """A subtree is built once for each binding of its own parameters."""
            if isinstance(node, Parameter) and node.name in names:
                shape = [-1 if name == node.name else 1 for name in names]
                return np.fromiter(self.domains[node.name], object).reshape(shape)
            if not parts:
                return np.full((), node, object)
            parts = list(np.broadcast_arrays(*parts))
            children = zip(*(part.flat for part in parts), strict=True)
            built = (settled(with_children(node, own)) for own in children)
            return np.fromiter(built, object).reshape(parts[0].shape)

        return list(fold(expr, combine).flat)

    def tabulate(
        self, expr: Expr, function: Callable[[Expr], Any], dtype: Any = object
    ) -> NDArray[Any]:
        instances = self.instances(expr)
        results = {instance: function(instance) for instance in dict.fromkeys(instances)}
        return np.array([results[i] for i in instances], dtype).reshape(self.shape_of(expr))

    def slabs(self, most: int) -> Iterator[tuple[int, "Grid"]]:
        """Runs of at most `most` candidates, each with the position of its first."""
        if self.size <= max(most, 1):
            yield 0, self
            return
        name, values = next(item for item in self.domains.items() if len(item[1]) > 1)
        each = self.size // len(values)
        stride = max(1, most // each)
        for start in range(0, len(values), stride):
            part = Grid({**self.domains, name: values[start : start + stride]})
            for first, slab in part.slabs(most):
                yield start * each + first, slab


NO_PARAMETERS = Grid()


class Listed(Grid):
    """Chosen candidates, along one axis: the ith gives every parameter its ith value."""

    @property
    def shape(self) -> tuple[int, ...]:
        return super().shape[:1]

    def binding(self, candidate: int) -> dict[str, Expr]:
        return {name: values[candidate] for name, values in self.domains.items()}

    def shape_of(self, expr: Expr) -> tuple[int, ...]:
        return self.shape if parameters_of(expr) else (1,) * len(self.shape)

    def instances(self, expr: Expr) -> list[Expr]:
        if isinstance(expr, Parameter) or not (names := parameters_of(expr)):
            return super().instances(expr)
        choices = list(zip(*(self.domains[name] for name in names), strict=True))
        filled = {c: fill(expr, dict(zip(names, c, strict=True))) for c in set(choices)}
        return [filled[choice] for choice in choices]


def numbers_of(domain: Sequence[Expr]) -> NDArray[np.float64] | None:
    """A domain of numbers as floats, unless some are too large for floats to tell them apart."""
    if isinstance(domain, Progression):
        scale = lcm(domain.first.denominator, domain.step.denominator)
        first, step = int(domain.first * scale), int(domain.step * scale)
        places = domain.places
        if max(scale, abs(first) + step * max(1, places[0], places[-1])) < _EXACT:
            # One division of exact whole numbers rounds as reading each decimal would.
            return (first + step * np.arange(places.start, places.stop, places.step)) / scale
    values = [value.value for value in domain if isinstance(value, Number)]
    is_plain = len(values) == len(domain) and all(abs(value) < _EXACT for value in values)
    return np.array(values, np.float64) if is_plain else None
