"""A vector for each trace: `counts`, `sgt` and `pairs`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.rows import Matrix, rows_of
from smtl.engine.kernels import embedding as kernels
from smtl.engine.layout import Bits
from smtl.engine.threads import for_each
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices
from smtl.traces.traces import Traces

GAMMA = 0.99
KAPPA = 1.0
_PIECE = 20_000  # steps that a thread takes at a time
_CHUNK = 32  # steps whose running counts stay in the first cache


@dataclass(frozen=True)
class Counts:
    """A dimension for each formula: the sum of gamma ** t over the steps at which it is true."""

    formulas: tuple[n.Expr, ...]
    gamma: float = GAMMA

    @property
    def shape(self) -> tuple[int, int]:
        """The dimensions come in this many lines, of this many each."""
        return len(self.formulas), 1

    def symbols(self, traces: Traces) -> Bits:
        return rows_of(traces, self.formulas)

    def fill(self, out: Matrix, symbols: Bits, lines: slice, offsets: Indices) -> None:
        kernels.discounted_counts(out, symbols[lines], offsets, self.gamma)


@dataclass(frozen=True)
class DecayedPairs:
    """The symbols are each formula being true, then each being false; an unknown is neither.

    Line v has a dimension for each symbol u that may come before it. With `per_pair` this is the
    sequence graph transform.
    """

    formulas: tuple[n.Expr, ...]
    kappa: float = KAPPA
    per_pair: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return 2 * len(self.formulas), 2 * len(self.formulas)

    def symbols(self, traces: Traces) -> Bits:
        return np.concatenate([rows_of(traces, self.formulas, value) for value in (True, False)])

    def fill(self, out: Matrix, symbols: Bits, lines: slice, offsets: Indices) -> None:
        later = symbols[lines]
        width = -(-len(symbols) * (1 + self.per_pair) // 32) * 32  # whole vectors, with no tail
        scratch = np.empty((len(later), width)), np.zeros((_CHUNK + 1, width)), np.empty(width)
        decay = math.exp(-self.kappa)
        kernels.decayed_pairs(out, symbols, later, offsets, decay, self.per_pair, *scratch)


Embedding = Counts | DecayedPairs


def slabs(embeddings: Sequence[Embedding], traces: Traces, width: int) -> Iterator[Matrix]:
    """The vectors, a row for each trace, in slabs of about `width` dimensions or fewer."""
    edges = np.unique(np.searchsorted(traces.offsets, np.arange(0, traces.steps, _PIECE)))
    pieces = list(zip(edges, [*edges[1:], len(traces)], strict=True))
    for embedding in embeddings:
        symbols, (count, each) = embedding.symbols(traces), embedding.shape
        stride = max(1, width // each)
        for first in range(0, count, stride):
            lines = slice(first, min(first + stride, count))
            yield _slab(embedding, symbols, lines, traces.offsets, pieces)


def embed(embeddings: Sequence[Embedding], traces: Traces) -> Matrix:
    """The whole vectors, unscaled."""
    return np.hstack(list(slabs(embeddings, traces, dimensions_of(embeddings))))


def dimensions_of(embeddings: Sequence[Embedding]) -> int:
    """How long each trace's whole vector is."""
    return sum(math.prod(embedding.shape) for embedding in embeddings)


def _slab(
    embedding: Embedding,
    symbols: Bits,
    lines: slice,
    offsets: Indices,
    pieces: list[tuple[int, int]],
) -> Matrix:
    out = np.empty((len(offsets) - 1, (lines.stop - lines.start) * embedding.shape[1]))

    def fill(piece: tuple[int, int]) -> None:
        first, last = piece
        embedding.fill(out[first:last], symbols, lines, offsets[first : last + 1])

    fill((0, 0))  # any compiling is announced from this thread, which has the listener
    for_each(pieces, fill)
    return out
