"""Finds a recording's columns, such as `observation_2`, in an environment's values."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np

Facts = Mapping[Any, Any]


def columns_of(facts: Facts, names: Collection[str]) -> dict[str, Any]:
    """Those of these columns that are there. An image is not taken apart to find them."""
    found = {}
    for path, leaf in leaves(facts):
        for name in (name for name in names if name.startswith(path)):
            values = np.ravel(leaf) if isinstance(leaf, np.ndarray | list) else [leaf]
            if name == path and len(values) == 1:
                found[name] = values[0]
            elif (
                len(values) > 1
                and (place := re.fullmatch("_(0|[1-9][0-9]*)", name[len(path) :]))
                and int(place[1]) < len(values)
            ):
                found[name] = values[int(place[1])]
    return found


def column_names(facts: Facts) -> list[str]:
    """The names of all the columns."""
    sizes = {path: _size(leaf) for path, leaf in leaves(facts)}
    return [f"{path}_{i}" if n > 1 else path for path, n in sizes.items() for i in range(n)]


def described(facts: Facts) -> list[str]:
    """The columns for a message, with each vector as one entry."""
    sizes = {path: _size(leaf) for path, leaf in leaves(facts)}
    return [f"{path}_0 to {path}_{n - 1}" if n > 1 else path for path, n in sizes.items()]


def leaves(facts: Facts, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each array or single value within dictionaries and tuples, under its column's name."""
    for key, value in facts.items():
        if isinstance(value, Mapping):
            yield from leaves(value, f"{prefix}{key}.")
        elif isinstance(value, tuple):
            yield from leaves(dict(enumerate(value)), f"{prefix}{key}_")
        else:
            yield f"{prefix}{key}", value


def _size(leaf: Any) -> int:
    return len(leaf) if isinstance(leaf, list) else leaf.size if isinstance(leaf, np.ndarray) else 1
