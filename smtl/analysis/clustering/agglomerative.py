"""The paper's method: scaled embeddings, a tree of merges, and k by Caliński-Harabasz.

The vectors are never held whole. They pass in slabs of dimensions, whose inner products add up.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.clustering import trees
from smtl.analysis.clustering.contexts import one_way, right_after
from smtl.analysis.clustering.embeddings import DecayedPairs, Embedding, dimensions_of, slabs
from smtl.analysis.clustering.geometry import Geometry
from smtl.analysis.clustering.habits import Habit
from smtl.analysis.clustering.partition import Measurements, Partition, conclude
from smtl.analysis.clustering.rows import Matrix, check_columns, sample_of
from smtl.feedback import progress
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Indices
from smtl.traces.sets import Clustering
from smtl.traces.traces import Traces

KS = tuple(range(2, 11))
MOST_CLUSTERED = 10_000
MOST_DIMENSIONS = 5_000_000
MOST_DESCRIBED_IN_PAIRS = 100
MOST_IN_DOUBLE = 2_000  # more traces take single precision, at half the time and memory
SLAB_CELLS = 1 << 24
KEPT_BYTES = 1 << 28  # larger embeddings are computed a second time for their centroids
BLOCK_CELLS = 1 << 22
_BAND = 1024

Scaled = NDArray[np.floating[Any]]


@dataclass(frozen=True, eq=False)
class Scaling:
    """Takes one slab's dimensions to [0, 1], and a constant one to 0, which drops it."""

    low: Matrix
    factor: Matrix

    @staticmethod
    def of(slab: Matrix) -> "Scaling":
        low, high = slab.min(axis=0), slab.max(axis=0)
        varies = high - low > 1e-11 * high  # equal sums may round differently
        return Scaling(low, 1 / np.where(varies, high - low, np.inf))

    def apply(self, slab: Matrix) -> Matrix:
        """In place."""
        slab -= self.low
        with np.errstate(over="ignore"):
            slab *= self.factor
        return np.clip(slab, 0, 1, out=slab)


@dataclass(frozen=True, eq=False)
class Space:
    """Embeddings, with the scaling that was fitted to each of their slabs."""

    embeddings: Sequence[Embedding]
    width: int
    scalings: list[Scaling]

    def slabs(self, traces: Traces) -> Iterator[Matrix]:
        raw = slabs(self.embeddings, traces, self.width)
        return (scaling.apply(slab) for scaling, slab in zip(self.scalings, raw, strict=True))


@dataclass(frozen=True, eq=False)
class NearestCentroid:
    """Assigns any trace to the cluster whose centroid is nearest to its vector."""

    fitted: Traces
    space: Space
    centroids: list[Matrix]  # for each slab, a row per cluster
    metric: str

    def __call__(self, traces: Traces) -> Indices:
        check_columns(traces, self.fitted, [f for e in self.space.embeddings for f in e.formulas])
        size = max(1, BLOCK_CELLS // max(part.shape[1] for part in self.centroids))
        if len(traces) <= size:
            return self._nearest(traces)
        found = np.empty(len(traces), np.int64)
        with progress("assigning clusters", len(traces)) as advance:
            for block in np.array_split(np.arange(len(traces)), -(-len(traces) // size)):
                found[block] = self._nearest(traces.take(block))
                advance(len(block))
        return found

    def _nearest(self, traces: Traces) -> Indices:
        squares = sum(np.vecdot(part, part) for part in self.centroids)
        products = np.zeros((len(traces), len(self.centroids[0])))
        for slab, part in zip(self.space.slabs(traces), self.centroids, strict=True):
            # A matrix product would round a row by its place in the matrix.
            products += np.vecdot(slab[:, None], part)
        if self.metric == "euclidean":
            return np.argmin(squares - 2 * products, axis=1)
        nearest = np.argmax(products / np.sqrt(np.where(squares, squares, np.inf)), axis=1)
        return np.where(products.any(axis=1), nearest, np.argmin(squares))


def agglomerate(
    traces: Traces,
    embeddings: Sequence[Embedding],
    ks: Sequence[int] = KS,
    metric: str = "cosine",
    linkage: str = "complete",
    seed: int = 0,
) -> Partition:
    """Traces at distance 0 are never parted, so there may be fewer clusters than any of `ks`."""
    if (dimensions := dimensions_of(embeddings)) > MOST_DIMENSIONS:
        raise Error(
            f"the embedding has {dimensions:,} dimensions, and the limit is {MOST_DIMENSIONS:,}",
            hint="sgt and pairs have (2 × features)² each: give them fewer features",
        )
    sample, positions = sample_of(traces, MOST_CLUSTERED, seed)
    space, products, kept = _fit(embeddings, sample)
    geometry = Geometry(products, metric)
    with progress("clustering"):
        merges = trees.merges_of(geometry.condensed(), linkage)
    k, scores = _choose_k(geometry, merges, ks)
    labels = trees.cut(merges, k)
    centroids = _centroids(kept or space.slabs(sample), labels, geometry)
    rule = NearestCentroid(traces, space, centroids, metric)
    members = rule(traces) if sample is not traces and k > 1 else np.zeros(len(traces), np.int64)
    members[positions] = labels
    habits = list(dict.fromkeys(h for embedding in embeddings for h in _habits_of(embedding)))
    measured = Measurements(positions, geometry, "Caliński-Harabasz", scores, habits, merges)
    return conclude(Clustering(traces, rule, members), measured, seed)


def _habits_of(embedding: Embedding) -> list[Habit]:
    """What the embedding sees, in terms that a person can read."""
    formulas, contexts = one_way(embedding.formulas), list[n.Expr]([n.TRUE])
    if isinstance(embedding, DecayedPairs) and len(formulas) <= MOST_DESCRIBED_IN_PAIRS:
        contexts += map(right_after, formulas)
    return [Habit(context, formula) for context in contexts for formula in formulas]


def _fit(embeddings: Sequence[Embedding], sample: Traces) -> tuple[Space, Scaled, list[Scaled]]:
    """The scaling, the inner products of the scaled vectors, and their slabs if those are small."""
    count, dimensions = len(sample), dimensions_of(embeddings)
    precision = np.dtype(np.float64 if count <= MOST_IN_DOUBLE else np.float32)
    space = Space(embeddings, SLAB_CELLS // count, [])
    products, kept = np.zeros((count, count), precision), []
    with progress("embedding", dimensions) as advance:
        for slab in slabs(embeddings, sample, space.width):
            space.scalings.append(Scaling.of(slab))
            scaled = space.scalings[-1].apply(slab).astype(precision, copy=False)
            scaled[scaled < 1e-18] = 0  # their products would be subnormal, and slow
            _add_products(products, scaled.compress(space.scalings[-1].factor > 0, axis=1))
            if count * dimensions * precision.itemsize <= KEPT_BYTES:
                kept.append(scaled)
            advance(slab.shape[1])
    for first in range(0, count, _BAND):
        last = first + _BAND
        products[last:, first:last] = products[first:last, last:].T
    return space, products, kept


def _add_products(products: Scaled, vectors: Scaled) -> None:
    """From the diagonal on, in bands: half the work, and no second matrix of that size."""
    for first in range(0, len(vectors), _BAND):
        last = first + _BAND
        band = vectors[first:last]
        products[first:last, first:last] += band @ band.T
        products[first:last, last:] += band @ vectors[last:].T


def _choose_k(
    geometry: Geometry, merges: Matrix, ks: Sequence[int]
) -> tuple[int, dict[int, float]]:
    distinct = 1 + int((merges[:, 2] > 0).sum())
    scorable = {k: trees.cut(merges, k) for k in ks if 1 < k <= min(distinct, len(geometry) - 1)}
    if not scorable:
        return min(min(ks), distinct), {}
    scores = geometry.calinski_harabasz(scorable)
    return max(scores, key=scores.__getitem__), scores


def _centroids(scaled: Iterable[Scaled], labels: Indices, geometry: Geometry) -> list[Matrix]:
    weights = (labels == np.arange(labels.max() + 1)[:, None]) / np.bincount(labels)[:, None]
    if geometry.metric == "cosine":  # the mean of directions
        lengths = np.sqrt(geometry.products.diagonal())
        weights = weights / np.where(lengths > 0, lengths, np.inf)
    return [(weights.astype(slab.dtype) @ slab).astype(float) for slab in scaled]
