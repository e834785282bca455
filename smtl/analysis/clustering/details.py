"""What a picture of a clustering needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from smtl.traces.columns import Indices
from smtl.traces.sets import Key

MOST_SHOWN = 300


@dataclass(frozen=True, eq=False)
class ClusterDetails:
    """The traces shown are a sample of each cluster, about `MOST_SHOWN` in all, in its order."""

    sizes: tuple[int, ...]  # of each cluster, in the whole set; their number is the k chosen
    score_name: str
    scores: dict[int, float]  # for each k that was scored, in order; finite, and may be empty
    silhouette: float | None  # None for one cluster
    metric: str
    ids: tuple[Key, ...]  # of the traces shown
    clusters: Indices  # of the traces shown, ascending
    distances: NDArray[np.float64]  # between the traces shown: square
    # The dendrogram of the traces shown, as a SciPy linkage matrix: a row per merge, and none
    # for one cluster. The last k - 1 rows join the clusters.
    merges: NDArray[np.float64]
