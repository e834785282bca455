"""Shows each thing once: of rows that hold at nearly the same steps or traces, the simplest."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

ALIKE = 0.95  # of the places where either holds, and of those where either does not
NEARLY_AS_GOOD = 0.95  # of the best twin's worth, for a simpler one to stand for it
MOST_NAMED = 3


def without_twins(rows: pl.DataFrame, holds: NDArray[np.float32]) -> pl.DataFrame:
    """Of `rows`, best first, one for each set of twins, with the others' features in `twins`.

    `holds` has a line of 0 and 1 for each row. Twins have the same role and action.
    """
    both, sizes = holds @ holds.T, holds.sum(axis=1)
    either, total = sizes[:, None] + sizes - both, holds.shape[1]
    kinds = rows.select(pl.struct("role", "action").rank("dense")).to_series().to_numpy()
    alike = (both >= ALIKE * either) & (total - either >= ALIKE * (total - both))
    alike &= kinds[:, None] == kinds
    worth, size = rows["worth"].to_numpy(), rows["size"].to_numpy()
    features, columns = rows["feature"].to_list(), rows["columns"].to_list()
    left, kept, named = np.ones(len(rows), bool), [], []
    while left.any():
        twins = np.flatnonzero(alike[left.argmax()] & left)
        good = twins[worth[twins] >= NEARLY_AS_GOOD * worth[twins[0]]]
        kept.append(simplest := int(good[size[good].argmin()]))
        # Another threshold on the same column is not worth naming.
        others = {columns[i]: features[i] for i in twins[::-1] if columns[i] != columns[simplest]}
        named.append("; ".join(list(others.values())[::-1][:MOST_NAMED]) or None)
        left[twins] = False
    return rows[kept].with_columns(twins=pl.Series(named, dtype=pl.String))
