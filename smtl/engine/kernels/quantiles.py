"""The margins of operators with a rate: the level at which the rate is just met.

The arrays are as in `sweeping`.
"""

from typing import Any

from smtl.engine.kernels.compiling import kernel, routine
from smtl.engine.kernels.sweeping import INTEGERS
from smtl.engine.kernels.vectors import bit_length, greater, lesser, product_at_least


@routine
def _add(tree: Any, rank: int, weight: int) -> None:
    node = rank + 1
    while node < len(tree):
        tree[node] += weight
        node += node & -node


@kernel(f"void(i8[::1], {', '.join([INTEGERS] * 5)}, i8, i8, i8[::1])")
def select(
    out: Any,
    ranks: Any,
    weights: Any,
    totals: Any,
    firsts: Any,
    ends: Any,
    k: int,
    m: int,
    tree: Any,
) -> None:
    """The least rank up to which each window's weight makes the rate of its total, or the number
    of ranks if there is none. `tree` is a Fenwick tree: zeros, one more than there are ranks."""
    first = end = 0
    for t in range(len(out)):
        while first < lesser(firsts[t], end):
            _add(tree, ranks[first], -weights[first])
            first += 1
        first, end = firsts[t], greater(end, firsts[t])
        while end < ends[t]:
            _add(tree, ranks[end], weights[end])
            end += 1
        rank, weight, stride = 0, 0, 1 << bit_length(len(tree))
        while stride:
            node = rank + stride
            if node < len(tree) and not product_at_least(weight + tree[node], m, totals[t], k):
                rank, weight = node, weight + tree[node]
            stride >>= 1
        out[t] = rank if totals[t] else len(tree) - 1


@kernel(f"void(b1[::1], {', '.join([INTEGERS] * 8)}, i8, i8, i8[:, ::1])")
def try_levels(
    out: Any,
    events: Any,
    asked: Any,
    levels: Any,
    weights: Any,
    spent: Any,
    firsts: Any,
    ends: Any,
    offsets: Any,
    k: int,
    m: int,
    tree: Any,
) -> None:
    """Whether a rated until holds at each step t once `events[: levels[t] + 1]` have happened.

    Event 2u makes the left side true at u, and 2u + 1 the right. Events and `asked`, which lists
    the steps by their levels, go trace by trace. A node of the segment tree has the weight held in
    its steps, its best goal (or -1), and the weight held up to that.
    """
    for trace in range(len(offsets) - 1):
        start, end = offsets[trace], offsets[trace + 1]
        leaves, waiting = 1 << bit_length(end - start), start
        for node in range(2 * leaves):
            tree[node, 0], tree[node, 1], tree[node, 2] = 0, -1, 0
        for level in range(2 * start, 2 * end):
            u = events[level] >> 1
            node = leaves + u - start
            if events[level] & 1:
                tree[node, 1] = u
            else:
                tree[node, 0] = weights[u]
            while node > 1:
                node >>= 1
                _merge(tree, node, spent, k, m)
            while waiting < end and levels[asked[waiting]] == level:
                t, waiting = asked[waiting], waiting + 1
                met, held, u = False, 0, t
                while u < ends[t] and not met:
                    node = leaves + u - start
                    room = (firsts[t] if u < firsts[t] else ends[t]) - u
                    shift = lesser(bit_length(node & -node), bit_length(room)) - 1
                    node >>= shift
                    goal = tree[node, 1]
                    if u >= firsts[t] and goal >= 0:
                        met = product_at_least(held + tree[node, 2], m, spent[goal] - spent[t], k)
                    held, u = held + tree[node, 0], u + (1 << shift)
                out[t] = met


@routine
def _merge(tree: Any, node: int, spent: Any, k: int, m: int) -> None:
    left, right = 2 * node, 2 * node + 1
    goal, held = tree[right, 1], tree[left, 0] + tree[right, 2]
    earlier, held_earlier = tree[left, 1], tree[left, 2]
    if goal < 0 or (
        earlier >= 0
        and not product_at_least(held - held_earlier, m, spent[goal] - spent[earlier], k)
    ):
        goal, held = earlier, held_earlier
    tree[node, 0], tree[node, 1], tree[node, 2] = tree[left, 0] + tree[right, 0], goal, held
