"""Fresh learning problems: random traces, sorted into two sets by a formula."""

import numpy as np

import smtl
from smtl.syntax import nodes as n
from smtl.syntax.traversal import fold

NAMES = [*"abcdefghijklmnopqrst"]
# The families of the samples2LTL and Scarlet benchmarks: Dwyer's patterns, subsets and subwords.
FAMILIES = [
    "G !a",
    "F b -> (!a U b)",
    "G(b -> G !a)",
    "G !a | F(a & F b)",
    "G(a & (!b -> (!b U (c & !b))))",
    "F b -> (a U b)",
    "G(b -> G a)",
    "F a | F b | F c",
    "F a & F b & F c & F d",
    "F a & F b & F c & F d & F e",
    "F(a & F(b & F c))",
    "F(a & F(b & F(c & F d)))",
    "F(a & F(b & F(c & F(d & F e))))",
    "G !a | F(a & F b) | G !d | F(c & F d)",
    "G(a -> F b)",
    "G(a -> X(!a U b))",
    "G((a & !b & F b) -> (!c U b))",
    "F(a & X(b & X c))",
    "F(a & F b) & F(c & F d)",
]
# Formulas for long traces, with how long a feature stays true, and false, on average.
PLANTED = [
    ("F(c & X G[0,20;0.8] a)", 10, 30),
    ("F(k & X G[0,37;0.65] !m)", 30, 10),
    ("G(c -> F[0,12] a)", 5, 6),
    ("G[0.35](a given c)", 5, 10),
]


def nodes_of(formula):
    """One for each atom and operator, and two for each number that bounds an operator."""

    def count(node, parts):
        match node:
            case n.Number():
                return 2 * (node.value != 0 and node != n.INFINITY)
            case n.Compare():
                return 1
            case n.Bounds():
                return sum(parts)
            case n.Chain():
                return sum(parts) + len(parts) - 1
        return 1 + sum(parts)

    return fold(smtl.parse(formula), count)


def short_steps(rng, count, length, features, words=False):
    """Each step is one letter with `words`. Otherwise each trace has its own density."""
    if words:
        return rng.integers(features, size=(count, length, 1)) == np.arange(features)
    density = rng.choice([0.02, 0.1, 0.3, 0.5, 0.5, 0.7, 0.9, 0.98], (count, 1, features))
    return rng.random((count, length, features)) < density


def runs(rng, count, length, features, on, off):
    """Features that stay true for `on` steps on average, and false for `off`."""
    steps = np.empty((count, length, features), bool)
    state = rng.random((count, features)) < on / (on + off)
    for t in range(length):
        steps[:, t] = state
        state = state ^ (rng.random(state.shape) < np.where(state, 1 / on, 1 / off))
    return steps


def traces_from(steps):
    return smtl.Traces.from_arrays(steps, NAMES[: steps[0].shape[1]])


def sorted_by(formula, steps, each):
    """The first `each` traces that satisfy the formula, and as many that do not."""
    holds = smtl.check(formula, traces_from(steps))
    sides = steps[holds][:each], steps[~holds][:each]
    assert min(map(len, sides)) >= each / 4, f"too few traces on one side of {formula}"
    return sides


def short_problem(formula, seed, length=10, each=100, words=False):
    used = max(NAMES.index(letter) for letter in formula if letter in NAMES) + 1
    steps = short_steps(np.random.default_rng(seed), 200 * each, length, used + 1, words)
    return sorted_by(formula, steps, each)


def long_problem(formula, rng, on, off):
    """250 traces a side, of 250 steps and 20 features."""
    return sorted_by(formula, runs(rng, 3000, 250, 20, on, off), 250)


def flipped(sides, share, seed):
    """The same traces, with this share on the wrong side."""
    steps = np.concatenate(sides)
    ours = np.arange(len(steps)) < len(sides[0])
    wrong = np.random.default_rng(seed).permutation(len(steps)) < round(share * len(steps))
    return steps[ours ^ wrong], steps[ours == wrong]


def errors_of(formula, sides):
    ours, theirs = (smtl.check(formula, traces_from(side)) for side in sides)
    return int((~ours).sum() + theirs.sum())
