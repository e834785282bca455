"""Futures within one another, whose steps settle in any order."""

import pickle
import random

import pytest

import smtl
from smtl.engine import reference
from smtl.monitor import Monitor, StepMonitor
from tests.engine.generators import trace
from tests.monitor.earliest import settled

LEAVES = [*"abcabc", "!a", "G[1,3;0.7] b", "G[0.5] c", "G[1,inf;0.5](X a given b)"]


def tangled(rng, depth, timed):
    """`timed` is the share of windows that are on the clock."""

    def bounds():
        low, width = rng.choice([0, 0, 0, 1, 2]), rng.choice([0, 1, 2, 3, 6, None])
        unit = "00ms" if rng.random() < timed else ""
        return f"[{low}{unit},{'inf' if width is None else f'{low + width}{unit}'}]"

    def part():
        return f"({tangled(rng, rng.choice([depth - 1, rng.randrange(depth)]), timed)})"

    if not depth:
        return rng.choice(LEAVES)
    operator = rng.choice([*"FFFGGGUUROHS", "X", "WX", "Y", "W", "&", "|", "|", "->", "<->"])
    left = part() if operator in ("U", "R", "S", "W", "&", "|", "->", "<->") else ""
    return f"{left} {operator}{bounds() if operator in 'FGUROHS' else ''} {part()}"


def cases(timed, rounds):
    for seed in range(rounds):
        rng = random.Random(seed)
        text = rng.choice(["{}", "{}", "G({})", "G(c -> ({}))"])
        formula = smtl.parse(text.format(tangled(rng, rng.choice([1, 2, 2, 3, 3, 4]), timed)))
        share, rows = rng.choice([0.2, 0.5, 0.85]), trace(rng, 10, missing=0)
        yield formula, [row | {name: rng.random() < share for name in "abc"} for row in rows]


def told_after_each(formula, rows):
    """What is known after each row, once checked against the reference and the rule's own."""
    whole, each, known = Monitor(formula), StepMonitor(formula), [{}]
    for row in rows:
        news = each.step(row)
        assert not news.keys() & known[-1].keys(), str(formula)
        known.append(known[-1] | news)
        assert whole.step(row) is known[-1].get(0), str(formula)
    holds = reference.evaluate(formula, rows)
    assert known[-1] | each.finish() == dict(enumerate(holds)), str(formula)
    assert whole.finish() is holds[0], str(formula)
    return known[1:]


def assert_earliest(formula, rows):
    for count, told in enumerate(told_after_each(formula, rows), 1):
        assert [told.get(t) for t in range(count)] == settled(formula, rows[:count]), str(formula)


def test_verdicts_in_steps_come_as_early_as_they_can():
    for formula, rows in cases(timed=0, rounds=100):
        assert_earliest(formula, rows)


@pytest.mark.parametrize("timed", [0.5, 1])
def test_verdicts_by_the_clock_agree_with_the_reference(timed):
    for formula, rows in cases(timed, rounds=50):
        told_after_each(formula, rows)


@pytest.mark.parametrize(
    "text",
    [
        "F[0,3] a | G[1,2] b",
        "F[0,1] a | F[0,6] G[0,1] b",
        "G(G[0,1] a -> F[0,4] b)",
        "a U[1,4] b & G[0,3;0.5] c",
        "F[0,1](a & F[0,5] b)",
        "F[0,1] F[2,5](a | F[0,3] c)",
        "a U[1,2] (b | G[0,4] c)",
        "(b -> F[0,3] c) U[1,4] a",
        "O[1,3](a & F[0,4] b)",
        "G[0,3;0.5] F[0,3] a",
        "X(a & F[0,1](b | G[0,1](c & X(a | F[0,2](b & X c)))))",
    ],
)
def test_each_kind_on_several_traces(text, monkeypatch):
    monkeypatch.setattr("smtl.monitor.streams.ordered.LONGEST_PLAIN", 2)  # so both lists are used
    for _, rows in cases(timed=0, rounds=8):
        assert_earliest(smtl.parse(text), rows)


def test_a_window_of_time_that_holds_no_step_is_false_at_once():
    monitor = StepMonitor("F[1s,2s] F[0,9s] a")
    assert [monitor.step({"time": t, "a": False}) for t in (0.0, 3.0)] == [{}, {0: False}]


def test_a_pickled_monitor_keeps_the_windows_that_have_closed(monkeypatch):
    monkeypatch.setattr("smtl.monitor.streams.ordered.LONGEST_PLAIN", 2)
    monitor = StepMonitor("F[0,1](a & F[0,50] b)")
    assert [monitor.step({"a": True, "b": False}) for _ in range(9)] == [{}] * 9
    told = pickle.loads(pickle.dumps(monitor)).step({"a": False, "b": True})
    assert told == dict.fromkeys(range(9), True)


@pytest.mark.parametrize(
    "text", ["G(a -> O[0,5] b)", "G(a -> F[0,1](b & F[0,5] c))", "G(a -> F[0,1s] G[0,0.2s] b)"]
)
def test_a_gap_that_made_no_difference_is_forgotten(text):
    """Until then each row is run twice."""
    monitor = Monitor(text)
    for t in range(40):
        monitor.step({"time": t / 10, "a": t == 6, "b": None if t == 7 else t < 12, "c": t == 9})
    assert (monitor.verdict, monitor._runner.saved().run.twin) == (None, None)
