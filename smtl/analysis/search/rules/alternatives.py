"""An action with many values may be no table of choices: it may echo a column, or be an amount."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from smtl.analysis.search.rules.actions import Action, Amount, Choices
from smtl.analysis.search.rules.fitting import Effort, FittedList, fit_list
from smtl.analysis.search.rules.linear import unit_of
from smtl.analysis.search.rules.question import Question
from smtl.engine.rows import column_of, steps_where
from smtl.garbage import without_collecting
from smtl.syntax import nodes as n
from smtl.traces.columns import Kind
from smtl.traces.traces import Traces

_MANY_LABELS, _MANY_NUMBERS = 4, 8  # fewer fit into a list one by one
_SOME_NUMBERS, _LEAPS = 5, 0.05
_ECHOED = 0.2  # of the steps, more than chance would have
_CLEARLY = 0.02  # more of the steps
_ORDERED = 0.5  # the R² at which whole numbers are amounts, and no mere names


@without_collecting()
def best_list(traces: Traces, action: Action, question: Question, effort: Effort) -> FittedList:
    """The list of choices, unless another reading is right more often, or as often and shorter."""
    best = fit_list(traces, action, question, effort)
    if isinstance(action, Amount) or action.spelled or len(action.values) > 1:
        return best
    for other in _readings(traces, action, question, effort):
        lead = _right(other) - _right(best)
        if lead > _CLEARLY or (lead >= -_CLEARLY / 10 and len(other.rules) < len(best.rules)):
            best = other
    return best


def _readings(
    traces: Traces, action: Choices, question: Question, effort: Effort
) -> Iterator[FittedList]:
    (value,) = action.values
    if len(action.choices) >= _MANY_LABELS and (source := _source(traces, action, question)):
        echoing = replace(action, choices=(*action.choices, (source,)))
        fitted = replace(fit_list(traces, echoing, question, effort), action=action)
        if fitted.echo:
            yield _pruned(fitted)
    if isinstance(action.choices[0][0], n.Number) and _may_be_amounts(traces, action):
        fitted = fit_list(traces, Amount(value), question, effort)
        actual, given = _amounts(fitted)
        actual, given = np.array([actual, given]) / unit_of(actual)
        is_formula = any(not isinstance(each, n.Number) for (each,) in fitted.gives)
        if is_formula and ((given - actual) ** 2).mean() < (1 - _ORDERED) * actual.var():
            yield fitted


def _may_be_amounts(traces: Traces, action: Choices) -> bool:
    """A few numbers name actions, unless they leave gaps or it moves through them in turn."""
    if not _SOME_NUMBERS <= len(action.choices) < _MANY_NUMBERS:
        return len(action.choices) >= _MANY_NUMBERS
    values = column_of(traces, action.values[0]).floats()
    distinct, ranks = np.unique(values, return_inverse=True)
    moves = np.abs(np.diff(ranks))[(traces.step_numbers()[1:] > 0) & ~np.isnan(np.diff(values))]
    has_gaps = np.nanmax(distinct) - np.nanmin(distinct) >= 2 * len(action.choices)
    return bool(has_gaps or (moves > 1).sum() < _LEAPS * (moves > 0).sum())


def _pruned(fitted: FittedList) -> FittedList:
    """A choice that equals the echo was counted as one, so some tests only tell the two apart."""
    right = _right(fitted)
    while simpler := [each for each, _ in fitted.simplifications() if all(each.rules)]:
        if _right(best := max(simpler, key=_right)) < right:
            break
        fitted = best
    return fitted


def _source(traces: Traces, action: Choices, question: Question) -> n.Expr | None:
    """The column, now or a step ago, that the action most often equals, if that is no chance."""
    (value,) = action.values
    own, codes, leads = column_of(traces, value), action.codes(traces), {}
    chance = np.bincount(codes[codes >= 0]).max() / (codes >= 0).sum()
    for each in question.present:
        column = column_of(traces, each)
        if column.kind is not own.kind or column.is_boolean:
            continue
        if own.kind is Kind.LABEL:
            is_akin = len(set(own.labels) & set(column.labels)) >= _MANY_LABELS
        else:
            is_akin = bool(((some := column.present()[:1000]) == np.rint(some)).all())
        for source in (each, n.Call("prev", (each,))) if is_akin else ():
            agrees = steps_where(traces, n.Compare("=", value, source))
            leads[source] = (agrees & (codes > 0)).sum() / max(1, (codes > 0).sum()) - chance
    return max((x for x in leads if leads[x] > _ECHOED), key=leads.__getitem__, default=None)


def _amounts(fitted: FittedList) -> tuple[np.ndarray, np.ndarray]:
    sample, values = fitted.sample, (fitted.action.values[0], fitted.value())
    actual, given = (column_of(sample.traces, each).floats()[sample.rows] for each in values)
    return actual, np.nan_to_num(given)


def _right(fitted: FittedList) -> float:
    """The share of the steps that it learned from."""
    if isinstance(fitted.action, Amount):
        actual, given = _amounts(fitted)
        return float((np.abs(given - actual) < 0.5).mean())
    agrees = n.Compare("=", fitted.action.values[0], fitted.value())
    return float(steps_where(fitted.sample.traces, agrees)[fitted.sample.rows].mean())
