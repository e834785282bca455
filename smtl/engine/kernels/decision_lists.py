"""Counts and code lengths of decision lists, on bit rows with a bit for each step of a sample.

The code length of some steps' classes is `by_size[steps] - sum(by_count[steps of each class])`.
"""

from typing import Any

from smtl.engine.kernels.compiling import kernel
from smtl.engine.kernels.vectors import count_set


@kernel("void(i8[:, ::1], i8[:, ::1], i8[::1], i8[:, ::1])")
def count_tests(out: Any, cells: Any, within: Any, tests: Any) -> None:
    """Adds to `out[c, t]` the steps of cell c, among those `within`, at which test t holds.

    `tests` is by word and then test, so the inner loop is over tests, and empty words cost nothing.
    """
    for w in range(len(within)):
        for c in range(len(cells)):
            steps = cells[c, w] & within[w]
            if steps:
                for t in range(tests.shape[1]):
                    out[c, t] += count_set(tests[w, t] & steps)


@kernel("void(f8[:, ::1], i8[:, :, ::1], i8[:, ::1], f8[::1], f8[::1], i8[:, ::1])")
def insertion_lengths(
    out: Any, taken: Any, totals: Any, by_count: Any, by_size: Any, work: Any
) -> None:
    """`out[r, t]` is what the code length gains if candidate t goes in before rule r.

    `totals[r, k]` is the steps of class k that rule r has, and `taken[r, k, t]` those of them at
    which the candidate holds. `out` and `work`, which has a row for each class and two more, are 0.
    """
    rules, classes, tests = taken.shape
    for r in range(rules - 1, -1, -1):
        size = 0
        for t in range(tests):
            work[classes + 1, t] = 0
        for k in range(classes):
            total = totals[r, k]
            size += total
            for t in range(tests if total else 0):
                count, had = taken[r, k, t], work[k, t]
                work[k, t] = had + count
                work[classes + 1, t] += count
                out[r, t] += by_count[total] - by_count[total - count]
                out[r, t] += by_count[had] - by_count[had + count]
        for t in range(tests):
            count, had = work[classes + 1, t], work[classes, t]
            work[classes, t] = had + count
            out[r, t] += by_size[size - count] - by_size[size] + by_size[had + count] - by_size[had]
            if r:
                out[r - 1, t] = out[r, t]


@kernel("f8(i8[:, ::1], i8[:, ::1], f8[::1], f8[::1])")
def list_length(rules: Any, classes: Any, by_count: Any, by_size: Any) -> float:
    """The classes' code length under a list. Leaves in `rules` the steps where each comes first."""
    length = 0.0
    for r in range(len(rules)):
        for later in range(r + 1, len(rules)):
            for w in range(rules.shape[1]):
                rules[later, w] &= ~rules[r, w]
        size = 0
        for k in range(len(classes)):
            count = 0
            for w in range(rules.shape[1]):
                count += count_set(rules[r, w] & classes[k, w])
            size += count
            length -= by_count[count]
        length += by_size[size]
    return length
