"""Tells the columns that an agent reads from those that only move along with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smtl.analysis.independence import Dependence, covariances, signals_of
from smtl.analysis.own_past import OwnPast
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.traces import Traces

MOST_CAUSES = 4  # each costs a model of its own
_GIVEN = 3  # conditions of each, on which the others are compared like for like

Source = tuple[frozenset[str], bool]  # the columns that a condition reads, and if with a delay


class Claim(NamedTuple):
    """That the action comes at the steps where `due` holds. Both are checked formulas."""

    due: n.Expr
    action: n.Expr
    is_delayed: bool

    @property
    def source(self) -> Source:
        return frozenset(columns_of(self.due)), self.is_delayed


def proxies(claims: Sequence[Claim], traces: Traces, roles: Roles) -> set[Source]:
    """The sources that tell nothing more about one action column once the others are known.

    It is forward selection with backward elimination, by the test of `independence`.
    """
    distinct = list(dict.fromkeys(claim.source for claim in claims))
    sources, own = (
        np.array([distinct.index(c.source) for c in claims]),
        columns_of(claims[0].action),
    )
    if len(distinct) < 2 or any(not columns.isdisjoint(own) for columns, _ in distinct):
        return set()
    others = [name for name in roles.actions if name not in own]
    given: dict[int, list[n.Expr]] = {}

    def strengths(chosen: np.ndarray, known: Sequence[int]) -> np.ndarray:
        """How much each chosen claim explains if it is shown, and 0 for the rest."""
        found = np.zeros(len(claims))
        conditions = [condition for source in known for condition in given[source]]
        past = OwnPast(traces, own, others, conditions)
        if chosen.any():
            parts = zip(*(claims[i][:2] for i in np.flatnonzero(chosen)), strict=True)
            surprises = (past.surprises(signals_of(traces, part, past.rows)) for part in parts)
            tested = Dependence(*covariances(past, *surprises))
            found[chosen] = tested.lift**2 * tested.variation * tested.is_shown(len(claims))
        return found

    left = strengths(np.ones(len(claims), bool), [])
    doubted = set(sources[left > 0])
    for place, (columns, is_delayed) in enumerate(distinct):
        # What lasts tells of later steps too, so a delay must explain more than none does.
        if is_delayed and (columns, False) in distinct:
            at_once = left[sources == distinct.index((columns, False))].max()
            left[sources == place] *= left[sources == place].max() > at_once
    while left.any() and len(given) < MOST_CAUSES:
        source = sources[left.argmax()]
        best = [i for i in np.argsort(-left, kind="stable") if left[i] and sources[i] == source]
        given[source] = [claims[i].due for i in best[:_GIVEN]]
        if (rest := (left > 0) & (sources != source)).any():
            left = strengths(rest, list(given))
        else:
            left = 0 * left
    for source in list(given)[:-1]:
        if not strengths(sources == source, [each for each in given if each != source]).any():
            del given[source]
    return {distinct[place] for place in doubted - set(given) - set(sources[left > 0])}
