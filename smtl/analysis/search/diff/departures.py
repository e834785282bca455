"""A continuous action as three choices: below what the old agent's rules give, above it, or near.

Levels of the action itself would hide a change of gain or a bias, since the state moves the action
much further than those do.
"""

import numpy as np

from smtl.analysis.search.rules.actions import Amount, Choices, Departures
from smtl.analysis.search.rules.fitting import Effort, fit_list
from smtl.analysis.search.rules.linear import LARGEST_TERM
from smtl.analysis.search.rules.question import Question
from smtl.analysis.thresholds import number
from smtl.engine.rows import column_of
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

_LEAST_REACH = 0.1  # of the action's deviation; less may be the rounding of the rules' numbers
_LOOSE = 0.7  # rules that leave so much of the deviation are no yardstick


def departures_from(old: Traces, levels: Choices, question: Question, effort: Effort) -> Choices:
    """The `levels` of an amount stay, if no list gives the old agent's well enough."""
    (value,) = levels.values
    if (np.abs(column_of(old, value).floats()) > LARGEST_TERM).any():
        return levels
    rule = fit_list(old, Amount(value), question, effort).value()
    spread, left = (_deviation(old, each) for each in (value, gap(value, rule)))
    if not left < _LOOSE * spread:
        return levels
    reach = float(f"{max(left, _LEAST_REACH * spread):.1g}")
    below, above, near = (
        (n.Compare(operator, quantity, number(bound)),)
        for operator, quantity, bound in (
            ("<", gap(value, rule), -reach),
            (">", gap(value, rule), reach),
            ("<=", n.Call("abs", (gap(value, rule),)), reach),
        )
    )
    return Departures(levels.values, (below, above, near), rule=rule, reach=reach)


def gap(value: n.Expr, rule: n.Expr) -> n.Expr:
    """How far the action lies above what the rule gives."""
    return n.Arithmetic("-", value, rule)


def _deviation(traces: Traces, value: n.Expr) -> float:
    values = column_of(traces, value).floats()
    finite = values[np.isfinite(values)]
    return float(finite.std()) if len(finite) else np.nan
