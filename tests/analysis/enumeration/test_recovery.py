"""`learn` finds known formulas. Rounds limit the searches, so a slow machine changes nothing."""

import numpy as np
import pytest

import smtl
from tests.analysis.enumeration import problems, public
from tests.analysis.enumeration.problems import errors_of, nodes_of, traces_from

PATIENT = "with seconds = 900"


def best_for(sides, options=""):
    ours, theirs = map(traces_from, sides)
    session = smtl.Session(ours=ours, theirs=theirs)
    return session.run(f"learn on ours against theirs {PATIENT} {options}").row(0, named=True)


def best_in(problem, options=""):
    session = smtl.Session(traces=public.path_of(problem))
    table = session.run(f"learn on traces where positive against rest {PATIENT} {options}")
    return table.row(0, named=True)


def mistakes(formula, problem):
    traces = smtl.load(public.path_of(problem))
    return smtl.check(formula, traces) != smtl.check("positive", traces)


@pytest.mark.parametrize("problem", public.CLEAN)
def test_clean_public_problems(problem):
    best = best_in(problem)
    assert "positive" not in best["formula"]
    assert best["errors"] == mistakes(best["formula"], problem).sum() == 0
    assert best["size"] == nodes_of(best["formula"]) <= public.true_size(problem)


@pytest.mark.parametrize("name", public.SAMPLES2LTL)
def test_public_problems_with_wrong_labels(name):
    best = best_in(f"samples2ltl/misclass-5/{name}", ", rounds = 4")
    assert mistakes(best["formula"], f"samples2ltl/perfect/{name}").mean() <= 0.01


@pytest.mark.parametrize("formula", problems.FAMILIES)
def test_fresh_problems(formula):
    sides = problems.short_problem(formula, seed=11)
    best = best_for(sides)
    assert errors_of(best["formula"], sides) == 0
    assert best["size"] <= nodes_of(formula)


@pytest.mark.parametrize("formula", ["G(b -> G !a)", "F(a & F(b & F c))", "G(a -> F b)"])
def test_fresh_problems_with_wrong_labels(formula):
    sides = problems.short_problem(formula, seed=12, each=150)
    best = best_for(problems.flipped(sides, 0.05, seed=0), ", rounds = 3")
    assert errors_of(best["formula"], sides) <= 3


@pytest.mark.parametrize(("formula", "on", "off"), problems.PLANTED)
def test_planted_windows_and_rates(formula, on, off):
    rng = np.random.default_rng(5)
    taught, fresh = (problems.long_problem(formula, rng, on, off) for _ in range(2))
    best = best_for(taught, ", rounds = 2")
    assert errors_of(best["formula"], fresh) <= 0.05 * sum(map(len, fresh))
    assert best["size"] <= nodes_of(formula)


def test_a_few_very_long_traces():
    formula = "F(a & F[0,3] b)"
    steps = np.random.default_rng(0).random((24, 3000, 2)) < 0.008
    sides = problems.sorted_by(formula, steps, 12)
    assert errors_of(best_for(sides)["formula"], sides) == 0
