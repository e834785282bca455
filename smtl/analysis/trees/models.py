"""A behaviour model: a fitted tree, with what its conditions select and how well it predicts.

Every count comes from evaluating the tree's own formulas, so `check` gives the same.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.comparison import Design, compare
from smtl.analysis.trees.conditions import Answer, condition
from smtl.analysis.trees.examples import (
    UNLABELLED,
    ClassLabel,
    Examples,
    Predictand,
    examples_of,
)
from smtl.analysis.trees.fitting import Subtree, TreeSettings, fit, most_rows
from smtl.analysis.trees.inputs import Input
from smtl.analysis.trees.scores import Scores, score
from smtl.engine.rows import column_of
from smtl.syntax import nodes as n
from smtl.syntax.errors import Error, abridged
from smtl.traces.columns import Indices, Mask
from smtl.traces.sets import TraceSet
from smtl.traces.traces import Traces


class TooLittleData(Error):
    """There is nothing to learn from, or nothing to test on."""


@dataclass(frozen=True, eq=False)
class TreeNode:
    """A node or a leaf: the answers that lead to it, its guess, and the examples that reach it."""

    path: tuple[Answer, ...]
    label: int
    support: int  # the examples of the whole set that reach it, with a label or without
    counts: Indices  # those with a label, by label
    test_counts: Indices
    branches: tuple["TreeNode", ...]

    @property
    def condition(self) -> n.Expr:
        return condition(self.path)

    @property
    def precision(self) -> float:
        return float(self.counts[self.label] / self.counts.sum())

    @property
    def test_precision(self) -> float | None:
        total = self.test_counts.sum()
        return float(self.test_counts[self.label] / total) if total else None

    def leaves(self) -> Iterator["TreeNode"]:
        if not self.branches:
            yield self
        for branch in self.branches:
            yield from branch.leaves()

    def asked(self) -> list[n.Expr]:
        """The values that decide among its leaves."""
        return list(dict.fromkeys(answer.value for leaf in self.leaves() for answer in leaf.path))

    def guesses(self) -> set[int]:
        return {leaf.label for leaf in self.leaves()}


@dataclass(frozen=True, eq=False)
class Model:
    """One group's tree, with its scores and the traces that it learned from and was tested on."""

    target: Predictand
    labels: tuple[ClassLabel, ...]  # nodes and scores refer to a label by its position here
    settings: TreeSettings
    root: TreeNode
    scores: Scores
    trained: Mask  # the traces of the set that it learned from
    tested: Mask  # those of the test set, or of the set itself, that it was scored on
    available: int  # the labelled examples in the training traces
    fitted: int  # fewer, where they had to be sampled

    @property
    def scored_on(self) -> str:
        """What sort of traces its scores are from: with no holdout, those that it learned from."""
        return "unseen" if self.is_tested else "training"

    @property
    def is_tested(self) -> bool:
        return self.tested is not self.trained


def behaviour_model(
    target: Predictand,
    inputs: Sequence[Input],
    traces: Traces,
    test: Traces | None = None,
    settings: TreeSettings = TreeSettings(),  # noqa: B008 (frozen)
) -> Model:
    """No trace is both learned from and scored on, unless there is no `test` and no holdout."""
    rng = np.random.default_rng(settings.seed)
    labels, sets = examples_of(target, *([traces] if test is None else [traces, test]))
    own, other = sets[0], sets[-1]
    if (own.codes == UNLABELLED).all():
        raise TooLittleData("what is predicted is missing everywhere")
    if test is None and not settings.holdout:
        tested = trained = np.ones(len(traces), bool)
    elif test is None:
        trained, tested = _parted(own, target, settings)
    else:
        tested, trained = np.ones(len(test), bool), _apart(traces, test)
    learning, scoring = np.flatnonzero(own.labelled_in(trained)), other.labelled_in(tested)
    if not len(learning):
        hint = "write the set as SET except TEST, or leave out `test` to hold some traces out"
        raise TooLittleData("no trace is left to learn from, beside the test set", hint=hint)
    if not scoring.any():
        if test is not None:
            raise TooLittleData("what is predicted is missing everywhere in the test set")
        hint = "load more traces, or name others with `test = SET`"
        raise TooLittleData("a single trace leaves none to test the tree on", hint=hint)

    available = len(learning)
    if available > (most := most_rows(inputs)):
        learning = np.sort(rng.choice(learning, most, replace=False))
    rule = fit(traces, inputs, own.rows[learning], own.codes[learning], settings)
    root, predicted = _counted(rule, sets, scoring, len(labels))
    scores = score(other.codes[scoring], predicted[scoring], other.owners[scoring], len(labels))
    return Model(target, labels, settings, root, scores, trained, tested, available, len(learning))


def _parted(examples: Examples, target: Predictand, settings: TreeSettings) -> tuple[Mask, Mask]:
    """The labelled traces to learn from and to test on. Labels of whole traces are the strata."""
    traces, design = examples.traces, Design(seed=settings.seed, holdout=settings.holdout)
    labelled = np.bincount(examples.owners, examples.codes != UNLABELLED, len(traces)) > 0
    subject = TraceSet(traces.take(labelled))
    if not target.per_step:
        keys, strata = np.unique(examples.codes[labelled], return_inverse=True)
        if len(keys) < len(strata):
            subject = replace(subject, keys=tuple(keys.tolist()), membership=strata)
    contrasts = compare(subject, None, design).contrasts
    trained, tested = np.zeros((2, len(traces)), bool)
    trained[labelled] = np.any([c.searched.ours for c in contrasts], axis=0)
    tested[labelled] = np.any([c.held_out.ours for c in contrasts if c.held_out], axis=0)
    return trained, tested


def _apart(traces: Traces, test: Traces) -> Mask:
    """The traces that are not in the test set too."""
    ours, theirs = traces.lineage[0], test.lineage[0]
    shared = {file.resolve() for file in ours.files} & {file.resolve() for file in theirs.files}
    if ours is not theirs and shared:
        raise Error(
            f"the set and the test set were both loaded from {abridged(sorted(shared))}",
            hint="load it once, and part its traces with `where` or sample(SET, n)",
        )
    return traces.positions_in(test) < 0


def _counted(
    rule: Subtree, sets: Sequence[Examples], scoring: Mask, labels: int
) -> tuple[TreeNode, Indices]:
    """Sends the examples down the tree. Also gives the guess for each example of the last set."""
    predicted = np.empty(len(sets[-1].rows), np.int64)

    def visit(rule: Subtree, path: tuple[Answer, ...], reached: list[Indices]) -> TreeNode:
        branches: tuple[TreeNode, ...] = ()
        if question := rule.question:
            pairs = list(zip(sets, reached, strict=True))
            # An empty cell of labels needs no mention, as it differs from every label.
            asked = question.value if isinstance(question.test, n.Truth) else question.test
            missing = n.Call("missing", (asked,))
            any_missing = any(_true_at(missing, *pair).any() for pair in pairs)
            question = replace(question, takes_missing=question.takes_missing and any_missing)
            yes = [_true_at(question.formula, *pair) for pair in pairs]
            sides = (question, True), (question.opposite(any_missing), False)
            branches = tuple(
                visit(
                    branch,
                    (*path, answer),
                    [here[said == side] for here, said in zip(reached, yes, strict=True)],
                )
                for branch, (answer, side) in zip(rule.branches, sides, strict=True)
            )
        if not branches or not all(branch.counts.any() for branch in branches):
            # A split between integers past 2**63 may be finer than any literal can state.
            branches, predicted[reached[-1]] = (), rule.label
        codes, scored = sets[0].codes[reached[0]], reached[-1][scoring[reached[-1]]]
        counts = np.bincount(codes[codes != UNLABELLED], minlength=labels)
        test_counts = np.bincount(sets[-1].codes[scored], minlength=labels)
        return TreeNode(path, rule.label, len(codes), counts, test_counts, branches)

    return visit(rule, (), [np.arange(len(examples.rows)) for examples in sets]), predicted


def _true_at(formula: n.Expr, examples: Examples, chosen: Indices) -> Mask:
    return column_of(examples.traces, formula).take(examples.rows[chosen]).true_steps()
