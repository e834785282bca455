"""What a list has to give at each step: one of a few choices, or an amount."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from smtl.analysis.thresholds import Threshold, roundest
from smtl.engine.rows import column_of, steps_where
from smtl.syntax import nodes as n
from smtl.traces.columns import Column, Indices, Kind, Mask
from smtl.traces.columns import literal as cell_literal
from smtl.traces.masks import latest_among
from smtl.traces.traces import Traces

MOST_CHOICES = 24  # the commonest; no short list would name the others
_MOST_NUMBERED = 200  # whole numbers name actions, up to this many
_COVERED = 0.95  # of the steps, by the commonest combinations, for columns to be one action

Choice = tuple[n.Expr, ...]  # for each column a literal, or the test for a level of an amount


@dataclass(frozen=True)
class Choices:
    """One or more columns that together take a few values, the commonest first."""

    values: tuple[n.Expr, ...]
    choices: tuple[Choice, ...]
    spelled: "Choices | None" = None  # the same choices, by columns that spell a number out

    def formula(self, choice: Choice) -> n.Expr:
        """Holds at the steps where the agent makes this choice."""
        pairs = zip(self.values, choice, strict=True)
        return n.conjunction([_is(value, literal) for value, literal in pairs])

    def codes(self, traces: Traces) -> Indices:
        """Each step's choice: one past the last for a rare one, and -1 where there is none."""
        columns = [column_of(traces, value) for value in self.values]
        codes = np.where(_all_known(columns), len(self.choices), -1)
        for code, choice in enumerate(self.choices):
            codes[steps_where(traces, self.formula(choice))] = code
        return codes

    @property
    def are_levels(self) -> bool:
        """Whether they stand for ranges of an amount."""
        return isinstance(self.choices[0][0], n.Compare)


@dataclass(frozen=True, kw_only=True)
class Departures(Choices):
    """An amount is more than `reach` below what `rule` gives, as far above it, or near it."""

    rule: n.Expr
    reach: float


@dataclass(frozen=True)
class Amount:
    """A continuous action."""

    value: n.Expr

    @property
    def values(self) -> tuple[n.Expr, ...]:
        return (self.value,)


Action = Choices | Amount
A = TypeVar("A", bound=Action)


def actions_in(traces: Traces, values: Sequence[n.Expr]) -> list[Action]:
    """One joint action where few combinations of the values occur, and else one for each."""
    columns = {value: column_of(traces, value) for value in values}
    columns = {value: own for value, own in columns.items() if np.isfinite(own.present()).any()}
    discrete = {value: column for value, column in columns.items() if _is_discrete(column)}
    if len(discrete) == len(columns) > 1:
        joint, covered = _choices(discrete)
        if covered >= _COVERED:
            return [joint]
    return [_choices({v: c})[0] if v in discrete else Amount(v) for v, c in columns.items()]


def last_actions(traces: Traces, acts: Mask) -> Indices:
    """For each step, the row of the latest earlier one in its trace that has an action, or -1."""
    before = np.concatenate([[-1], latest_among(acts)[:-1]])
    return np.where(before >= traces.at_each_step(traces.offsets[:-1]), before, -1)


def spelled_out(action: A, traces: Traces, columns: Sequence[n.Expr]) -> A:
    """An action's number tells a reader little, where other columns say what it stands for."""
    if not (columns and isinstance(action, Choices) and isinstance(action.choices[0][0], n.Number)):
        return action
    codes, own = action.codes(traces), [column_of(traces, column) for column in columns]
    rows = [np.flatnonzero((codes == i) & _all_known(own)) for i in range(len(action.choices))]
    if not all(map(len, rows)):
        return action
    spellings = tuple(tuple(_literal(column, each[0]) for column in own) for each in rows)
    return replace(action, spelled=Choices(tuple(columns), spellings))


def shared_choices(sets: Sequence[Traces], values: Sequence[n.Expr]) -> list[Choices]:
    """The actions of several agents in the same terms. An amount is low, middling or high."""
    found = [{action.values: action for action in actions_in(each, values)} for each in sets]
    if len({tuple(own) for own in found}) > 1:  # joint in one set alone
        singly = values if len(values) > 1 else ()
        return [each for value in singly for each in shared_choices(sets, [value])]
    return [_shared(sets, [own[key] for own in found]) for key in found[0]]


def _shared(sets: Sequence[Traces], actions: Sequence[Action]) -> Choices:
    values, discrete = actions[0].values, [each for each in actions if isinstance(each, Choices)]
    if len(discrete) == len(actions):
        return Choices(values, tuple(dict.fromkeys(c for each in discrete for c in each.choices)))
    amounts = np.concatenate([column_of(each, values[0]).present() for each in sets])
    amounts = amounts[np.isfinite(amounts)].astype(float)
    scale = np.abs(amounts).max() or 1  # the squares of large amounts would overflow
    mean, reach = scale * (amounts / scale).mean(), scale * ((amounts / scale).std() or 1) / 2
    low, high = (
        Threshold(roundest(cut, lambda x, cut=cut: -10 * ((x - cut) / reach) ** 2, 0.3))  # type: ignore[misc]
        for cut in (mean - reach, mean + reach)
    )
    (value,) = values
    levels = low.below(value), high.above(value), n.And((low.above(value), high.below(value)))
    return Choices(values, tuple((level,) for level in levels))


def _is_discrete(column: Column) -> bool:
    if column.kind is not Kind.NUMBER:
        return True
    present = column.present()
    count, are_whole = len(np.unique(present[:20_000])), (present == np.rint(present)).all()
    most = _MOST_NUMBERED if are_whole else min(MOST_CHOICES, len(present) // 3)
    return bool(count <= most and np.isfinite(present).all())


def _choices(columns: dict[n.Expr, Column]) -> tuple[Choices, float]:
    """With the share of the steps that they cover."""
    rows = np.flatnonzero(_all_known(list(columns.values())))
    codes = np.zeros(len(rows), np.int64)
    for column in columns.values():
        distinct, ranks = np.unique(column.values[rows], return_inverse=True)
        codes = np.unique(codes * len(distinct) + ranks, return_inverse=True)[1]
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_CHOICES]
    choices = (tuple(_literal(c, row) for c in columns.values()) for row in rows[firsts[commonest]])
    return Choices(tuple(columns), tuple(choices)), counts[commonest].sum() / max(1, len(rows))


def _all_known(columns: Sequence[Column]) -> Mask:
    masks = [column.known for column in columns if column.known is not None]
    return np.all(masks, axis=0) if masks else np.ones(len(columns[0].values), bool)


def _literal(column: Column, row: int) -> n.Expr:
    return cell_literal(column.kind, column.values[row], column.labels)


def _is(value: n.Expr, literal: n.Expr) -> n.Expr:
    if isinstance(literal, n.Compare | n.And):
        return literal
    if isinstance(literal, n.Truth):
        return value if literal.value else n.Not(value)
    return n.Compare("=", value, literal)
