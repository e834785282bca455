"""A constant or a short linear formula for each rule of a continuous action."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from smtl.analysis.scores import Floats
from smtl.analysis.search.decision_lists import predicates as p
from smtl.analysis.search.decision_lists.coding import Conjunctions, ListCode
from smtl.analysis.search.decision_lists.sample import StepSample
from smtl.analysis.search.decision_lists.sums import MOST_TERMS, best_subsets, least_squares_weights
from smtl.analysis.thresholds import number, roundest
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices

LARGEST_TERM = 1e30  # least squares would overflow, so a larger value counts as a gap
_POINT_MASS = 0.03  # a value at this share of the steps is a setting of its own
_FLOOR = 0.005  # of the variance; explaining less than this is not worth a word
_RELEVANCE = 0.02  # nats a step: a test must take a twenty-fifth off the squared error
_TERM_SIZE = 0.5
_FEWEST_STEPS = 20
_COMPARED_STEPS = 2000  # formulas are fitted to all of a rule's steps, and compared on so many


@dataclass(frozen=True, eq=False)
class LinearFit:
    """`intercept + weights · table[:, columns]`, held within `limits`."""

    columns: Indices
    weights: Floats
    intercept: float
    limits: tuple[float, float] = (-np.inf, np.inf)
    fallback: float = 0

    def predict(self, table: Floats) -> Floats:
        """For each row of the table. Where a term is missing, it gives `fallback`."""
        line = np.clip(table[:, self.columns] @ self.weights + self.intercept, *self.limits)
        return np.where(np.isnan(line), self.fallback, line)


def unit_of(amounts: Floats) -> float:
    """1, or else a power of ten in which the squares of these neither overflow nor vanish."""
    largest = np.abs(amounts[np.isfinite(amounts)]).max(initial=0)
    if largest < np.finfo(float).tiny or 1 / LARGEST_TERM < largest < LARGEST_TERM:
        return 1
    return float(f"1e{np.floor(np.log10(largest)):.0f}")


class LinearCode(ListCode):
    """Measures lists by their squared error, as the code length of Gaussian noise."""

    def __init__(
        self, sample: StepSample, amounts: Floats, terms: Sequence[p.Observable], candidates: int
    ) -> None:
        known, self.terms = np.isfinite(amounts), list(terms)
        super().__init__(sample, np.where(known, 0, -1), candidates)
        self.given, self.unit, self.candidates = amounts, unit_of(amounts), candidates
        self.amounts = np.where(known, amounts, 0).astype(float) / self.unit
        self.steps = int(known.sum())
        by_term = np.array([sample.values(term) for term in self.terms], float)
        self.table = (
            np.where(np.abs(by_term) > LARGEST_TERM, np.nan, by_term).reshape(-1, len(known)).T
        )
        self.variance = float(self.amounts[known].var()) + 1e-300
        values, counts = np.unique(self.amounts[known], return_counts=True)
        self.settings = values[counts >= max(3, _POINT_MASS * self.steps)]
        is_limit = counts >= max(3, min(_POINT_MASS * self.steps, 10 * np.median(counts)))
        low, high = (values[end].item() if is_limit[end] else None for end in (0, -1))
        self.limits = -np.inf if low is None else low, np.inf if high is None else high
        self._fit_region = lru_cache(1024)(self._fit_packed)
        self._given_by = lru_cache(32)(lambda fit: fit.predict(self.table))

    def fits(self, rules: Conjunctions) -> list[tuple[LinearFit, float]]:
        """Each rule's formula, with its squared error."""
        return [self._fit_region(bits.tobytes()) for bits in self.regions(rules)]

    def trend(self) -> p.WeightedSum | None:
        """The sum that one rule alone would give, if it has several terms."""
        fit = self.fits(())[0][0]
        order = np.argsort(-np.abs(fit.weights))
        terms = tuple(self.terms[j] for j in fit.columns[order])
        weights = fit.weights[order] / fit.weights[order[:1]]
        return p.WeightedSum(terms, tuple(weights.tolist())) if len(terms) > 1 else None

    def unexplained(self, rules: Conjunctions) -> float:
        """1 - R² on the sample."""
        return sum(error for _, error in self.fits(rules)) / self.steps / self.variance

    def data_length(self, rules: Conjunctions) -> float:
        terms = sum(len(fit.columns) for fit, _ in self.fits(rules))
        noise = self.steps / 2 * np.log(self.unexplained(rules) + _FLOOR)
        return float(noise + terms * _TERM_SIZE * self.price(0))

    def price(self, data_length: float) -> float:
        return super().price(0) + _RELEVANCE * self.steps

    def savings(self, rules: Conjunctions, place: int, others: Indices, rows: Indices) -> Floats:
        squares = self.errors(rules, others, rows) ** 2 - self.errors(rules, place, rows) ** 2
        return squares * self.variance / (2 * self._noise(rules))

    def squared_errors(
        self, rules: Conjunctions, places: Indices, rows: Indices, groupings: Indices
    ) -> Iterator[float]:
        errors = self.errors(rules, places, rows)
        for sums in (errors, *(np.bincount(units, errors) for units in groupings)):
            yield float(sums @ sums)

    def errors(self, rules: Conjunctions, places: Indices | int, rows: Indices) -> Floats:
        """In deviations, what the rule in its place misses at each of these steps."""
        given = np.array([self._given_by(fit) for fit, _ in self.fits(rules)])
        return (self.amounts[rows] - given[places, rows]) / self.variance**0.5

    def formulas(self, rules: Conjunctions) -> Iterator[n.Expr]:
        """What each rule gives, in round numbers."""
        for bits, (fit, _) in zip(self.regions(rules), self.fits(rules), strict=True):
            rows = np.flatnonzero(self.sample.unpack(bits))
            fit = self._rounded(fit, self.table[rows], self.amounts[rows], self._noise(rules))
            terms = [self.terms[j].value for j in fit.columns]
            weights = map(self._in_own_unit, (*fit.weights, fit.intercept))
            value = p.linear_formula(list(zip(weights, (*terms, None), strict=True)))
            for name, limit in zip(("max", "min"), map(self._in_own_unit, fit.limits), strict=True):
                value = n.Call(name, (value, number(limit))) if np.isfinite(limit) else value
            yield value

    def regimes(self, count: int) -> Indices:
        """Classes for a search to tell apart: each setting, and `count` for the other steps.

        Those are the lines of a mixture of regressions, fitted by hard expectation-maximisation.
        """
        classes = np.where(
            self.classes < 0, -1, count + np.searchsorted(self.settings, self.amounts)
        )
        rows = np.flatnonzero((self.classes >= 0) & ~np.isin(self.amounts, self.settings))
        table, amounts = self.table[rows], self.amounts[rows]
        nearest = self.levels(count, rows)
        for _ in range(8 * (count > 1 and len(rows) > 20 * count)):
            fits = [self._fit(table[nearest == k], amounts[nearest == k])[0] for k in range(count)]
            nearest = np.argmin([np.abs(fit.predict(table) - amounts) for fit in fits], axis=0)
        classes[rows] = nearest
        return classes

    def levels(self, count: int, rows: Indices) -> Indices:
        """Which of `count` equally common levels the amount has at each of these steps."""
        amounts = self.amounts[rows]
        cuts = np.quantile(amounts, np.arange(1, count) / count) if len(rows) else []
        return np.searchsorted(cuts, amounts)

    def _in_own_unit(self, value: float) -> float:
        return value if self.unit == 1 else float(f"{value * self.unit:.12g}")

    def _noise(self, rules: Conjunctions) -> float:
        return self.variance * (self.unexplained(rules) + _FLOOR)

    def _fit_packed(self, region: bytes) -> tuple[LinearFit, float]:
        rows = np.flatnonzero(self.sample.unpack(np.frombuffer(region, np.int64)))
        return self._fit(self.table.T.take(rows, axis=1).T, self.amounts[rows])

    def _fit(self, table: Floats, amounts: Floats) -> tuple[LinearFit, float]:
        """A term must take a twentieth off the rule's own error, and count in the whole's."""

        stride = len(amounts) // _COMPARED_STEPS + 1
        some, their_amounts = table[::stride].copy(), amounts[::stride]

        def cost(fit: LinearFit) -> float:
            size = len(fit.columns) + np.isfinite(fit.limits).sum() / 4
            stake = 0.05 + 2 * self.price(0) * _TERM_SIZE / max(1, len(amounts)) / 10
            error = float(((fit.predict(some) - their_amounts) ** 2).sum())
            return (error + _FLOOR * self.variance * len(some)) * (1 + stake) ** size

        fits = [
            LinearFit(np.zeros(0, int), np.zeros(0), float(amounts.mean()) if len(amounts) else 0)
        ]
        fits += [replace(fits[0], intercept=each) for each in self.settings.tolist()]
        slack = 1e-5 * self.variance**0.5
        whole = np.flatnonzero(~np.isnan(table).any(axis=0))
        for fit in _least_squares(table, amounts, whole):
            line = fit.predict(some)
            is_held = line.min() < self.limits[0] - slack or line.max() > self.limits[1] + slack
            fits.append(replace(fit, limits=self.limits) if is_held else fit)
        is_free = (self.limits[0] < amounts) & (amounts < self.limits[1])
        if not is_free.all():  # the line shows only where it is not held at a limit
            free = _least_squares(table[is_free], amounts[is_free], whole)
            fits += [replace(fit, limits=self.limits) for fit in free]
        best = min(
            fits, key=lambda fit: cost(fit) * (0.9 if fit in fits[1:][: len(self.settings)] else 1)
        )
        return best, float(((best.predict(table) - amounts) ** 2).sum())

    def _rounded(self, fit: LinearFit, table: Floats, amounts: Floats, noise: float) -> LinearFit:
        def merit(tried: LinearFit) -> float:
            return -float(((tried.predict(table) - amounts) ** 2).sum()) / (2 * noise)

        def with_weight(fit: LinearFit, j: int, weight: float) -> LinearFit:
            weights = np.where(np.arange(len(fit.weights)) == j, weight, fit.weights)
            moved = float(table[:, fit.columns].mean(axis=0) @ (fit.weights - weights))
            return replace(fit, weights=weights, intercept=fit.intercept + moved)

        if not len(fit.columns) and fit.intercept in self.settings:
            return replace(fit, intercept=float(f"{fit.intercept:.7g}"))
        price = 1 + _RELEVANCE * len(amounts) / 5
        for j, weight in enumerate(fit.weights.tolist()):
            best = roundest(weight, lambda w, fit=fit, j=j: merit(with_weight(fit, j, w)), price)  # type: ignore[misc]
            fit = with_weight(fit, j, best)
        intercept = roundest(fit.intercept, lambda b: merit(replace(fit, intercept=b)), price)
        low, high = (float(f"{limit:.7g}") for limit in fit.limits)
        line = replace(fit, intercept=intercept, limits=(-np.inf, np.inf)).predict(table)
        limits = low if (line < low).any() else -np.inf, high if (line > high).any() else np.inf
        return replace(fit, intercept=intercept, limits=limits)


def _least_squares(table: Floats, amounts: Floats, whole: Indices) -> Iterator[LinearFit]:
    """On the `whole` columns, which have no gap at any step of the rule."""
    if not len(whole) or len(amounts) < _FEWEST_STEPS:
        return
    both = np.vstack([table.T[whole], amounts])
    gram, means = np.cov(both), both.mean(axis=1)
    for columns, _ in best_subsets(gram, min(MOST_TERMS, len(amounts) // 5)):
        weights = least_squares_weights(gram, columns)
        intercept = float(means[-1] - means[columns] @ weights)
        yield LinearFit(whole[columns], weights, intercept, fallback=means[-1])
