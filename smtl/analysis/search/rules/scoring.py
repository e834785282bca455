"""Scores a fitted list, and its yardsticks, step by step on some episodes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import black_box
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.rules.actions import (
    Choice,
    Choices,
)
from smtl.analysis.search.rules.fitting import (
    FittedList,
)
from smtl.analysis.search.rules.linear import unit_of
from smtl.analysis.thresholds import Numbers
from smtl.engine.rows import column_of, steps_where
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

_WORST = -1e300  # a merit, such that sums of them stay finite
# So many times the miss that most steps keep within covers all those of ordinary noise.
_SPREAD, _MOST_STEPS, _EXACT = 3.5, 0.7, 0.001


@dataclass(frozen=True)
class Nearness:
    """At this share of the steps an amount is within `bound` of what its list gives."""

    bound: float
    share: float


class ChoiceScoring:
    """Scores a discrete action, whose values are codes."""

    deviation = 0.0

    def __init__(self, fitted: FittedList, traces: Traces, first: Indices) -> None:
        assert isinstance(fitted.action, Choices)
        self.fitted, self.traces, self.first, self.choices = (
            fitted,
            traces,
            first,
            fitted.action.choices,
        )
        self.actual = fitted.action.codes(traces)
        self.acts = self.actual >= 0
        # What a rule gives may be a column, so the engine says where that is the action.
        agrees = [steps_where(traces, fitted.action.formula(choice)) for choice in fitted.gives]
        self.is_right = np.array(agrees)[first, np.arange(traces.steps)]
        self.usual = np.zeros(traces.steps, np.int64)
        self.learned = fitted.action.codes(fitted.sample.traces)[fitted.sample.rows]

    def merits(self, guesses: Numbers) -> Floats:
        return ((guesses == self.actual) & (guesses < len(self.choices))).astype(float)

    def own_merits(self) -> Floats:
        return self.is_right.astype(float)

    def nearness(self) -> None:
        return None

    def odds(self, steps: Mask) -> tuple[tuple[Choice, float], ...]:
        counts = np.bincount(self.actual[steps], minlength=len(self.choices))
        order = np.argsort(-counts[: len(self.choices)], kind="stable")
        return tuple((self.choices[i], counts[i] / counts.sum()) for i in order if counts[i])

    def is_borne_out(self) -> bool:
        """Whether the rules' odds code these steps in fewer bits than the overall odds do."""
        if self.fitted.echo:
            return bool(self.is_right.sum() > self.merits(self.usual).sum())
        counts = np.full((len(self.fitted.gives), len(self.choices) + 1), 0.5)
        np.add.at(counts, (self.fitted.first_rules(self.fitted.sample), self.learned), 1)
        by_rule, overall = counts / counts.sum(1, keepdims=True), counts.sum(0) / counts.sum()
        return bool(np.log(by_rule / overall)[self.first, self.actual][self.acts].sum() > 0)

    def black_box(self, trees: int) -> Floats:
        """Its merits. Like the list, it may answer with the column that the action echoes."""
        action, sample, echo = self.fitted.action, self.fitted.sample, self.fitted.echo
        assert isinstance(action, Choices)
        learned = self.learned
        if echo:
            echoing = replace(action, choices=(*action.choices, echo))
            learned = echoing.codes(sample.traces)[sample.rows]
        known, asked = _tables(self.fitted, self.traces)
        guesses = black_box.boosted_odds(
            known, learned, asked, trees, design_effect=self.fitted.design_effect
        ).argmax(axis=1)
        if not echo:
            return self.merits(guesses)
        agrees = steps_where(self.traces, action.formula(echo))
        return np.where(guesses == len(self.choices), agrees, self.merits(guesses))


class AmountScoring:
    """Scores a continuous action."""

    def __init__(self, fitted: FittedList, traces: Traces, first: Indices) -> None:
        self.fitted, self.traces, value = fitted, traces, fitted.action.values[0]
        self.actual, whole = _amounts(traces, [value])[0], fitted.sample.traces
        self.acts = np.isfinite(self.actual)
        self.learned = _amounts(whole, [value])[0][fitted.sample.rows]
        self.unit = unit_of(np.concatenate([self.actual, self.learned]))
        self.usual = np.full(traces.steps, (self.learned / self.unit).mean() * self.unit)
        given = _amounts(traces, [each for (each,) in fitted.gives])[first, np.arange(len(first))]
        self.given = np.where(np.isfinite(given), given, self.usual)
        unit = unit_of(own := self.actual[self.acts])
        self.deviation = unit * ((own / unit).std() + 1e-150) if len(own) else 1

    def merits(self, guesses: Numbers) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            misses = guesses / self.deviation - self.actual / self.deviation
            return np.maximum(1 - misses**2, _WORST)

    def own_merits(self) -> Floats:
        return self.merits(self.given)

    def nearness(self) -> Nearness | None:
        """None unless a few steps are so far off that the squared error misleads."""
        misses = np.sqrt(1 - self.own_merits()[self.acts])  # in deviations
        if not len(misses):
            return None
        usual = max(_EXACT, _SPREAD * np.quantile(misses, _MOST_STEPS, method="lower"))
        bound = float(f"{usual * self.deviation:.1g}")
        share = float((np.abs(self.given / 2 - self.actual / 2)[self.acts] <= bound / 2).mean())
        is_misleading = (2 * usual) ** 2 < (misses**2).mean() and share >= _MOST_STEPS
        return Nearness(bound, share) if is_misleading else None

    def odds(self, steps: Mask) -> tuple[tuple[Choice, float], ...]:
        return ()

    def is_borne_out(self) -> bool:
        return bool((self.merits(self.given) - self.merits(self.usual))[self.acts].sum() > 0)

    def black_box(self, trees: int) -> Floats:
        """Its merits. Trees follow a slope badly, so it is told what the list gives."""
        known, asked = _tables(self.fitted, self.traces)
        sample, formulas = self.fitted.sample, [each for (each,) in self.fitted.gives]
        by_rule = _amounts(sample.traces, formulas)[:, sample.rows]
        given = by_rule[self.fitted.first_rules(sample), np.arange(len(sample))]
        misses = (
            self.learned / self.unit
            - np.where(np.isfinite(given), given, self.usual[0]) / self.unit
        )
        mended = self.unit * black_box.boosted_amounts(known, misses, asked, trees)
        return self.merits(self.given + mended)


def _amounts(traces: Traces, values: Sequence[n.Expr]) -> Floats:
    return np.array([column_of(traces, value).floats() for value in values], float)


def _tables(fitted: FittedList, traces: Traces) -> tuple[Floats, Floats]:
    inputs = black_box.BoxInputs(fitted.inputs, fitted.rules)
    return inputs.table(fitted.sample), inputs.table(StepSample(traces))
