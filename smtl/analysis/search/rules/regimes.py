"""Finds the formulas that an amount follows at different steps, before asking when each applies.

It is a mixture of regressions, whose lines are peeled off one by one. Each is sought from the steps
at which some test holds, since tests are what part an agent's regimes.
"""

from dataclasses import dataclass, replace

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists.pool import CandidatePool
from smtl.analysis.search.rules.linear import LinearCode
from smtl.traces.columns import Indices, Mask

_MOST_STEPS, _MOST_TERMS, _SEEDS, _ROUNDS = 1500, 12, 10, 12
_MOST_SETTINGS = 4
_EXACT = 1e-4  # of the amount's deviation; a line that is as near has no error
_CLOSE = 0.015  # a line that is as near leaves too little to pay for a rule
_HELD = 2  # a line that is less far past a limit may be what holds the amount there
_WORTHWHILE = 0.1  # nats for each step that is left, which a further line must save
_SURE = 0.8  # the least probability at which a step is given to a line
_MOST_WILD, _FAR = 0.25, 5  # a share of the steps, and how many times as far off they are


@dataclass(frozen=True, eq=False)
class Regimes:
    """For each step, which line or setting its amount follows, or -1 if it might be several."""

    classes: Indices
    wild: int | None  # the class of the few that follow none


@dataclass(frozen=True, eq=False)
class _Lines:
    """Each has weights, a deviation about them, and a share of the steps."""

    weights: Floats
    deviations: Floats
    shares: Floats

    def densities(self, table: Floats) -> Floats:
        """By line and step, their logarithms. The table's last column is the amount."""
        misses = (table[:, -1] - self.weights @ table[:, :-1].T) / self.deviations[:, None]
        return np.log(self.shares / self.deviations)[:, None] - misses**2 / 2

    def take(self, places: Indices | list[int]) -> "_Lines":
        return _Lines(self.weights[places], self.deviations[places], self.shares[places])


def regimes_of(code: LinearCode, pool: CandidatePool, most: int) -> Regimes | None:
    """At most so many lines, if the amount has several regimes, or steps that follow none."""
    table, is_whole = _standardised(code)
    # Many common values are just whole numbers, which formulas may give too.
    settings = code.settings[: len(code.settings) * (len(code.settings) <= _MOST_SETTINGS)]
    is_set = np.isin(code.amounts, settings)
    free = np.flatnonzero(is_whole & ~is_set)
    if len(free) < (fewest := 4 * table.shape[1] + 10):
        return None
    rows = np.random.default_rng(0).permutation(free)[:_MOST_STEPS]
    words = pool.words[rows >> 6, 1 : len(pool) + 1]
    lines = _peeled(table[rows], (words >> (rows & 63)[:, None] & 1).T.astype(bool), most, fewest)
    odds = _memberships(lines.densities(table))
    classes = np.where(is_whole & (odds.max(axis=0) > _SURE), odds.argmax(axis=0), -1)
    count = len(lines.shares)
    wild = count - 1 if _ends_wildly(lines, table[rows], len(free) / code.steps) else None
    has_gap = ~is_whole & ~is_set & (code.classes >= 0)
    if count == 1 and wild is None and not len(settings) and not has_gap.any():
        return None
    classes[is_set] = count + np.searchsorted(settings, code.amounts[is_set])
    classes[has_gap] = count + len(settings)
    excess = lines.weights[:wild] @ table[:, :-1].T - table[:, -1]
    for limit, beyond in zip(code.limits, (-excess, excess), strict=True):
        classes[(code.amounts == limit) & ((beyond > 0) & (beyond < _HELD)).any(axis=0)] = -1
    return Regimes(classes, wild)


def _standardised(code: LinearCode) -> tuple[Floats, Mask]:
    """A column of ones, the leading terms and the amount; and the steps that have them all."""
    is_known = ~np.isnan(code.table)
    columns = np.flatnonzero(is_known.mean(axis=0) > 0.9)[:_MOST_TERMS]
    is_whole = is_known[:, columns].all(axis=1) & (code.classes >= 0)
    table = np.column_stack([code.table[:, columns], code.amounts])
    if is_whole.any():
        table = (table - table[is_whole].mean(axis=0)) / (table[is_whole].std(axis=0) + 1e-300)
    return np.column_stack([np.ones(len(table)), np.where(is_whole[:, None], table, 0)]), is_whole


def _peeled(table: Floats, tests: Mask, most: int, fewest: int) -> _Lines:
    """The last line is that of the steps that no other took."""
    products = (table[:, :, None] * table[:, None]).reshape(len(table), -1)
    left = np.arange(len(table))
    taken: list[Indices] = []
    while len(taken) < most - 1 and len(left) >= 2 * fewest:
        own = _tightest(table[left], products[left], tests[:, left], fewest)
        if own is None:
            break
        taken.append(left[own])
        left = left[~own]
    parts = [*taken, left] if len(left) > table.shape[1] else taken
    memberships = np.array([np.bincount(part, minlength=len(table)) for part in parts], float)
    for _ in range(2):
        lines = _fitted(memberships, products)
        lines = replace(lines, deviations=np.maximum(lines.deviations, 2 * _CLOSE))
        memberships = _memberships(lines.densities(table))
    return lines


def _tightest(table: Floats, products: Floats, tests: Mask, fewest: int) -> Mask | None:
    """The steps of the line that adds the most to one line for them all, if it is worthwhile."""
    broad = _fitted(np.ones((1, len(table))), products)
    sides = np.concatenate([tests, ~tests])
    sides = sides[sides.sum(axis=1) >= fewest // 2]
    if not len(sides) or broad.deviations[0] <= _CLOSE:
        return None
    lines, otherwise = _fitted(sides.astype(float), products), broad.densities(table)
    promise = np.sqrt(lines.shares) * np.log(broad.deviations / lines.deviations)
    lines = lines.take(np.argsort(-promise)[: 3 * _SEEDS : 3])  # neighbours are much alike
    lines = replace(lines, deviations=lines.deviations / 2, shares=np.minimum(lines.shares, 0.5))
    for _ in range(_ROUNDS):
        own = lines.densities(table)
        both = np.logaddexp(own, otherwise + np.log(1.001 - lines.shares)[:, None])
        memberships = np.exp(own - both)
        lines = _fitted(memberships, products)
    is_own = memberships > 0.5
    gains = np.where(is_own.sum(axis=1) >= fewest, (both - otherwise).mean(axis=1), 0)
    return is_own[gains.argmax()] if gains.max() > _WORTHWHILE else None


def _fitted(memberships: Floats, products: Floats) -> _Lines:
    """By least squares, a line for each row of weights on the steps."""
    size = round(products.shape[1] ** 0.5)
    grams = (memberships @ products).reshape(-1, size, size)
    counts, towards = grams[:, 0, 0] + 1e-9, grams[:, :-1, -1:]
    ridged: Floats = grams[:, :-1, :-1] + 1e-7 * np.eye(size - 1)
    weights = np.linalg.solve(ridged, towards).astype(float)
    errors = grams[:, -1, -1] - (weights * towards).sum(axis=(1, 2))
    # A line through a few steps fits them by chance.
    variances = np.where(counts > size + 1, errors / np.maximum(counts - size, 1), 1)
    deviations = np.sqrt(np.maximum(variances, _EXACT**2))
    return _Lines(weights[..., 0], deviations, counts / memberships.shape[1])


def _memberships(densities: Floats) -> Floats:
    odds = np.exp(densities - densities.max(axis=0))
    return odds / odds.sum(axis=0)


def _ends_wildly(lines: _Lines, table: Floats, share: float) -> bool:
    """Whether the last line is of a few steps that are far off, and that it hardly explains."""
    own = table[lines.densities(table).argmax(axis=0) == len(lines.shares) - 1, -1]
    *others, last = lines.deviations.tolist()
    is_far = len(own) > 1 and last > max(_FAR * max(others, default=0), 0.7 * own.std())
    return bool(is_far and lines.shares[-1] * share < _MOST_WILD)
