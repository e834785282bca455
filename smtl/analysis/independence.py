"""Whether a condition still bears on an action, once the agent's own past and the time are known.

This is a test of conditional independence by the generalised covariance measure (Shah and Peters,
2020): both are regressed on what is known, and their residuals are multiplied. The products have
the mean zero if either regression is right. They are summed over each trace, or each stretch of a
long one, and Student's t takes those sums as independent.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from smtl.analysis import scores
from smtl.analysis.comparison import Comparison
from smtl.analysis.own_past import OwnPast, Signals, centred
from smtl.analysis.scores import Floats
from smtl.analysis.subsampling import sampled
from smtl.engine.rows import rows_where
from smtl.engine.store import store_of
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask
from smtl.traces.traces import Traces

SAMPLED_STEPS = 30_000, 300_000
_RARE = 50  # surprising steps of a condition: with fewer, the larger sample is tried
_MANY, _PROMISING = 128, 2  # so many pairs are first screened by a plainer z, which must reach this
# No model of the past is perfect, and with enough steps its flaws would pass any test. So a
# condition must also move the action's odds by this much.
LEAST_LIFT, LARGE_LIFT = 0.03, 0.25
# A false response is the worst that can be said of an agent, and one statement tests several
# families of pairs. So the level is 0.005.
_STRICTER, _FEW_TESTS = 10, 10
_UNDECIDED = 0.05  # the variance of an action that might still go either way
_CELLS = 1 << 21  # of signals, held at once


class Pairs(NamedTuple):
    """Pairs of a condition and an action, each given by its position among the distinct ones."""

    conditions: Sequence[n.Expr]
    condition_of: Indices
    actions: Sequence[n.Expr]
    action_of: Indices


@dataclass(frozen=True)
class Dependence:
    """For each pair, the evidence that the condition makes the action likelier."""

    t: Floats
    # The same for links that differ in sign from trace to trace, and cancel out.
    spread: Floats
    freedom: Floats
    lift: Floats  # how much likelier, like for like
    variation: (
        Floats  # of the condition, as a number of wholly surprising steps at which it matters
    )

    @property
    def is_plain(self) -> Mask:
        """A large effect, which would be significant had nothing else been tried."""
        return self.is_shown(1) & (self.lift > LARGE_LIFT)

    @property
    def is_overwhelming(self) -> Mask:
        """Most of what was left to explain, at many steps. A few long stretches keep t low."""
        return self.is_shown(_FEW_TESTS) & (self.lift > 2 * LARGE_LIFT) & (self.variation > _RARE)

    def is_shown(self, tests: int, either_way: bool = False) -> Mask:
        """One-sided, at Bonferroni's level for this many tests."""
        critical = scores.critical_t(_STRICTER * tests, self.freedom)
        return (self.t > critical) & (self.lift > LEAST_LIFT) | (
            self.spread > critical
        ) & either_way


def covariances(past: OwnPast, conditions: Signals, actions: Signals) -> Floats:
    """The fields of `Dependence`, from the surprises of each pair's condition and action."""
    products = conditions * actions
    sums = np.add.reduceat(products, past.units, axis=1).astype(np.float64)
    squares = np.add.reduceat(products**2, past.units, axis=1)
    total, units, excess = sums.sum(axis=1), len(past.units), sums**2 - squares
    # A few steps that happen to agree would otherwise seem to have no variance at all.
    usual = actions**2 - centred(actions**2, past.contexts)
    variance = np.maximum(units * sums.var(axis=1), (conditions**2 * usual).sum(axis=1)) + 0.25
    spread = excess.sum(axis=1) / np.sqrt((excess**2).sum(axis=1) + 1)
    # An agent that decides once and keeps to it shows its reasons only where it decides.
    variation = (conditions**2 * np.minimum(1, usual / _UNDECIDED)).sum(axis=1)
    t, freedom = total / np.sqrt(variance), np.full(len(total), units - 1)
    return np.array([t, spread, freedom, total / (variation + 1), variation])


def dependence(comparison: Comparison, traces: Traces, pairs: Pairs, roles: Roles) -> Dependence:
    """Tests each pair on a sample of these traces: a larger one, if its condition is rare."""
    conditions, actions = (
        [comparison.schema.formula(f) for f in own] for own in (pairs.conditions, pairs.actions)
    )
    codes = pairs.condition_of * len(actions) + pairs.action_of
    distinct, which = np.unique(codes, return_inverse=True)
    condition_of, action_of = np.divmod(distinct, len(actions))
    found, is_open = np.zeros((5, len(distinct))), np.ones(len(distinct), bool)
    for steps in SAMPLED_STEPS[: 1 + (traces.steps > 2 * SAMPLED_STEPS[0])]:
        sample = comparison.remember(sampled, traces, steps) if is_open.any() else traces
        for columns, chosen in _by_past(conditions, condition_of, actions, action_of, roles):
            if len(chosen := chosen[is_open[chosen]]):
                past = comparison.remember(OwnPast, sample, *columns)
                own = Pairs(conditions, condition_of[chosen], actions, action_of[chosen])
                found[:, chosen] = _tested(past, sample, own)
        so_far = Dependence(*found)
        is_open = (so_far.variation < _RARE) & (so_far.t > 0) & (so_far.t < 8)
    return Dependence(*found[:, which])


def signals_of(traces: Traces, formulas: Sequence[n.Expr], rows: Indices) -> Signals:
    """1 where each checked formula holds, at these rows."""
    layout = store_of(traces).layout
    return np.array([layout.unpack(row)[rows] for row in rows_where(traces, formulas)], np.float32)


def _tested(past: OwnPast, traces: Traces, pairs: Pairs) -> Floats:
    used, action_of = np.unique(pairs.action_of, return_inverse=True)
    actions = past.surprises(signals_of(traces, [pairs.actions[i] for i in used], past.rows))
    used, condition_of = np.unique(pairs.condition_of, return_inverse=True)
    found, stride = np.zeros((5, len(action_of))), max(1, _CELLS // len(past.rows))
    for first in range(0, len(used), stride):
        formulas = [pairs.conditions[i] for i in used[first : first + stride]]
        conditions = signals_of(traces, formulas, past.rows)
        chosen = np.flatnonzero((condition_of >= first) & (condition_of < first + stride))
        if len(action_of) > _MANY:
            z = _screened(conditions, actions)
            chosen = chosen[z[condition_of[chosen] - first, action_of[chosen]] > _PROMISING]
        for part in filter(len, np.split(chosen, range(stride, len(chosen), stride))):
            due, places = np.unique(condition_of[part] - first, return_inverse=True)
            surprises = past.surprises(conditions[due])[places]
            found[:, part] = covariances(past, surprises, actions[action_of[part]])
    return found


def _screened(conditions: Signals, actions: Signals) -> Signals:
    """By condition and action, a z for which only the action has been regressed."""
    conditions = conditions - conditions.mean(axis=1, keepdims=True)
    return conditions @ actions.T / np.sqrt(conditions**2 @ (actions**2).T + np.float32(0.25))


def _by_past(
    conditions: list[n.Expr],
    condition_of: Indices,
    actions: list[n.Expr],
    action_of: Indices,
    roles: Roles,
) -> list[tuple[tuple[tuple[str, ...], tuple[str, ...]], Indices]]:
    """The pairs that share a model, which leaves out the action columns that a condition reads."""
    owns = [tuple(columns_of(action)) for action in actions]
    every = {*roles.actions, *(name for own in owns for name in own)}
    reads = [every.intersection(columns_of(condition)) for condition in conditions]
    kinds = list(dict.fromkeys(map(frozenset, reads)))
    kind_of = np.array([kinds.index(frozenset(read)) for read in reads])[condition_of]
    codes, found = kind_of * len(actions) + action_of, defaultdict(list)
    for code in np.unique(codes).tolist():
        read, own = kinds[code // len(actions)], owns[code % len(actions)]
        others = tuple(name for name in roles.actions if name not in read and name not in own)
        found[tuple(name for name in own if name not in read), others].append(code)
    return [(key, np.flatnonzero(np.isin(codes, own))) for key, own in found.items()]
