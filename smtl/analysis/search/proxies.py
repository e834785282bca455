"""Tells the columns that an agent reads from those that only move along with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from smtl.analysis.independence import Dependence, covariances, signals_of
from smtl.analysis.own_past import OwnPast
from smtl.analysis.scores import Floats
from smtl.semantics.domains import columns_of
from smtl.semantics.roles import Roles
from smtl.syntax import nodes as n
from smtl.traces.columns import Mask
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

    def tested(chosen: Mask, known: Sequence[int]) -> Dependence:
        past = OwnPast(traces, own, others, [due for source in known for due in given[source]])
        parts = zip(*(claims[i][:2] for i in np.flatnonzero(chosen).tolist()), strict=True)
        surprises = (past.surprises(signals_of(traces, part, past.rows)) for part in parts)
        return Dependence(*covariances(past, *surprises))

    def strengths(chosen: Mask, known: Sequence[int]) -> Floats:
        """How much each chosen claim explains if it is shown, and 0 for the rest."""
        found, each = np.zeros(len(claims)), tested(chosen, known)
        found[chosen] = each.lift**2 * each.variation * each.is_shown(len(claims))
        return found

    left = strengths(np.ones(len(claims), bool), [])
    faint = ~np.isin(sources, sources[left > 0])
    for place, (columns, is_delayed) in enumerate(distinct):
        # What lasts tells of later steps too, so a delay must explain more than none does.
        if is_delayed and (columns, False) in distinct:
            at_once = left[sources == distinct.index((columns, False))].max()
            left[sources == place] *= left[sources == place].max() > at_once
    is_state = np.array([columns.isdisjoint(roles.outcomes) for columns, _ in distinct])[sources]
    while left.any() and len(given) < MOST_CAUSES:
        # The last reward mostly mirrors the state, so the state has its turn first.
        source = sources[(left * is_state if (left * is_state).any() else left).argmax()]
        best = [i for i in np.argsort(-left, kind="stable") if left[i] and sources[i] == source]
        given[source] = [claims[i].due for i in best[:_GIVEN]]
        is_open, is_own = left > 0, sources == source
        left = 0 * left
        # The best few may all be one threshold. A rival must outlast the column's others too.
        for _ in range(_GIVEN if (is_open & ~is_own).any() else 0):
            left = strengths(is_open, list(given))
            if not (left[is_own].any() and left[~is_own].any()):
                break
            given[source].append(claims[int((left * is_own).argmax())].due)
        left[is_own] = 0
    for source in list(given)[:-1]:
        if not strengths(sources == source, [each for each in given if each != source]).any():
            del given[source]
    kept = {*given, *sources[left > 0]}
    if faint.any():  # too rare to stand out among these, it is no proxy if its effect is large
        kept |= set(sources[faint][tested(faint, list(given)).is_plain])
    return {source for place, source in enumerate(distinct) if given and place not in kept}
