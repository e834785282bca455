"""Gradient boosting on a list's own inputs, to tell noise from what a short list misses."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.decision_lists.vocabulary import Inputs
from smtl.traces.columns import Indices, Mask

TREES = 60  # in all: with several classes, each round grows one for each
_MOST_ATOMS, _MOST_LEAVES, _STEPS_TO_A_LEAF = 96, 31, 250


@dataclass(frozen=True)
class BoxInputs:
    """The columns that a black box sees."""

    inputs: Inputs
    rules: Sequence[Sequence[p.Predicate]] = ()  # it sees these tests, and where each rule fits

    def table(self, sample: StepSample) -> Floats:
        """A row for each step of the sample."""
        tests = [test for rule in self.rules for test in rule]
        sums = [test.quantity for test in tests if isinstance(test, p.Intervals)]
        columns = [
            *map(sample.values, dict.fromkeys([*self.inputs.readings, *sums])),
            *(
                sample.truth(t)[0]
                for t in dict.fromkeys([*self.inputs.atoms[:_MOST_ATOMS], *tests])
            ),
            *(sample.where(rule) for rule in self.rules if len(rule) > 1),
        ]
        table = np.array(columns or [np.zeros(len(sample))], float).T
        return np.where(np.isinf(table), np.sign(table) * 1e300, table)


def asked_steps(sample: StepSample) -> Mask:
    """A quarter of a sample, in whole traces if there are enough, to keep from a black box."""
    units = sample.owners if len(sample.traces) > 3 else sample.rows * 4 // sample.traces.steps
    return units % 4 == 0


def boosted_odds(
    known: Floats,
    classes: Indices,
    asked: Floats,
    trees: int = TREES,
    kinds: int = 2,
    design_effect: float = 1,
) -> Floats:
    """The probability of each class at each row of `asked`, learned from the rows of `known`."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    seen, odds = np.unique(classes), np.zeros((len(asked), max(kinds, classes.max(initial=0) + 1)))
    known, asked = _with_values(known, asked)
    if len(seen) <= 1:
        odds[:, seen] = 1
        return odds
    rounds = max(min(trees, 8), trees // (2 if len(seen) == 2 else len(seen)))
    model = HistGradientBoostingClassifier(
        max_iter=rounds, **_settings(len(known), rounds, design_effect)
    )
    with _serial(), warnings.catch_warnings(action="ignore", category=UserWarning):  # few steps
        odds[:, seen] = model.fit(known, classes).predict_proba(asked)
    return odds


def boosted_amounts(known: Floats, amounts: Floats, asked: Floats, trees: int = TREES) -> Floats:
    """The same for a continuous action."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    model = HistGradientBoostingRegressor(max_iter=trees // 2, **_settings(len(known), trees // 2))
    known, asked = _with_values(known, asked)
    with _serial():
        return model.fit(known, amounts).predict(asked)


def _with_values(known: Floats, asked: Floats) -> tuple[Floats, Floats]:
    """scikit-learn fails on a column that is missing throughout."""
    is_void = np.isnan(known).all(axis=0)
    return np.where(is_void, 0, known), np.where(is_void, 0, asked)


def _settings(steps: int, rounds: int, design_effect: float = 1) -> dict[str, Any]:
    """Steps that go together count as fewer, or it would learn single episodes by heart."""
    return {
        "learning_rate": min(0.5, 6 / rounds),
        "max_leaf_nodes": min(_MOST_LEAVES, 4 + steps // _STEPS_TO_A_LEAF),
        "min_samples_leaf": min(round(20 * design_effect), 1 + steps // 50),
        "l2_regularization": 2.0 * design_effect,
        "early_stopping": False,
        "random_state": 0,
    }


@contextmanager
def _serial() -> Iterator[None]:
    """On tables this small OpenMP gains little, and on a busy machine its waiting costs much."""
    with _thread_pools().limit(limits=1, user_api="openmp"):
        yield


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
