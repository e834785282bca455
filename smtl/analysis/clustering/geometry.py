"""Distances between vectors and the quality of a partition, all from their inner products."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.clustering.rows import Matrix
from smtl.traces.columns import Indices

_BLOCK = 128


@dataclass(frozen=True, eq=False)
class Geometry:
    """Vectors that are known only by their inner products, and the metric between them."""

    products: NDArray[np.floating[Any]]
    metric: str

    def __len__(self) -> int:
        return len(self.products)

    @cached_property
    def _squares(self) -> NDArray[np.floating[Any]]:
        return self.products.diagonal().copy()

    @cached_property
    def _rounding(self) -> float:
        """Differences below this share are those of the arithmetic."""
        return 32 * float(np.finfo(self.products.dtype).eps)

    def distances(self, rows: Indices | slice, columns: Indices | slice) -> Matrix:
        """By cosine, a zero vector is at distance 1 from every vector but its equal."""
        products = self.products[rows][:, columns]
        left, right = self._squares[rows, None], self._squares[columns]
        if self.metric == "euclidean":
            sums = left + right
            squared = sums - 2 * products
            return np.sqrt(squared * (squared > self._rounding * sums)) + 0.0
        found = 1 - products * _inverse_root(left) * _inverse_root(right)
        found[found < self._rounding] = 0
        found[np.ix_(left[:, 0] == 0, right == 0)] = 0
        return found

    def condensed(self) -> Matrix:
        """The distances above the diagonal, row by row."""
        count, at = len(self), 0
        out = np.empty(count * (count - 1) // 2)
        for first in range(0, count, _BLOCK):
            block = self.distances(slice(first, first + _BLOCK), slice(first, None))
            for i, row in enumerate(block, 1):
                out[at : at + len(row) - i] = row[i:]
                at += len(row) - i
        return out

    def calinski_harabasz(self, partitions: dict[int, Indices]) -> dict[int, float]:
        """For nested partitions, by their number of clusters: from 2 to one below the count."""
        count, finest = len(self), partitions[max(partitions)]
        members = _indicators(finest).astype(self.products.dtype)
        sums = members.T.astype(float) @ (self.products @ members)
        squares, grand = float(self._squares.sum(dtype=float)), sums.sum() / count
        scores = {}
        for k, labels in partitions.items():
            merged = _indicators(labels[members.argmax(axis=0)])
            explained = (np.diag(merged.T @ sums @ merged) / np.bincount(labels)).sum()
            within = max(squares - explained, self._rounding * squares)
            scores[k] = float((explained - grand) * (count - k) / (within * (k - 1)))
        return scores

    def silhouettes(self, labels: Indices) -> Matrix:
        """Of each vector, given two or more clusters. One that is alone has 0."""
        members, sizes = _indicators(labels).astype(self.products.dtype), np.bincount(labels)
        blocks = (slice(first, first + _BLOCK) for first in range(0, len(self), _BLOCK))
        totals = np.vstack([self.distances(rows, slice(None)) @ members for rows in blocks])
        is_own = members > 0
        own = totals[is_own] / np.maximum(sizes[labels] - 1, 1)
        nearest = np.where(is_own, np.inf, totals / sizes).min(axis=1)
        larger = np.maximum(own, nearest)
        return (nearest - own) / np.where(larger > 0, larger, 1) * (sizes[labels] > 1)


def _indicators(labels: Indices) -> Matrix:
    return np.eye(labels.max() + 1)[labels]


def _inverse_root(squares: NDArray[np.floating[Any]]) -> NDArray[np.floating[Any]]:
    return 1 / np.sqrt(np.where(squares > 0, squares, np.inf))
