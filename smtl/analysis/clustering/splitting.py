"""Ways to part a group of traces in two, each a weighted sum of habits with a cut in its gap."""

from dataclasses import dataclass

import numpy as np

from smtl.analysis.clustering.gaps import gaps_in
from smtl.analysis.clustering.profiles import Profiles
from smtl.analysis.clustering.rows import Matrix
from smtl.syntax import nodes as n
from smtl.traces.columns import Indices, Mask

MOST_WEIGHTED = 24  # habits in one split
_ROUNDS = 4
_LEAST_T = 4.0  # for a habit to count as differing between the two sides
_LEAST_COVERAGE = 0.6  # or a gap may only part the traces that met a context from the others
_SINGLE_STARTS = 3
_COMPONENT_STARTS = (8, 32, 96)  # so many of the most dispersed habits


@dataclass(frozen=True, eq=False)
class Bisection:
    """One way to part a group in two, with how clear its gap is."""

    habits: Indices  # those that differ most come first
    weights: Matrix
    cut: float
    clarity: float  # of the gap, in standard errors
    side: Mask  # the traces of the group that lie above the cut
    explained: float


def above(strengths: Matrix, weights: Matrix, cut: float) -> Mask:
    """The traces whose weighted sum of habits exceeds the cut."""
    # Not a matrix product, which would round a trace by its place in the matrix.
    total = sum(weight * row for weight, row in zip(weights, strengths, strict=True))
    return np.asarray(total > cut)


def splits_of(profiles: Profiles, group: Indices) -> list[Bisection]:
    """The clearest come first, and each leaves traces on both sides."""
    exact = profiles.strengths[:, group]
    is_plain = np.array([habit.context == n.TRUE for habit in profiles.habits])
    is_covered = is_plain | (profiles.coverage(group) >= _LEAST_COVERAGE)
    usable = is_covered & (np.ptp(exact, axis=1) > 1e-9)
    if not usable.any():
        return []
    ranked = np.flatnonzero(usable)[np.argsort(-profiles.dispersions(group)[usable], kind="stable")]
    values = profiles.blurred[np.ix_(ranked, group)]
    means, deviations = values.mean(axis=1), values.std(axis=1)
    standard = (values - means[:, None]) / deviations[:, None]

    def split(habits: Indices, weights: Matrix, cut: float, clarity: float) -> Bisection:
        side = above(exact[habits], weights, cut)
        return Bisection(habits, weights, cut, clarity, side, profiles.explained(group, side))

    splits = []
    for rows, weights, cut, clarity in _refined(standard, _starts(standard, is_plain[ranked])):
        raw = weights / deviations[rows]
        cut += raw @ means[rows]
        if _agree(above(values[rows], raw, cut), above(exact[ranked[rows]], raw, cut)):
            splits.append(split(ranked[rows], raw, cut, clarity))
    splits.sort(key=lambda split: -split.clarity)
    return splits or [split(ranked[:1], np.ones(1), exact[ranked[0]].mean(), 0.0)]


def _agree(blurred: Mask, exact: Mask) -> bool:
    """Whether a split is the traces' own, and not made by their blurring."""
    return all(0.8 * s.sum() < (s & (blurred == exact)).sum() for s in (blurred, ~blurred))


def _starts(standard: Matrix, is_plain: Mask) -> Matrix:
    """Directions that may show a gap: leading components, and the habits that show one alone."""
    parts = [standard[:count] for count in _COMPONENT_STARTS] + [standard[is_plain][:64]]
    starts = [np.linalg.eigh(part @ part.T)[1][:, :-4:-1].T @ part for part in parts if len(part)]
    singles = np.argsort(-gaps_in(standard).clarity, kind="stable")
    plain = singles[is_plain[singles]]
    return np.vstack([*starts, *(standard[rows[:_SINGLE_STARTS]] for rows in (singles, plain))])


def _refined(standard: Matrix, starts: Matrix) -> list[tuple[Indices, Matrix, float, float]]:
    """Cuts each start, finds the direction that best tells its sides apart, and repeats."""
    sides, seen, found = starts > gaps_in(starts).cuts[:, None], set[bytes](), []
    for _ in range(_ROUNDS):
        fresh = {(side ^ side[0]).tobytes(): side for side in sides if 0 < side.mean() < 1}
        directions = [_discriminant(standard, s) for key, s in fresh.items() if key not in seen]
        seen.update(fresh)
        if not directions:
            break
        projected = np.array([weights @ standard[rows] for rows, weights in directions])
        gaps = gaps_in(projected)
        for direction, cut, clarity in zip(directions, gaps.cuts, gaps.clarity, strict=True):
            found.append((*direction, float(cut), float(clarity)))
        sides = projected > gaps.cuts[:, None]
    return found


def _discriminant(standard: Matrix, side: Mask) -> tuple[Indices, Matrix]:
    """Fisher's, on few habits and with their correlations shrunk, so as not to carve out a gap."""
    count, share = len(side), side.mean()
    centred = side - share
    differences = standard @ centred / (count * share * (1 - share))
    between = differences**2 * share * (1 - share)
    rows = np.argsort(-between, kind="stable")[: np.clip(count // 8, 4, MOST_WEIGHTED)]
    differing = between[rows] * count > _LEAST_T**2 * (1 - between[rows])
    rows = rows[: max(1, differing.sum())]
    residuals = standard[rows] - np.outer(differences[rows], centred)
    within = residuals @ residuals.T / count
    ridge = (within.diagonal() + 1e-3) * (0.05 + 5 * len(rows) / count)
    return rows, np.linalg.solve(within + np.diag(ridge), differences[rows])
