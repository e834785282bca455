import enum
import gc
import json
import pickle
import random
import tracemalloc

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.engine import reference
from smtl.monitor import Monitor, StepMonitor
from smtl.syntax import nodes as n
from smtl.syntax import reach, walk
from tests.monitor.earliest import settled
from tests.monitor.feeding import SIGNS, at_each_step, on_the_trace, rows_of
from tests.strategies import random_trace
from tests.support import ROOT, traces_of
from tests.syntax.generators import any_atom, boolean, random_formula

CASES = [json.loads(x) for x in (ROOT / "tests/engine/semantics.jsonl").read_text().splitlines()]
ROUNDS = 360


def test_the_conformance_cases():
    assert len(CASES) == 1500
    for case in CASES:
        rows = rows_of(" ".join(map("=".join, case["trace"].items())))
        formula, holds = smtl.parse(case["formula"]), [sign == "1" for sign in case["holds"]]
        assert at_each_step(formula, rows) == holds, case
        assert on_the_trace(formula, rows) is holds[0], case


def test_finish_agrees_with_check():
    for case in CASES[::25]:
        trace = " ".join(map("=".join, case["trace"].items()))
        checked = smtl.check(case["formula"], traces_of(trace))[0]
        assert on_the_trace(case["formula"], rows_of(trace)) == checked


@pytest.mark.parametrize("atom", [boolean, any_atom])
def test_it_agrees_with_the_reference(atom):
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        formula = random_formula(rng, atom=atom)
        rows = random_trace(np.random.default_rng(seed), rng.choice([1, 2, 5, 14]), missing=0.3)
        holds = reference.evaluate(formula, rows)
        assert at_each_step(formula, rows) == holds, seed
        assert on_the_trace(formula, rows) is holds[0], seed


RATED = ["G[0,3;0.5] a", "G[1,3;0.7] a"]


def nested(rng):
    """Operators within one another, as requirements have them, and as queues can run them."""

    def bounds():
        return rng.choice(["", "[0,1]", "[0,3]", "[1,2]", "[2,2]", "[2,inf]"])

    def other():
        return f"{rng.choice('FG')}{bounds()} c {rng.choice(['&', '|', '->', '| X b |'])} "

    text = rng.choice(["a", f"b {rng.choice('UR')}{bounds()} a", "b W a", *RATED])
    for _ in range(rng.randint(1, 3)):
        around = rng.choice(["", "", "", "!", "c & ", "b -> ", "Y b | ", other()])
        operator = rng.choice(["X", "WX", "F" + bounds(), "G" + bounds(), "F", "G"])
        text = f"{operator}({around}({text}))"
    return smtl.parse(rng.choice(["", "c -> ", other()]) + text)


@pytest.mark.parametrize("make", [random_formula, nested])
def test_a_verdict_comes_as_early_as_each_operator_allows(make):
    for seed in range(ROUNDS // 3 if make is random_formula else ROUNDS):
        formula = make(random.Random(seed))
        rated = [u for u in walk(formula) if isinstance(u, n.Until) and u.bounds and u.bounds.rate]
        if any(reach(u.left).ahead or reach(u.right).ahead for u in rated):
            continue  # these read their operands in order, as the manual says
        rows = random_trace(np.random.default_rng(seed), 8, missing=0)
        monitor, each, told = Monitor(formula), StepMonitor(formula), {}
        for count, row in enumerate(rows, 1):
            told |= each.step(row)
            wanted = settled(formula, rows[:count])
            assert [told.get(t) for t in range(count)] == wanted, seed
            assert monitor.step(row) is wanted[0], seed
        holds = reference.evaluate(formula, rows)
        assert (told | each.finish(), monitor.finish()) == (dict(enumerate(holds)), holds[0]), seed


@pytest.mark.parametrize(
    ("formula", "trace", "answers"),
    [
        ("F a", "a=0010", "??11 1"),
        ("G a", "a=1101", "??00 0"),
        ("G a", "a=11?", "??? 1"),
        ("X a", "a=1", "? 0"),
        ("WX a", "a=1", "? 1"),
        ("F[0,2] a", "a=0001", "??00 0"),
        ("G[0,4;0.6] a", "a=11100", "??111 1"),
        ("G[0,4;0.8] a", "a=01011", "??000 0"),
        ("G[0.5] a", "a=0011", "???? 1"),
        ("a U[0,9;0.8] b", "a=0001 b=0000", "?000 0"),
        ("G(a -> F[0,1] b)", "a=1010 b=0100", "???0 0"),
        ("G(F b & a)", "a=110 b=000", "??0 0"),
        ("F(a & X b | G c)", "a=010 b=001 c=111", "??1 1"),
    ],
)
def test_when_the_answer_comes(formula, trace, answers):
    monitor, signs = (
        Monitor(formula, missing="skip"),
        {value: sign for sign, value in SIGNS.items()},
    )
    steps = "".join(signs[monitor.step(row)] for row in rows_of(trace))
    assert f"{steps} {signs[monitor.finish()]}" == answers


@pytest.mark.parametrize(
    ("kind", "formula"),
    [
        (Monitor, "G(a -> F[0,20] true)"),
        (Monitor, "G(a -> true U[2,9] b | X c | true)"),
        (Monitor, "true U false"),
        (Monitor, "G(a -> F false)"),
        (Monitor, "G(a -> F[0,2s] true) & sum(a) > 0 & margin(G(time >= 0)) > 0"),
        (Monitor, "forall v in a: G(a = v -> O(a = v))"),
        (StepMonitor, "mean[0,3s](a) > past_mean(b) | a U[1s,2s] X b | H[0,2s;0.5] F[0,2] a"),
        (Monitor, "time >= 0 U[0,5] G time >= 0"),
        (Monitor, "G(time = 1 -> F[0,2s] G time >= 0)"),
        (Monitor, "G[0.4] a"),
        (Monitor, "G[2,inf;0.4](F[0,3] a given b)"),
        (Monitor, "G(a -> F[0,2](true & F[0,60] b) | F[0,inf] false)"),
        (StepMonitor, "F[0,2](a & F[0,9] b) & F[0,2s] G[0,1s] c & H[0,2s;0.5] a"),
        (Monitor, "true U[0.4] false"),
        (Monitor, "F[0,5] a & G(O b | true) & final(a) & length() > 3"),
        (StepMonitor, "H(a -> O[3,inf] b) | a S[2,7] b | a S b | Y a | prev(a) | initial(b)"),
        (StepMonitor, "H[0.5] a & H[2,30;0.5](a given b) & true S[0.5] b & a S[3,9;0.5] b"),
        (StepMonitor, "true U[2,9] false | G[3,30;0.5] F[0,4] a | a U[1,30;0.5] X b | a R[0,9] b"),
    ],
)
def test_memory_does_not_grow(kind, formula):
    monitor, rng = kind(formula), random.Random(0)

    def held_after(steps):
        for _ in range(steps):
            answer = monitor.step(
                {name: rng.random() < 0.5 for name in "abc"} | {"time": monitor.steps / 4}
            )
            assert not isinstance(answer, bool)  # a monitor that has answered does no more
        return tracemalloc.get_traced_memory()[0]

    gc.collect()
    tracemalloc.start()
    try:
        assert -held_after(200) + held_after(1200) < 7000  # a pointer a step would be 9,600
    finally:
        tracemalloc.stop()


def test_a_trace_without_steps_is_one_step_of_missing_values():
    assert [Monitor(f).finish() for f in ("F a", "G a", "length() = 1")] == [False, True, True]


def test_values_come_as_numpy_and_python_give_them():
    class Status(enum.StrEnum):
        DONE = "done"

    row = {"a": np.True_, "b": 1, "x": np.array([2.5]), "y": np.nan, "k": Status.DONE}
    assert Monitor('a & b & x = 2.5 & missing(y) & k = "done"').step(row) is True


@pytest.mark.parametrize("formula", ["x <= 0.1", "0.1 = x", "x in {0.1}", "x + 0 <= 0.1", "x > y"])
def test_float32_is_compared_as_in_the_engine(formula):
    frame = pl.DataFrame({"x": np.array([0.1], np.float32), "y": [0.1]})
    assert Monitor(formula).step({"x": np.float32(0.1), "y": 0.1}) == smtl.check(formula, frame)[0]


@pytest.mark.parametrize(
    ("formula", "row", "told"),
    [
        ("G sped", {"speed": 1}, "did you mean speed?"),
        ("G(status != crashd)", {"status": "fine"}, 'if it is a label, write "crashd"'),
        ("G x", {"x": 2}, "x is a number, where true or false is needed"),
        ("G prev(x)", {"x": "no"}, "is a label, where true or false is needed"),
        ("G(x > 1)", {"x": "2"}, "x is a label, where a number is needed"),
        ('G(x != "a")', {"x": 3}, "x has no labels to compare"),
        ("G(x > 1)", {"x": np.zeros(2)}, "x is of type ndarray"),
        ("G(x > 1)", {"x": 10**400}, "does not fit in 64 bits"),
        ("G x", [1], "a row maps names to values"),
    ],
)
def test_a_wrong_row_is_refused_and_changes_nothing(formula, row, told):
    monitor = Monitor(formula)
    with pytest.raises(smtl.Error) as failure:
        monitor.step(row)
    assert told in str(failure.value)
    assert monitor.steps == 0


def test_a_column_keeps_its_kind():
    monitor = Monitor("G(x = y)")
    monitor.step({"x": 1, "y": 1})
    with pytest.raises(smtl.Error, match="and now is 'one'"):
        monitor.step({"x": "one", "y": "one"})


@pytest.mark.parametrize("formula", ["F 3", "nope(a)", "F[0,d] a", "x + 1", 7])
def test_a_wrong_formula_is_refused_at_once(formula):
    with pytest.raises(smtl.Error):
        Monitor(formula)


def test_it_says_which_of_several_rules_failed():
    monitor = Monitor({"slow": "G(speed < 5)", "arrives": "F done", "starts": "speed = 0"})
    assert monitor.step({"speed": 0, "done": False}) is None
    assert monitor.verdicts == {"slow": None, "arrives": None, "starts": True}
    monitor = pickle.loads(pickle.dumps(monitor))
    assert (monitor.step({"speed": 7, "done": False}), monitor.failed) == (False, ["slow"])
    assert (monitor.finish(), monitor.failed, monitor.steps) == (False, ["slow", "arrives"], 2)


def test_rules_that_share_parts_each_get_their_own_verdict():
    for seed in range(40):
        rng = random.Random(seed)
        part = nested(rng)
        texts = [f"{op}({part})" for op in ("", "!", "G", "F", "X", "G !", "c U")]
        rows = random_trace(np.random.default_rng(seed), 9, missing=0.2)
        monitor = Monitor(dict(zip(texts, texts, strict=True)), missing="skip")
        for row in rows:
            monitor.step(row)
        wanted = {text: reference.evaluate(smtl.parse(text), rows)[0] for text in texts}
        assert (monitor.finish(), monitor.verdicts) == (False, wanted), seed


def test_a_subclass_can_have_its_own_step():
    class Doubling(Monitor):
        def step(self, row):
            return super().step({"x": 2 * row["x"]})

    assert Doubling("F(x = 2)").step({"x": 1}) is True


@pytest.mark.parametrize(
    ("wrong", "told"),
    [
        ({"a": 2}, "a is a number, where true or false"),
        ({"x": "2"}, "x was a number, and now is '2'"),
        ({"x": 10**400}, "does not fit in 64 bits"),
        ({"k": 1.5}, "k was a label"),
        ({"x": np.zeros(2)}, "x is of type ndarray"),
    ],
)
def test_a_wrong_row_after_ordinary_ones_is_refused_too(wrong, told):
    monitor, row = Monitor('G(a & x > 1 & k != "bad")'), {"a": 1, "x": 2, "k": "good"}
    assert [monitor.step(row | more) for more in ({}, {"x": np.array([3])}, {})] == [None] * 3
    with pytest.raises(smtl.Error, match=told):
        monitor.step(row | wrong)
    assert (monitor.steps, monitor.finish()) == (3, True)


def test_reset_starts_another_trace():
    monitor = Monitor("F a")
    monitor.step({"a": True})
    assert monitor.finish() is True
    with pytest.raises(smtl.Error, match="finished"):
        monitor.step({"a": True})
    monitor.reset()
    assert (monitor.step({"a": False}), monitor.finish()) == (None, False)


@pytest.mark.parametrize("formula", ["!" * 200 + "a", "a <-> " * 199 + "WX a", "G " * 200 + "a"])
def test_formulas_at_the_limit_of_nesting(formula):
    assert on_the_trace(formula, rows_of("a=11")) is True
