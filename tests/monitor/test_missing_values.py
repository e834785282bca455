import math
import pickle

import polars as pl
import pytest

import smtl
from smtl.engine import reference
from smtl.monitor import Monitor, StepMonitor, Undecided
from smtl.semantics.gaps import certain
from smtl.semantics.types import Schema
from tests.engine.generators import Formulas, frame, trace
from tests.monitor.feeding import at_each_step, on_the_trace


def heights(*values):
    return [{"z": z} for z in values]


def run(monitor, rows):
    for row in rows:
        monitor.step(row)
    return monitor.finish()


@pytest.mark.parametrize("gap", [None, math.nan])
def test_a_gap_is_not_passed_and_is_named_at_once(gap):
    monitor = Monitor("G(z <= 120)")
    monitor.step({"z": 100.0})
    with pytest.raises(Undecided, match="z is missing at step 1") as failure:
        monitor.step({"z": gap})
    assert (failure.value.column, failure.value.step) == ("z", 1)
    assert 'missing="skip"' in failure.value.hint and "last(z)" in failure.value.hint
    assert pickle.loads(pickle.dumps(failure.value)).step == 1
    assert monitor.step({"z": 100.0}) is None
    with pytest.raises(Undecided, match="z is missing at step 1"):
        pickle.loads(pickle.dumps(monitor)).finish()
    assert monitor.step({"z": 130.0}) is False


@pytest.mark.parametrize(
    "monitor",
    [
        Monitor("G(z <= 120)", missing="skip"),
        Monitor("G(z <= 120)", optional=["z"]),
        Monitor("G(last(z) <= 120)"),
        Monitor("G(missing(z) | z <= 120)"),
        Monitor("F(z > 105)"),
        Monitor("G(step() != 1 -> z <= 120)"),
    ],
)
def test_the_ways_out_and_gaps_that_do_not_matter(monitor):
    assert run(monitor, heights(100, None, 110)) is True


def test_the_gap_that_matters_is_the_one_named():
    rows = [{"z": z, "up": up} for z, up in [(None, False), (90, True), (None, True)]]
    with pytest.raises(Undecided, match="z is missing at step 2\n"):
        run(Monitor("G(up -> z <= 120)"), rows)


@pytest.mark.parametrize("source", ["1 / z", "z / prev(z)", "1 / past_lowest(z)"])
def test_a_value_that_cannot_be_computed_is_a_gap(source):
    with pytest.raises(Undecided, match=r"is missing at step [23]") as failure:
        run(Monitor(f"G({source} < 9)"), heights(1.0, 2.0, 0.0, 1.0))
    assert failure.value.column == source


def test_prev_at_the_first_step_is_no_gap():
    assert run(Monitor("G(z - prev(z) < 5)"), heights(1, 2)) is True


def test_the_closing_row_is_no_gap_unless_another_follows():
    rows = [{"action": 1, "reward": 1.0}, {"action": None, "reward": None}]
    assert run(Monitor("G(reward > 0)"), rows) is True
    with pytest.raises(Undecided, match="reward is missing at step 1"):
        run(Monitor("G(reward > 0)"), rows + rows[:1])


def test_an_empty_label_equals_nothing_but_on_the_closing_row():
    rows = [{"tool": x, "action": x} for x in ("move", None, "", "move", None)]
    assert at_each_step('tool != "move" & missing(tool)', rows) == [False, True, True, False, True]
    assert at_each_step('action != "move"', rows) == [False, True, True, False, False]
    assert on_the_trace('G(action = "move")', rows[3:]) is True
    assert on_the_trace('G(action = "move")', rows) is False


@pytest.mark.parametrize(("a", "b"), [("look", "move"), (3, 4)])
@pytest.mark.parametrize(
    "text",
    [
        "G(tool != prev(tool))",
        "tool != id",
        "F[0,1](id != prev(id))",
        "F[0,1s](tool != prev(tool))",
        "forall r in id: !(id = r)",
        "forall t in tool: count(tool != t) > 2",
    ],
)
def test_empty_cells_before_the_first_value_are_read_as_check_reads_them(text, a, b):
    cells = [(None, None), (None, None), (a, None), (b, a), (a, b)]
    rows = [{"time": t, "tool": tool, "id": id_} for t, (tool, id_) in enumerate(cells)]
    traces = smtl.load(pl.DataFrame(rows))
    assert at_each_step(text, rows) == smtl.evaluate(text, traces)[0].tolist()
    monitor = Monitor(text, missing="fail" if isinstance(a, str) else "skip")
    monitor.step(rows[0])
    assert run(pickle.loads(pickle.dumps(monitor)), rows[1:]) == smtl.check(text, traces)[0]


def test_a_number_that_was_missing_before_its_first_value_is_a_gap():
    monitor = Monitor("G(z != prev(z))")
    assert monitor.step({"z": None}) is None
    with pytest.raises(Undecided, match="z is missing at step 0"):
        monitor.step({"z": 1})


def test_a_failure_does_not_wait_for_a_column_to_show_its_sort():
    monitor = Monitor("G(!crash & id != prev(id))")
    assert monitor.step({"crash": False, "id": None}) is None
    assert monitor.step({"crash": True, "id": None}) is False


def test_what_holds_whether_or_not_a_row_closes_is_told_at_once():
    assert Monitor('F(done | action = "stop")').step({"done": True, "action": None}) is True


def test_a_deadline_is_missed_if_the_event_never_comes():
    rows = [{"t": t, "ask": t == 0, "answer": False} for t in range(3)]
    assert run(Monitor("G(ask -> upcoming(t, answer) - t <= 5)"), rows) is False


def test_a_step_that_rests_on_a_gap_is_not_passed():
    monitor = StepMonitor("H[0,1](z <= 120)")
    assert monitor.step({"z": 100}) == {0: True}
    for step, z in [(1, None), (2, 100)]:
        with pytest.raises(Undecided, match=f"step {step} cannot pass, as z is missing at step 1"):
            monitor.step({"z": z})
    assert monitor.step({"z": 100}) == {3: True}


def outcomes(monitor, rows):
    """True, False, or None where it is undecided."""
    told = {}
    for call in [*(lambda row=row: monitor.step(row) for row in rows), monitor.finish]:
        try:
            answer = call()
        except Undecided as error:
            answer = error.verdicts
        told |= answer if isinstance(answer, dict) else {0: answer}
    return [told.get(t) for t in range(len(rows))]


def test_it_passes_just_what_assert_passes():
    undecided = 0
    for seed in range(150):
        make = Formulas(seed, timed=0.2)
        leaves = [
            make.flag,
            make.inequality,
            make.label_test,
            lambda make=make: f"{make.value(1)} < 1.125",
        ]
        formula = smtl.parse(
            make.pick(["", "G", "!F", "H[0,3]"]) + make.formula(2, make.pick(leaves))
        )
        rows = trace(make.rng, make.pick([2, 6, 14]), missing=0.3)
        rows[0] |= {"k": "red", "id": "p"}  # to the engine, a column with no label at all has gaps
        actions = [make.pick([1, 1, None]) for _ in rows]
        rows = [row | {"action": action} for row, action in zip(rows, actions, strict=True)]
        table = frame([rows])
        traces = smtl.load(
            table.with_columns(action=pl.Series(actions, dtype=pl.Int64)), trace="trace"
        )
        sure = reference.evaluate(certain(formula, Schema(traces)), rows)
        holds = reference.evaluate(formula, rows)
        wanted = [x and (y or None) for x, y in zip(holds, sure, strict=True)]
        assert outcomes(StepMonitor(formula), rows) == wanted, (seed, str(formula))
        assert outcomes(Monitor(formula), rows)[0] is wanted[0], (seed, str(formula))
        undecided += None in wanted
    assert undecided > 10
