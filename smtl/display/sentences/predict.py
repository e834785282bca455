"""Behaviour models as a table and as sentences."""

from collections.abc import Iterator
from decimal import Decimal

import numpy as np
import polars as pl

from smtl.analysis.groups import group_column
from smtl.analysis.trees.examples import ClassLabel, Predictand
from smtl.analysis.trees.groups import Prediction
from smtl.analysis.trees.models import Model, TreeNode
from smtl.display.formats import key_text
from smtl.display.sentences.figures import percent
from smtl.display.sentences.responsiveness import why_no_response
from smtl.feedback import counted
from smtl.semantics.domains import columns_of, negation
from smtl.syntax import nodes as n
from smtl.syntax.english import english
from smtl.syntax.errors import Error, abridged
from smtl.syntax.inspection import looks_ahead
from smtl.syntax.traversal import walk
from smtl.traces.profile import profile
from smtl.traces.sets import Key, TraceSet


def title(found: Prediction, key: Key) -> str:
    """What one tree predicts."""
    return f"{found.written}" + f", in group {label_text(key)}" * bool(found.subject.keys)


def table_of(found: Prediction) -> pl.DataFrame:
    """A row for each leaf."""
    leaves = [
        (group, model, leaf)
        for group, model in enumerate(found.models.values())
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
            "english": _english(found, model, leaf),
        }
        for _, model, leaf in leaves
    ]
    table = pl.DataFrame(
        rows, schema_overrides={"test_precision": pl.Float64}, infer_schema_length=None
    )
    groups = np.array([group for group, _, _ in leaves])
    return table.insert_column(0, group_column(list(found.models), groups))


def headline(found: Prediction) -> Iterator[str]:
    """Each tree's accuracy, beside that of one guess."""
    for key, model in found.models.items():
        scores, steps = model.scores, "at each" if model.target.per_step else "from the first"
        tested = counted(int(model.tested.sum()), f"{model.scored_on} trace")
        sample = f"{steps} step of {tested}"
        yield (
            f"{title(found, key)}, {sample}: accuracy {scores.accuracy:.1%}, balanced "
            f"{scores.balanced_accuracy:.1%}. Always guessing "
            f"{label_text(model.labels[scores.commonest])}: {scores.baseline_accuracy:.1%}, "
            f"balanced {scores.baseline_balanced_accuracy:.1%}."
        )
        if warning := warning_of(model):
            yield warning
    if blindness := found.blindness:
        yield why_no_response(blindness)


def notes(found: Prediction, unit_was_chosen: bool) -> Iterator[str]:
    """What may mislead in each tree, and which groups have none."""
    for key, model in found.models.items():
        for note in _notes(model):
            yield f"{title(found, key)}: {note}" if found.subject.keys else note
    yield from _on_facts(found.models, found.subject)
    yield from _on_failures(found.failures)
    if not unit_was_chosen:
        yield from _on_unit(next(iter(found.models.values())).target, found.subject)


def _english(found: Prediction, model: Model, leaf: TreeNode) -> str:
    claim = _claim(found.written, model.labels[leaf.label])
    rule = n.Implies(leaf.condition, claim) if leaf.path else claim
    cases = counted(int(leaf.counts.sum()), model.target.unit)
    return f"{english(rule).removesuffix('.')} (right in {percent(leaf.precision)} of {cases})."


def warning_of(model: Model) -> str:
    """Why a tree's figures should not be taken at face value, if there is a reason."""
    if len(model.root.guesses()) == 1:
        return "The tree makes one guess everywhere."
    if not model.is_tested:
        return "No trace was held out, so these figures flatter the tree."
    if not model.scores.beats_baseline:
        return "The tree is not shown to beat that guess: its conditions may be chance."
    return ""


def figures_of(model: Model, node: TreeNode) -> str:
    """How many examples reach a node, and how often its guess is right."""
    figures = f"{counted(node.support, model.target.unit)}, {percent(node.precision)} right"
    unseen = node.test_precision if model.is_tested else None
    return figures if unseen is None else f"{figures}, {percent(unseen)} on unseen"


def label_text(label: Key) -> str:
    """A value that a tree guesses, without quotes or a needless point."""
    return str(label).removesuffix(".0") if isinstance(label, float) else key_text(label)


def _claim(target: n.Expr, label: ClassLabel) -> n.Expr:
    match label:
        case bool():
            return target if label else negation(target)
        case str():
            return n.Compare("=", target, n.Label(label))
    return n.Compare("=", target, n.Number(Decimal(label_text(label))))


def _notes(model: Model) -> Iterator[str]:
    root, unit, asked = model.root, model.target.unit, model.root.asked()
    if ahead := [value for value in asked if any(map(looks_ahead, walk(value)))]:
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


def _on_facts(models: dict[Key, Model], subject: TraceSet) -> Iterator[str]:
    """Nothing in a log tells a starting condition from a total that was filled in afterwards."""
    asked = columns_of(*(value for model in models.values() for value in model.root.asked()))
    facts = [n.Name(name) for name in asked if profile(subject.traces, name).is_fact]
    if facts and subject.traces.lengths.max() > 1:
        yield (
            f"The tree asks about what is constant along each trace: {abridged(facts)}. "
            "Leave out, with `except`, what is known only once a trace has ended."
        )


def _on_failures(failures: dict[Key, Error]) -> Iterator[str]:
    for message in dict.fromkeys(failure.message for failure in failures.values()):
        keys = [key for key, failure in failures.items() if failure.message == message]
        yield f"There is no tree for group{'s' * (len(keys) > 1)} {abridged(keys)}: {message}."


def _on_unit(target: Predictand, subject: TraceSet) -> Iterator[str]:
    match target.expression:
        case n.Name(name) if target.per_step and profile(subject.traces, name).is_fact:
            yield f"{target.expression} is constant along each trace; `per = trace` counts it once."
        case n.Compare() if not target.per_step:
            yield "A formula is judged at the first step; `per = step` judges it at each."
