"""The steps that a tree learns from and is tested on, each with its label."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from smtl.engine.rows import column_of
from smtl.engine.search import holds
from smtl.semantics.features import MAX_LABELS
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error
from smtl.traces.columns import Column, Indices, Kind, Mask
from smtl.traces.profile import FEW_VALUES
from smtl.traces.traces import Traces

ClassLabel = bool | int | float | str
UNLABELLED = -1


@dataclass(frozen=True)
class Predictand:
    """A checked value or formula, at each step or at the first alone."""

    expression: n.Expr
    per_step: bool
    is_formula: bool

    @property
    def unit(self) -> str:
        return "step" if self.per_step else "trace"


@dataclass(frozen=True, eq=False)
class Examples:
    """Some rows of a set, with the label that a tree should guess at each."""

    traces: Traces
    rows: Indices
    owners: Indices  # the trace of each row
    codes: Indices  # the position of each row's label, or UNLABELLED

    def labelled_in(self, chosen: Mask) -> Mask:
        """Which rows have a label and belong to these traces."""
        return chosen[self.owners] & (self.codes != UNLABELLED)


def examples_of(target: Predictand, *sets: Traces) -> tuple[tuple[ClassLabel, ...], list[Examples]]:
    """The labels that occur in any of the sets, in order, and the examples of each set."""
    columns = [_column(target, traces) for traces in sets]
    distinct = [np.unique(column.present(), return_inverse=True) for column in columns]
    found = [
        _labels(target, column, values)
        for column, (values, _) in zip(columns, distinct, strict=True)
    ]
    labels = sorted({label for own in found for label in own})
    examples = []
    for traces, column, own, (_, inverse) in zip(sets, columns, found, distinct, strict=True):
        owners = np.arange(len(traces))
        owners = traces.at_each_step(owners) if target.per_step else owners
        codes = np.full(len(owners), UNLABELLED)
        present = slice(None) if column.known is None else column.known
        codes[present] = np.array([labels.index(label) for label in own], np.int64)[inverse]
        rows = np.arange(traces.steps) if target.per_step else traces.offsets[:-1]
        examples.append(Examples(traces, rows, owners, codes))
    return tuple(labels), examples


def _column(target: Predictand, traces: Traces) -> Column:
    if target.per_step:
        return column_of(traces, target.expression)
    if target.is_formula:
        return Column(Kind.BOOLEAN, holds(traces, target.expression))
    return column_of(traces, target.expression).take(traces.offsets[:-1])


def _labels(target: Predictand, column: Column, values: np.ndarray[Any, Any]) -> list[ClassLabel]:
    is_continuous = values.dtype.kind == "f" and bool((values != values.round()).any())
    if len(values) > (most := FEW_VALUES if is_continuous else MAX_LABELS):
        raise Error(
            f"this has {len(values):,} different values, and a tree tells at most {most} apart",
            target.expression.span,
            'sort them into labels, as in case { "low": x < 1, "high": x >= 1 }',
        )
    if column.kind is Kind.LABEL:
        return [column.labels[value] for value in values]
    # Through text, so that a float32 0.1 is the label 0.1.
    return [float(str(v)) for v in values] if values.dtype.kind == "f" else values.tolist()
