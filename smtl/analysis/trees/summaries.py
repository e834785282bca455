"""Behaviour models as a table and as sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import polars as pl

from smtl.analysis.groups import group_column
from smtl.analysis.trees.examples import Label
from smtl.analysis.trees.inputs import looks_ahead
from smtl.analysis.trees.models import Model, Node
from smtl.feedback import counted
from smtl.semantics.domains import columns_of, negation
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.syntax.errors import abridged
from smtl.traces.sets import Key


@dataclass(frozen=True, eq=False)
class Prediction:
    """A model for each group. An ungrouped set has the one key None."""

    written: n.Expr  # the target, before its names were expanded
    models: dict[Key, Model]
    is_grouped: bool = False

    def title(self, key: Key) -> str:
        group = "missing" if key is None else label_text(key)
        return f"{self.written}, in group {group}" if self.is_grouped else str(self.written)

    def table(self) -> pl.DataFrame:
        """A row for each leaf."""
        leaves = [
            (group, model, leaf)
            for group, model in enumerate(self.models.values())
            for leaf in model.root.leaves()
        ]
        rows = [
            {
                "condition": str(leaf.condition),
                "label": model.labels[leaf.label],
                "support": leaf.support,
                "precision": leaf.precision,
                "test_support": int(leaf.test_counts.sum()) * model.is_tested,
                "test_precision": leaf.test_precision if model.is_tested else None,
                "english": self._english(model, leaf),
            }
            for _, model, leaf in leaves
        ]
        table = pl.DataFrame(
            rows, schema_overrides={"test_precision": pl.Float64}, infer_schema_length=None
        )
        groups = np.array([group for group, _, _ in leaves])
        return table.insert_column(0, group_column(list(self.models), groups))

    def headline(self) -> Iterator[str]:
        for key, model in self.models.items():
            scores, tested = (
                model.scores,
                counted(int(model.tested.sum()), f"{model.scored_on} trace"),
            )
            if model.target.per_step:
                sample = f"at each step of {tested}"
            else:
                sample = f"from the first step of {tested}"
            yield (
                f"{self.title(key)}, {sample}: accuracy {scores.accuracy:.1%}, balanced "
                f"{scores.balanced_accuracy:.1%}. Always guessing "
                f"{label_text(model.labels[scores.commonest])}: {scores.baseline_accuracy:.1%}, "
                f"balanced {scores.baseline_balanced_accuracy:.1%}."
            )
            if warning := warning_of(model):
                yield warning

    def notes(self) -> Iterator[str]:
        for key, model in self.models.items():
            for note in _notes(model):
                yield f"{self.title(key)}: {note}" if self.is_grouped else note

    def _english(self, model: Model, leaf: Node) -> str:
        claim = _claim(self.written, model.labels[leaf.label])
        rule = n.Implies(leaf.condition, claim) if leaf.path else claim
        cases = counted(int(leaf.counts.sum()), model.target.unit)
        return f"{english(rule).removesuffix('.')} (right in {percent(leaf.precision)} of {cases})."


def warning_of(model: Model) -> str:
    if len(model.root.guesses()) == 1:
        return "The tree makes one guess everywhere."
    if not model.is_tested:
        return "No trace was held out, so these figures flatter the tree."
    if not model.scores.beats_baseline:
        return "The tree is not shown to beat that guess: its conditions may be chance."
    return ""


def figures_of(model: Model, node: Node) -> str:
    figures = f"{counted(node.support, model.target.unit)}, {percent(node.precision)} right"
    unseen = node.test_precision if model.is_tested else None
    return figures if unseen is None else f"{figures}, {percent(unseen)} on unseen"


def label_text(label: Label) -> str:
    if isinstance(label, float):
        return str(label).removesuffix(".0")
    return str(label).lower() if isinstance(label, bool) else str(label)


def percent(share: float) -> str:
    """Whole per cent, but never 0% or 100% unless it is so."""
    return ">99%" if 0.99 < share < 1 else "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def _claim(target: n.Expr, label: Label) -> n.Expr:
    match label:
        case bool():
            return target if label else negation(target)
        case str():
            return n.Compare("=", target, n.Label(label))
    return n.Compare("=", target, n.Number(Decimal(label_text(label))))


def _notes(model: Model) -> Iterator[str]:
    root, unit, asked = model.root, model.target.unit, model.root.asked()
    if ahead := [value for value in asked if looks_ahead(value)]:
        yield f"The tree looks ahead, by {abridged(ahead)}: it describes, and does not forecast."
    if len(columns := columns_of(*asked)) == 1 and model.scores.accuracy > 0.999:
        yield (
            f"{n.Name(columns[0])} alone gives the answer. If it is recorded after the fact, "
            "leave it out with `except`."
        )
    if np.count_nonzero(root.counts) == 1:
        yield f"Every {unit} has the same label."
    elif len(root.guesses()) == 1 and not model.settings.balanced:
        yield "With `balanced = true`, rare labels weigh as much as common ones."
    if unlabelled := root.support - int(root.counts.sum()):
        yield f"Support counts {counted(unlabelled, unit)} with no label; precision does not."
    if model.fitted < model.available:
        yield f"It was fitted to a sample of {model.fitted:,} of {model.available:,} {unit}s."
