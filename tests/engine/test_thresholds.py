"""A sweep over many thresholds gives what trying each of them does."""

import random

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.engine import reference, thresholds
from smtl.engine.grid import Grid, numbers_of
from smtl.engine.search import Search
from smtl.semantics.types import Schema
from smtl.syntax import nodes as n
from smtl.syntax.bounds import range_values
from smtl.syntax.traversal import fill, substitute
from tests.engine import generators as some
from tests.support import SAMPLES


def domain(text):
    return range_values(smtl.parse(f"x in {{{text}}}").choices.items[0])


def template(text, traces, grid):
    holes = {name: n.Parameter(name) for name in grid.domains}
    return Schema(traces).formula(substitute(smtl.parse(text), holes))


def test_sweeps_against_the_reference(monkeypatch):
    monkeypatch.setattr(thresholds, "FEWEST", 3)
    rng, swept = random.Random(0), 0
    rows = [some.trace(rng, length) for length in (1, 4, 7)]
    traces, parse = some.loaded(rows), smtl.parse
    unordered = list(map(parse, ["1", "-2", "2.5", "0", "1.0", "9", "0.5"]))
    for seed in range(90):
        f = some.Formulas(seed)

        def atom(f=f):
            sides = [f.pick(["V", "y", "time", "upcoming(x, a)", "1"]), f.pick(["t", "t", "1 - t"])]
            f.rng.shuffle(sides)
            test = f" {f.pick(['<', '<=', '>', '>=', '=', '!='])} ".join(sides)
            return f.pick([test, test, "a"])

        domains = [("V", [n.Name("x"), n.Name("key")]), ("t", f.pick([unordered, domain("-1..3")]))]
        grid = Grid(dict(domains[:: f.pick([1, -1])]))
        formula = template(f.formula(f.pick([0, 1, 2]), atom), traces, grid)
        search = Search([formula], [traces], grid, per_step=True)
        instances = [fill(formula, grid.binding(c)) for c in range(grid.size)]
        expected = [[sum(reference.evaluate(each, trace)) for trace in rows] for each in instances]
        assert search.tallies()[0].tolist() == expected, str(formula)
        swept += any(isinstance(source, thresholds.Digit) for source in search._sources.instances)
    assert swept > 50


@pytest.mark.parametrize("dtype", [pl.Float32, pl.Float64, pl.Int64])
def test_a_sweep_rounds_as_a_single_comparison_does(both_layouts, dtype):
    values = pl.Series(np.random.default_rng(0).integers(0, 300, 900) / 10).cast(dtype)
    traces = smtl.load(pl.DataFrame({"x": values, "trace": np.arange(900) // 9}))
    grid = Grid({"t": domain("0..30 by 0.1")})
    for op in ("<", "<=", "="):
        found = Search([template(f"F x {op} t", traces, grid)], [traces], grid).verdicts()[0]
        expected = [smtl.check(f"F x {op} {t}", traces).tolist() for t in grid.domains["t"][::7]]
        assert found[::7].tolist() == expected


@pytest.mark.parametrize(
    "text", ["0.001..9 by 0.007", "-5..5 by 1 / 3", "1e15..2e15 by 1e14", "1s..2min by 700ms"]
)
def test_the_floats_of_a_range_are_those_of_its_numbers(text):
    numbers = domain(text)[2:]
    assert numbers_of(numbers).tolist() == [float(number.value) for number in numbers]


@pytest.mark.parametrize("stream", [False, True])
def test_infer_gives_the_same_table(monkeypatch, tmp_path, stream):
    for name in ("agent", "random"):
        pl.read_csv(SAMPLES / f"{name}.csv").write_parquet(tmp_path / f"{name}.parquet")

    def table():
        sets = {path.stem: smtl.load(path, stream=stream) for path in tmp_path.iterdir()}
        return smtl.Session(**sets).run(
            "infer G(battery < x -> F[0,2] action = charge) for x in {1..99 by 0.5} "
            "on agent against random top all"
        )

    swept = table()
    monkeypatch.setattr(thresholds, "FEWEST", 10**9)
    assert swept.equals(table())


def test_a_range_of_bounds_gives_what_a_list_of_them_does():
    rng = random.Random(1)
    traces = some.loaded([some.trace(rng, length) for length in (5, 30, 30)])
    ranges = {"l": domain("0..2"), "h": domain("1..1200")}
    lazy, listed = Grid(ranges), Grid({name: list(values) for name, values in ranges.items()})
    formula = template("F G[l,h;0.6] a | b U[l,h] c", traces, lazy)
    found, expected = (Search([formula], [traces], grid).verdicts() for grid in (lazy, listed))
    assert (found == expected).all()


def test_a_threshold_that_cannot_be_compared_is_refused(robots):
    with pytest.raises(smtl.Error, match="is a label, where a number"):
        robots.run("infer F(action < x) for x in {1..100} on agent")
