"""Clock bounds, aggregates, text, quantifiers and margins, held to the reference and the engine."""

import pickle
import random
from datetime import datetime, timedelta

import numpy as np
import pytest

import smtl
from smtl.engine import reference
from smtl.monitor import Monitor, StepMonitor, ValueMonitor
from tests.engine.generators import Formulas, loaded, trace
from tests.monitor.feeding import at_each_step, on_the_trace, told_by, values_of
from tests.support import needs

ROUNDS = 120
FORMULAS = {
    "clock": lambda make: make.formula(3, make.flag),
    "nested clocks": lambda make: " ".join(
        [*(make.pick("FG") + Formulas(make.rng.random(), 1).bounds() for _ in "123"), "a"]
    ),
    "values": lambda make: make.formula(1, lambda: f"{make.value()} {make.pick('<>=')} 1.125"),
    "counts": lambda make: make.formula(1, lambda: counted(make)),
    "labels": lambda make: make.formula(2, make.label_test),
    "quantifiers": lambda make: make.formula(make.pick([0, 0, 1]), make.quantified),
    "guarded quantifiers": lambda make: guarded(make),
    "ordered variables": lambda make: (
        f"{make.pick(['forall', 'exists'])} v in key: "
        + make.formula(2, lambda: make.pick(["x < v", "key = v", "a", "upcoming(key, b) = v"]))
    ),
}
VALUES = {
    "values": lambda make: make.value(3),
    "margins": lambda make: f"margin({make.formula(3, make.inequality)})",
    "quantified margins": lambda make: (
        f"margin({make.pick(['forall', 'exists'])} v in id: "
        + make.formula(2, lambda: f"id = v {make.pick(['&', '->'])} {make.inequality()}")
        + ")"
    ),
}


def counted(make):
    sides = [f"count{make.bounds()}({make.formula(1, make.flag)})", make.pick(["0", "2", "2.5"])]
    return f" {make.pick(['<', '<=', '>', '>=', '=', '!='])} ".join(make.rng.sample(sides, 2))


def guarded(make):
    """Mostly of the kind whose instances rest between the rows that mention them."""
    column = make.pick(["id", "key"])
    other = make.pick([column, column, f"prev({column})", "k" if column == "id" else "x"])
    event = f"({other} = v & a)"
    tests = [
        f"O{make.bounds()} {event}",
        f"!({column} = v & b) S{make.bounds()} {event}",
        f"past_count{make.bounds()}{event} < 2",
        f"last(x, {event}) <= y",
        f"past_sum(case {{ x: {event}, 0: true }}) > 0",
    ]
    body = (
        f"{make.pick([column, other])} = v -> {make.pick(['', 'Y ', 'Y Y '])}({make.pick(tests)})"
    )
    return f"forall v in {column}: {make.pick(['', '', 'G', 'G[1,4]'])}({body})"


def cases(maker, rounds=ROUNDS):
    for seed in range(rounds):
        make = Formulas(seed)
        yield smtl.parse(maker(make)), trace(make.rng, make.pick([1, 3, 9, 24]))


@pytest.mark.parametrize("kind", FORMULAS)
def test_verdicts_agree_with_the_reference(kind):
    for formula, rows in cases(FORMULAS[kind]):
        holds = reference.evaluate(formula, rows)
        assert at_each_step(formula, rows) == holds, (str(formula), rows)
        assert on_the_trace(formula, rows) is holds[0], (str(formula), rows)


@pytest.mark.parametrize("kind", VALUES)
def test_values_agree_with_the_reference(kind):
    for value, rows in cases(VALUES[kind]):
        wanted, first = reference.values(value, rows), ValueMonitor(value, first=True)
        assert values_of(value, rows) == pytest.approx(wanted), (str(value), rows)
        told = [*map(first.step, rows), first.finish()]
        assert [x for x in told if x] == [{0: pytest.approx(wanted[0])}], (str(value), rows)


@pytest.mark.parametrize("kind", ["clock", "labels", "quantifiers"])
def test_verdicts_agree_with_the_engine_on_rows_of_a_table(kind):
    traces = [trace(random.Random(seed), 40) for seed in range(2)]
    table = loaded(traces)
    for formula, _ in cases(FORMULAS[kind], 12):
        for rows, holds in zip(traces, smtl.evaluate(formula, table), strict=True):
            rows = [row | {name: row[name] or None for name in ("k", "id")} for row in rows]
            assert at_each_step(formula, rows) == holds.tolist(), str(formula)


@pytest.mark.parametrize("kind", FORMULAS)
def test_a_pickled_monitor_goes_on_where_it_was(kind):
    for formula, rows in cases(FORMULAS[kind], 12):
        monitor, half = StepMonitor(formula, missing="skip"), len(rows) // 2
        told = {t: x for row in rows[:half] for t, x in monitor.step(row).items()}
        for each in (pickle.loads(pickle.dumps(monitor)), monitor):
            rest = {t: x for row in rows[half:] for t, x in each.step(row).items()} | each.finish()
            assert told | rest == dict(enumerate(reference.evaluate(formula, rows))), str(formula)


def test_a_long_chain_of_open_steps_pickles():
    monitor = StepMonitor("(F a) U (F b)")
    for _ in range(3000):
        monitor.step({"a": False, "b": False})
    assert len(pickle.loads(pickle.dumps(monitor)).step({"a": False, "b": True})) == 3001


def test_on_an_even_clock_a_verdict_in_seconds_is_at_most_a_step_later_for_each_window():
    """Steps may share a time, so only the step after a window shows that it is over."""
    for seed in range(ROUNDS):
        rng = random.Random(seed)
        outer, inner = (rng.choice(["F{}", "G{}", "a U{}", "O{}", "c S{}", "b R{}"]) for _ in "12")
        text = f"{outer} (c {rng.choice('&|')} ({inner} b))"
        ends = [(low := rng.choice([0, 0, 2]), low + rng.randrange(4)) for _ in "12"]
        steps = text.format(*(f"[{a},{b}]" for a, b in ends))
        timed = text.format(*(f"[{a}00ms,{b}00ms]" for a, b in ends))
        rows = trace(rng, 16, ticks=[0.1], missing=0)
        for kind in (StepMonitor, Monitor):
            when = [first_told(kind(formula), rows) for formula in (steps, timed)]
            assert all(when[1].get(key, 16) <= row + 2 for key, row in when[0].items()), timed


def first_told(monitor, rows):
    when = {}
    for count, row in enumerate(rows):
        told = monitor.step(row)
        for item in told.items() if isinstance(told, dict) else [told] * (told is not None):
            when.setdefault(item, count)
    return when


START = datetime(2024, 3, 1)


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("time", [0.1, 0.1 + 0.2 + 0.1, 0.5]),
        ("time", [1_700_000_000.1, 1_700_000_000.4, 1_700_000_000.5]),
        ("time", np.array([100.1, 100.4, 100.5], np.float32)),
        ("time_ms", [100, 400, 500]),
        ("timestamp", [1_700_000_000_100, 1_700_000_000_400, 1_700_000_000_500]),
        ("seen", [START + timedelta(milliseconds=x) for x in (100, 400, 500)]),
        ("seen", np.datetime64(START) + np.array([100, 400, 500], "timedelta64[ms]")),
        ("time", [f"2024-03-01T00:00:00.{x}Z" for x in (1, 4, 5)]),
    ],
)
def test_the_clock_is_found_and_read_as_load_does(name, times):
    rows = [{name: time, "a": i == 0} for i, time in enumerate(times)]
    assert at_each_step("O[0,0.3s] a", rows) == [True, True, False]


def test_the_clock_can_be_named():
    rows = [{"time": 0, "elapsed": x, "a": x == 0} for x in (0, 60, 61)]
    assert told_by(StepMonitor("O[0,1min] a", time="elapsed"), rows) == [True, True, False]


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ([{}], 'this row has no clock\n  hint: give the monitor time="COLUMN"'),
        ([{"time": 2.0}, {"time": 1.0}], "the clock time runs backwards at step 1"),
        ([{"time": 2.0}, {"time": None}], "the clock time has no value"),
        ([{"time": 2.0}, {"time": float("nan")}], "the clock time has no value"),
        ([{"time": "noon"}], "neither numbers nor dates"),
    ],
)
def test_a_wrong_clock_is_refused_and_changes_nothing(rows, told):
    monitor = Monitor("F[0,5s] a")
    with pytest.raises(smtl.Error, match=told):
        for row in rows:
            monitor.step(row | {"a": False})
    assert monitor.steps == len(rows) - 1


def test_a_count_is_judged_as_soon_as_it_passes_its_limit():
    monitor = Monitor("count(error) <= 2")
    assert [monitor.step({"error": x}) for x in (1, 0, 1, 1)] == [None, None, None, False]


def test_a_regex_does_not_backtrack():
    assert Monitor('regex(text, "^(a+)+$")').step({"text": "a" * 5000 + "!"}) is False
    with pytest.raises(smtl.Error, match="not a regular expression that can be run"):
        Monitor('regex(text, "(?=a)")')


def test_names_and_labels_never_become_code():
    text = "{0}'); raise SystemExit #STEP_BITS"
    monitor = Monitor(f'G(`{text}` = "{text}" & contains(`{text}`, "{text}"))')
    assert [monitor.step({text: label}) for label in (text, text, "other")] == [None, None, False]
    assert "SystemExit" not in monitor._runner._stepper.source


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            'forall f in id: (k = "close" & id = f -> '
            'Y(!(k = "close" & id = f) S (k = "open" & id = f)))',
            'forall[f]. ({k: "close", id: *f} implies '
            'pre(not {k: "close", id: *f} since {k: "open", id: *f}))',
        ),
        (
            'exists f in id: (k = "close" & id = f & O[1,4](k = "open" & id = f))',
            'exists[f]. ({k: "close", id: *f} and once[1:4] {k: "open", id: *f})',
        ),
    ],
)
def test_quantifiers_agree_with_reelay_at_once(ours, theirs):
    peer = needs("reelay").discrete_timed_monitor(theirs, condense=False)
    monitor, rng, seen = StepMonitor(ours), random.Random(0), set()
    for t in range(600):
        row = {"k": rng.choice(["open", "close", "read"]), "id": f"f{rng.randrange(1 + t // 40)}"}
        seen.add(verdict := peer.update(row)["value"])
        assert monitor.step(row) == {t: verdict}
    assert seen == {True, False}


@pytest.mark.parametrize(
    "rule",
    [
        "G(id = v -> !(x < prev(last(x, id = v))))",
        "G(id = v & x > 0 -> O[0,500](id = v))",
        "G(id = v -> past_count(id = v) <= 3)",
        "G(id = v & x < 0 -> F[0,9](id = v))",
    ],
)
def test_a_step_runs_few_instances_however_many_values_there_are(rule):
    monitor = Monitor(f"forall v in id: {rule}")
    assert {monitor.step({"id": i, "x": i}) for i in range(300)} == {None}
    (sliced,) = (x for x in monitor._runner.saved().run.state if hasattr(x, "instances"))
    assert (len(sliced.homes), len(sliced.instances) < 8) == (300, True)


def test_a_variable_that_is_not_only_compared_has_a_limit(monkeypatch):
    monkeypatch.setattr("smtl.monitor.streams.instances.MAX_REPLAYED", 5)
    monitor = Monitor("forall v in x: G(x < v + 100)")
    with pytest.raises(smtl.Error, match="x has over 5 values"):
        for x in range(6):
            monitor.step({"x": x})
    with pytest.raises(smtl.Error, match="x has over 5 values"):
        monitor.finish()
