"""Trees of merges, held as SciPy's linkage matrices."""

import numpy as np

from smtl.analysis.clustering.rows import Matrix
from smtl.traces.columns import Indices


def merges_of(condensed: Matrix, linkage: str) -> Matrix:
    """The tree of merges for condensed distances. A lone trace has an empty one."""
    if not len(condensed):
        return np.empty((0, 4))
    from scipy.cluster import hierarchy

    return hierarchy.linkage(condensed, linkage)


def cut(merges: Matrix, k: int) -> Indices:
    """Each leaf's cluster, once the last k - 1 merges are undone."""
    if not len(merges):
        return np.zeros(1, np.int64)
    from scipy.cluster import hierarchy

    order = np.arange(len(merges), dtype=float)  # heights may tie
    return hierarchy.fcluster(merges, k, "maxclust_monocrit", monocrit=order).astype(np.int64) - 1


def restricted(merges: Matrix, kept: Indices) -> Matrix:
    """The same tree with these leaves alone, numbered in the order given."""
    leaves, rows = len(merges) + 1, list[tuple[int, int, float, int]]()
    standing = {int(leaf): (place, 1) for place, leaf in enumerate(kept)}
    for node, (left, right, height, _) in enumerate(merges.tolist(), leaves):
        match [standing.pop(int(side)) for side in (left, right) if int(side) in standing]:
            case [only]:
                standing[node] = only
            case [(a, size), (b, other)]:
                standing[node] = len(kept) + len(rows), size + other
                rows.append((min(a, b), max(a, b), height, size + other))
    return np.array(rows, float).reshape(-1, 4)


def within_then_between(distances: Matrix, labels: Indices) -> Matrix:
    """Average linkage that completes every cluster before it joins two. Heights never fall."""
    penalty = 2 * distances.max() + 1
    apart = distances + penalty * (labels[:, None] != labels)
    merges = merges_of(apart[np.triu_indices(len(labels), 1)], "average")
    heights = merges[:, 2] - penalty * (merges[:, 2] > 0.75 * penalty)
    merges[:, 2] = np.maximum.accumulate(np.maximum(heights, 0))
    return merges
