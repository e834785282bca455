"""Kernels for the permutation tests that `engine.permutation` does not suit."""

from typing import Any

import numpy as np

from smtl.engine.kernels.compiling import kernel


@kernel("void(f8[::1], u1[:, ::1], i4[:, ::1], i8[::1], i8[::1], f8[:, ::1], u1[:, ::1])")
def best_of_small_groups(
    best: Any, verdicts: Any, members: Any, sizes: Any, firsts: Any, evidence: Any, work: Any
) -> None:
    """Raises `best`, by permutation, to the highest evidence of any group and line.

    `verdicts` is by trace and line. Each row of `members` lists the traces dealt to one group after
    another, in rising order of `sizes`. `evidence[firsts[size] + count, line]` rises with `count`,
    so only the highest count among the groups of one size is looked up. `work` is two zeroed lines.
    """
    lines = verdicts.shape[1]
    counts, highest = work[0], work[1]
    for permutation in range(len(members)):
        place = 0
        for group in range(len(sizes)):
            counts[:] = 0
            for trace in members[permutation, place : place + sizes[group]]:
                row = verdicts[trace]
                for line in range(lines):
                    counts[line] += row[line]
            place += sizes[group]
            for line in range(lines):
                highest[line] = max(highest[line], counts[line])
            if group + 1 == len(sizes) or sizes[group + 1] != sizes[group]:
                for line in range(lines):
                    found = evidence[firsts[sizes[group]] + highest[line], line]
                    best[permutation] = max(best[permutation], found)
                highest[:] = 0


@kernel("void(b1[:, ::1], i8[:, ::1], i8[:, ::1], i8[::1], i8[::1], f8)")
def mark_promising(
    marks: Any, hits: Any, trials: Any, all_hits: Any, all_trials: Any, floor: float
) -> None:
    """Marks, by permutation and line, where two shares may differ by more than `floor`.

    It needs no logarithm: KL(p‖q) is at most (p − q)² / 2v, where v is the lesser of p(1 − p)
    and q(1 − q).
    """
    half, one, least = np.float32(0.5), np.float32(1), np.float32(1.99 * floor)
    for permutation in range(len(hits)):
        for line in range(len(all_hits)):
            count, size = np.float32(hits[permutation, line]), np.float32(trials[permutation, line])
            total = np.float32(all_trials[line])
            p = (count + half) / (size + one)
            q = (np.float32(all_hits[line]) - count + half) / (total - size + one)
            variance = min(p * (one - p), q * (one - q))
            lead = size * (total - size) * (p - q) * (p - q)
            marks[permutation, line] = (p > q) & (lead >= least * variance * total)
