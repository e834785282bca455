"""Sorted lists. A plain one is by far the quickest while it is short, but shifts all its items."""

from bisect import bisect_left, insort
from typing import Any, TypeAlias

from sortedcontainers import SortedList

Ordered: TypeAlias = list[Any] | SortedList
LONGEST_PLAIN = 2**14


def with_item(items: Ordered, item: Any) -> Ordered:
    """`items` with one more, which may have moved them to another list."""
    if isinstance(items, list):
        insort(items, item)
        return items if len(items) <= LONGEST_PLAIN else SortedList(items)
    items.add(item)
    return items


def rank(items: Ordered, item: Any) -> int:
    """How many of the items are less than this one."""
    return bisect_left(items, item) if isinstance(items, list) else items.bisect_left(item)
