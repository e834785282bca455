"""Places the one boundary of an agent whose odds change gradually, as a softmax policy's do.

There the count of right choices hardly depends on the weights, and its peak is mostly noise. The
likelihood of a logistic model fixes them far better.
"""

from functools import partial

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode
from smtl.analysis.search.decision_lists.sums import logistic
from smtl.analysis.thresholds import Threshold, roundest

_BLURRED = 0.1  # of the steps lie on the wrong side
_HALF_DIGIT = 0.25  # nats, so that rounding off a digit moves a number by a standard error at most
_SURE = 2  # standard errors, by which the new boundary may not be right less often


def graded(code: ListCode, rules: Conjunctions) -> Conjunctions:
    """A list of one weighted sum, fitted by likelihood if that suits it. Any other, as it is."""
    if len(rules) != 1 or len(rules[0]) != 1 or not (total := p.sum_in(rules[0][0].predicate)):
        return rules
    sample, (first, other) = code.sample, code.counts(rules).argmax(axis=1)
    table = np.array([sample.values(term) for term in total.readings], float).T
    kept = np.isin(code.classes, (first, other)) & (np.abs(table) < 1e100).all(axis=1)
    table, signs = table[kept], np.where(code.classes[kept] == first, 1.0, -1.0)

    def right(rules: Conjunctions) -> Floats:
        return 1.0 * (sample.unpack(rules[0][0].bits)[kept] == (signs > 0))

    if len(np.unique(signs)) < 2 or right(rules).mean() > 1 - _BLURRED:
        return rules
    weights, intercept = logistic(table, signs)
    scale, price = weights[0], _HALF_DIGIT * code.design_effect
    weights, cut = _rounded(table, signs * scale, weights / scale, -intercept / scale, price)
    if not weights.all():
        return rules
    total = p.WeightedSum(total.readings, tuple(weights.tolist()))
    test = p.Intervals(total, (Threshold(float(cut)),), bool(scale < 0))
    gains = right(new := ((sample.test(test),),)) - right(rules)
    return new if gains.sum() > -_SURE * np.linalg.norm(gains) else rules


def _likelihood(slopes: Floats, distances: Floats) -> float:
    return -float(np.logaddexp(0, -slopes * distances).sum())


def _rounded(
    table: Floats, slopes: Floats, weights: Floats, cut: float, price: float
) -> tuple[Floats, float]:
    """Each weight in turn, with the cut moved to make up for it; then the cut."""
    means = table.mean(axis=0)
    centred, offset = table - means, cut - means @ weights

    def merit(j: int, weight: float) -> float:
        tried = np.where(np.arange(len(weights)) == j, weight, weights)
        return _likelihood(slopes, centred @ tried - offset)

    for j in range(1, len(weights)):
        weights[j] = roundest(float(weights[j]), partial(merit, j), price)
    values = table @ weights
    return weights, roundest(
        offset + means @ weights, lambda x: _likelihood(slopes, values - x), price
    )
