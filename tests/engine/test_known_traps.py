"""Cases on which other temporal-logic tools have gone wrong."""

import itertools
import multiprocessing
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smtl
from smtl.engine import reference
from smtl.engine.threads import for_each
from tests.support import SAMPLES, traces_of, verdicts


@pytest.mark.parametrize(
    ("formula", "trace", "expected"),
    [
        ("a U[2,2] b", "a=011 b=001", "000"),
        ("a U[1,2] b", "a=110 b=001", "110"),
        ("a U[1,2;1] b", "a=110 b=001", "110"),
        ("a U[0.5] b", "a=0 b=1", "1"),
        ("F[0,2] a", "a=0010", "1110"),
        ("G[0,5] a", "a=111", "111"),
        ("G[0,5;1.0] a", "a=111", "000"),
        ("G[3,5] a", "a=00", "11"),
        ("F[3,5] a", "a=11", "00"),
        ("X a", "a=01", "10"),
        ("WX a", "a=01", "11"),
        ("G(F x and F not x)", "x=0101", "0000"),
        ("a U b", "a=111 b=000", "000"),
        ("a W b", "a=111 b=000", "111"),
        ("a -> b -> c", "a=0 b=0 c=0", "1"),
        ("G(x -> X F y)", "x=00 y=00", "11"),
        ("F(C and X G[0,200;0.9] A)", "C=10 A=00", "00"),
        ("F(C and X G[0,200;0.9] A)", "C=01 A=00", "00"),
        ("G !a", "a=00?", "111"),
        ("a | !a", "a=1?", "10"),
    ],
)
def test_verdicts(both_layouts, formula, trace, expected):
    assert verdicts(formula, trace) == expected


def test_seven_of_25_meets_a_rate_of_28_percent():
    assert smtl.check(
        "G[0.28] a", traces_of("a=" + "1" * 7 + "0" * 18, "a=" + "1" * 6 + "0" * 19)
    ).tolist() == [True, False]


def test_until_on_every_short_trace():
    every = [
        np.array(bits, bool).reshape(-1, 2)
        for size in range(1, 5)
        for bits in itertools.product([0, 1], repeat=2 * size)
    ]
    traces = smtl.Traces.from_arrays(every, ["a", "b"])
    rows = [[{"a": a, "b": b} for a, b in trace.tolist()] for trace in every]
    for low, high in itertools.combinations_with_replacement(range(4), 2):
        for rate in ("", ";0.5", ";1"):
            formula = smtl.parse(f"a U[{low},{high}{rate}] b")
            found = [steps.tolist() for steps in smtl.evaluate(formula, traces)]
            assert found == [reference.evaluate(formula, trace) for trace in rows]


def test_a_short_trace_is_judged_the_same_beside_longer_ones():
    for formula in ("G[0,5] a", "G[0.9] a", "F !a", "WX WX false", "H a", "G[2,9;0.1] a"):
        alone = smtl.evaluate(formula, traces_of("a=11"))[0]
        assert (smtl.evaluate(formula, traces_of("a=0000000", "a=11"))[1] == alone).all()


def test_an_empty_trace_counts():
    traces = smtl.Traces.from_arrays([np.ones((2, 1)), np.ones((0, 1))], ["a"])
    assert smtl.check("F a", traces).tolist() == [True, False]
    assert smtl.check("G !a", traces).tolist() == [False, True]


def test_evaluation_is_pure():
    matrix = np.array([[1], [1], [0]], bool)
    matrix.flags.writeable = False
    traces = smtl.Traces.from_arrays([matrix], ["a"])
    smtl.evaluate("G[0,1] a", traces)[0][:] = False
    assert smtl.evaluate("G[0,1] a", traces)[0].tolist() == [True, False, False]
    assert matrix.tolist() == [[True], [True], [False]]


def _search(_=None):
    session = smtl.Session(agent=SAMPLES / "agent.csv", random=SAMPLES / "random.csv")
    return session.run("strategies on agent against random")["formula"].to_list()


def test_several_threads_get_the_same_answer():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(_search, range(4))) == [_search()] * 4


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_forked_after_a_query_can_query():
    matrices = list(np.random.default_rng(0).random((2000, 300, 2)) < 0.5)
    traces = smtl.Traces.from_arrays(matrices, ["a", "b"])
    expected = smtl.check("a U[1,9;0.7] b", traces)

    def child():
        os._exit(int((smtl.check("a U[1,9;0.70] (b & b)", traces) != expected).any()))

    process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
    process.start()
    process.join(120)
    assert process.exitcode == 0


def test_an_interrupt_stops_the_work_not_yet_begun():
    begun = []

    def work(item):
        begun.append(item)
        if item >= 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        for_each(range(1000), work)
    assert len(begun) < 4 + os.cpu_count()
