"""The size of a search, where it does not depend on the data."""

from collections.abc import Iterable
from math import prod

from smtl.syntax import features
from smtl.syntax import nodes as n
from smtl.syntax import statements as s
from smtl.syntax.bounds import range_size, range_values


def count_candidates(domains: Iterable[n.Node]) -> tuple[int, int]:
    """The product of the sizes of the expanded domains that are known, and how many are not."""
    sizes = [_size(domain) for domain in domains]
    return prod(size for size in sizes if size is not None), sizes.count(None)


def _size(domain: n.Node) -> int | None:
    match domain:
        case n.Enumeration([n.Range() as only]):
            return range_size(only)
    members = _members(domain)
    return None if members is None else len(members)


def _members(domain: n.Node) -> set[n.Expr] | None:
    match domain:
        case n.Enumeration(items):
            return {v for i in items for v in (range_values(i) if isinstance(i, n.Range) else [i])}
        case s.Apply("literals", (inner,)) if (found := _members(inner)) is not None:
            from smtl.semantics.domains import literals  # which imports numpy

            return set(literals(list(found)))
        case s.Except(source, removed):
            kept, unwanted = _members(source), _members(removed)
            if kept is not None and unwanted is not None:
                columns = {value.name for value in unwanted if isinstance(value, n.Name)}
                return {value for value in kept - unwanted if columns.isdisjoint(features(value))}
    return None
