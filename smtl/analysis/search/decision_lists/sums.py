"""Fits the weighted sum of a few numbers that parts the steps that gain from those that lose."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations

import numpy as np

from smtl.analysis.scores import Floats
from smtl.traces.columns import Indices

MOST_TERMS, _FEW_TERMS = 8, 4
_SCREENED = 9  # of these, every subset is tried
_FITTED_STEPS = 600  # of each kind, so that a rare one counts
_WORTHWHILE = 0.97  # a further term must leave no more than this of the squared error
_WORTH_READING = 0.95  # the same, past a few terms
_SETTLED = 0.02  # of what is left to gain; after a fit that gains less, no other is made
_CLEARLY = 0.05  # of the way to a perfect cut

Merit = Callable[[Floats], tuple[float, float]]


def best_subsets(
    gram: Floats, most: int, plain: int | None = None
) -> Iterator[tuple[Indices, float]]:
    """For each size, the columns whose least-squares fit to the last column leaves least.

    `gram` is the columns' covariance. Each comes with the share of the variance that is left.
    Many columns are first screened by forward selection. Past the first `plain`, a column must
    do as much better as a further one would.
    """
    scale = np.sqrt(np.maximum(gram.diagonal(), 1e-300))
    gram = gram / np.outer(scale, scale) + 1e-10 * np.eye(len(gram))
    columns = list(range(len(gram) - 1))
    if len(columns) > _SCREENED:
        columns, rest = [], gram
        for _ in range(_SCREENED):
            columns.append(j := int((rest[-1, :-1] ** 2 / (rest.diagonal()[:-1] + 1e-8)).argmax()))
            rest = rest - np.outer(rest[j], rest[j]) / (rest[j, j] + 1e-12)
        columns = sorted(set(columns))
    before = 1.0
    for size in range(1, min(most, len(columns)) + 1):
        subsets = np.take(columns, _subsets(len(columns), size))
        towards = gram[-1][subsets][..., None]
        weights = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None]], towards)
        left = 1 - (weights * towards).sum(axis=(1, 2))
        best = (left / _WORTHWHILE ** (subsets >= (plain or len(gram))).sum(axis=1)).argmin()
        if size > _FEW_TERMS and not 1e-6 < before > left[best] / _WORTH_READING:
            return
        yield subsets[best], (before := max(float(left[best]), 0.0))


@cache
def _subsets(count: int, size: int) -> Indices:
    return np.array(list(combinations(range(count), size)))


def least_squares_weights(gram: Floats, columns: Indices) -> Floats:
    """Of those columns, in the fit to the last."""
    return np.linalg.lstsq(gram[columns[:, None], columns], gram[columns, -1])[0]


def separating_sums(
    table: Floats,
    gains: Floats,
    current: Floats | None,
    merit: Merit,
    least: float | None,
    price: float,
    plain: int,
) -> Iterator[tuple[Indices, Floats]]:
    """Some columns of `table`, a row to a step, and their weights; one choice for each size.

    `current` is each step's distance from the present boundary. `merit` gives the most that a cut
    on some values can gain, and where that cut lies. Logistic regression is dear, so least squares
    must first gain `least`, or with None clearly more than one column does. A further term must
    gain `price` more. The first `plain` columns are preferred.
    """
    near = _nearest(gains, len(gains) if current is not None else 2 * len(gains), current)
    gram, before = np.cov(np.column_stack([table[near], np.sign(gains[near])]).T), 1.0
    subsets = list(best_subsets(gram, MOST_TERMS, plain))
    for columns, left in subsets[:_FEW_TERMS] + subsets[_FEW_TERMS:][-1:]:
        if least is None:
            alone = merit(table[:, columns[0]])[0]
            least = alone + _CLEARLY * (gains.clip(0).sum() - alone)
        is_worthwhile = len(columns) == 2 or (len(columns) > 2 and left < _WORTHWHILE * before)
        rough = table[:, columns] @ least_squares_weights(gram, columns) if is_worthwhile else None
        if rough is not None and (gained := merit(rough)[0]) > least:
            least = gained + price
            weights = _focused(table[:, columns], gains, near, merit)
            if weights.all():
                yield columns, weights
        before = left


def _focused(table: Floats, gains: Floats, rows: Indices, merit: Merit) -> Floats:
    """Slips far from the boundary would tilt it, so each fit is on the steps nearest the last."""
    best, count = (-np.inf, np.zeros(table.shape[1])), len(gains)
    while gains[rows].min() < 0 < gains[rows].max():
        weights, _ = logistic(table[rows], gains[rows])
        gained, cut = merit(table @ weights)
        if gained <= best[0]:
            break
        is_settled = gained - best[0] < _SETTLED * (gains.clip(0).sum() - gained)
        best = gained, weights
        if (count := count // 5) < 40 or is_settled or gained >= gains.clip(0).sum():
            break
        rows = _nearest(gains, count, table @ weights - cut)
    return best[1]


def _nearest(gains: Floats, count: int, distances: Floats | None) -> Indices:
    """About so many steps nearest a boundary, with both kinds among them, thinned for speed."""
    parts = []
    for side in (np.flatnonzero(gains > 0), np.flatnonzero(gains < 0)):
        if len(side) > count // 2 and distances is not None:
            side = np.sort(side[np.argpartition(np.abs(distances[side]), count // 2)[: count // 2]])
        parts.append(side[:: len(side) // _FITTED_STEPS + 1])
    return np.concatenate(parts)


def logistic(table: Floats, gains: Floats) -> tuple[Floats, float]:
    """The weights and the intercept of the log odds that a step gains."""
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    centred = table - (means := table.mean(axis=0))
    scale = centred.std(axis=0) + 1e-300
    model = LogisticRegression(C=1e3, solver="newton-cholesky", max_iter=12, tol=1e-3)
    with (
        warnings.catch_warnings(),
        config_context(assume_finite=True, skip_parameter_validation=True),
    ):
        warnings.simplefilter("ignore")  # separable steps never converge, and need not
        model.fit(centred / scale, gains > 0)
    weights = model.coef_[0] / scale
    return weights, float(model.intercept_[0] - weights @ means)
