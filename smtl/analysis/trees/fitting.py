"""Grows a tree with scikit-learn, and restates its splits as tests on the columns.

scikit-learn rounds its input to float32, and takes values within 1e-7 for equal. A tree depends on
order alone, so it is given each value's rank, and the thresholds are then read off the real values.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smtl.analysis.trees.conditions import Answer, threshold
from smtl.analysis.trees.inputs import Input
from smtl.engine.rows import column_of
from smtl.engine.threads import interruptibly
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Column, Indices
from smtl.traces.traces import Traces

MAX_ROWS = 1_000_000  # well below 2**24, so that every rank is a float32
MAX_CELLS = 250_000_000
MAX_LEAVES = 1000


@dataclass(frozen=True)
class TreeSettings:
    """The options of `predict` that shape a tree and its test."""

    depth: int = 4
    min_gain: float | None = None  # by default, what `default_gain` gives
    balanced: bool = False
    holdout: float = 0.25
    seed: int = 0


@dataclass(frozen=True)
class Subtree:
    """A subtree: the label that it would guess, and unless it is a leaf, its split."""

    label: int
    question: Answer | None = None
    branches: tuple["Subtree", ...] = ()  # where the question holds, and where it does not


def most_rows(inputs: Sequence[Input]) -> int:
    """How many examples a tree with these inputs is grown on at most, to bound its memory."""
    return min(MAX_ROWS, MAX_CELLS // len(inputs))


def default_gain(shares: NDArray[np.float64], rows: int) -> float:
    """A share of the labels' impurity, so that a rare label can still earn a split.

    Among few rows the share is larger: the best split of pure noise gains about 10 / rows of it.
    """
    return float(1 - (shares**2).sum()) * min(0.5, max(0.01, 10 / rows))


def fit(
    traces: Traces, inputs: Sequence[Input], rows: Indices, labels: Indices, settings: TreeSettings
) -> Subtree:
    """`labels` has a code for each of `rows`."""
    from sklearn.tree import DecisionTreeClassifier

    def sampled(i: int) -> Column:
        column = column_of(traces, inputs[i].expression).take(rows)
        if inputs[i].is_label_test and column.known is not None:  # no label is not this label
            return Column(column.kind, column.values & column.known)
        return column

    ranks = np.empty((len(rows), len(inputs)), np.float32, order="F")
    for i in range(len(inputs)):
        ranks[:, i] = _ranks(sampled(i))
    classes, counts = np.unique(labels, return_counts=True)
    weights = np.ones(len(counts)) if settings.balanced else counts
    gain = settings.min_gain
    model = DecisionTreeClassifier(
        max_depth=settings.depth,
        min_impurity_decrease=(
            default_gain(weights / weights.sum(), len(rows)) if gain is None else gain
        ),
        class_weight="balanced" if settings.balanced else None,
        random_state=settings.seed % 2**32,
    )
    tree = interruptibly(lambda: model.fit(ranks, labels)).tree_
    if tree.n_leaves > MAX_LEAVES:
        raise Error(
            f"this tree has {tree.n_leaves:,} leaves, and the limit is {MAX_LEAVES:,}",
            hint="lower depth, or raise min_gain",
        )
    used = {i: sampled(i) for i in set(tree.feature[tree.feature >= 0])}

    def restated(node: int, here: Indices) -> Subtree:
        label = int(classes[tree.value[node, 0].argmax()])
        if (i := tree.feature[node]) < 0:
            return Subtree(label)
        rank, missing_left = ranks[here, i], bool(tree.missing_go_to_left[node])
        left = np.where(np.isnan(rank), missing_left, rank <= tree.threshold[node])
        low = restated(tree.children_left[node], here[left])
        high = restated(tree.children_right[node], here[~left])
        lows, highs = (used[i].take(here[side]).present() for side in (left, ~left))
        value = inputs[i].value
        if not len(lows) or not len(highs):
            branches = (high, low) if len(lows) else (low, high)
            return Subtree(label, Answer(value, n.FALSE, takes_missing=True), branches)
        if inputs[i].is_formula:
            takes_missing = not (missing_left or inputs[i].is_label_test)
            return Subtree(label, Answer(value, inputs[i].expression, takes_missing), (high, low))
        test = n.Compare("<=", value, threshold(lows.max(), highs.min()))
        return Subtree(label, Answer(value, test, missing_left), (low, high))

    return restated(0, np.arange(len(rows)))


def _ranks(column: Column) -> NDArray[Any]:
    ranks = column.values
    if ranks.dtype.kind == "f" or ranks.dtype.itemsize > 2:  # small whole numbers are exact
        ranks = np.unique(ranks, return_inverse=True)[1]
    return ranks if column.known is None else np.where(column.known, ranks, np.nan)
