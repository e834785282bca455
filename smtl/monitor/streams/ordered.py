"""Sorted lists. A plain one is by far the quickest while it is short, but shifts all its items."""

from bisect import bisect_left, insort
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from sortedcontainers import SortedList

Ordered: TypeAlias = "list[Any] | SortedList"
LONGEST_PLAIN = 2**14


def with_item(items: Ordered, item: Any) -> Ordered:
    """`items` with one more, which may have moved them to another list."""
    if not isinstance(items, list):
        items.add(item)
        return items
    insort(items, item)
    if len(items) <= LONGEST_PLAIN:
        return items
    from sortedcontainers import SortedList  # most monitors never need it

    return SortedList(items)


def rank(items: Ordered, item: Any) -> int:
    """How many of the items are less than this one."""
    return bisect_left(items, item) if isinstance(items, list) else items.bisect_left(item)
