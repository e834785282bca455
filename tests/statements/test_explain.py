import pickle

import numpy as np
import polars as pl
import pytest

import smtl
from smtl.display.terminal import show
from smtl.statements.framework.failure import AssertionFailed


def test_a_long_trace_is_shown_whole_and_close_up(capsys, monkeypatch, tmp_path):
    steps = np.arange(100_000)
    frame = pl.DataFrame({"c": steps % 100 == 41, "a": (steps % 100 == 45) & (steps != 73_245)})
    monkeypatch.setenv("COLUMNS", "80")
    text = f'explain G(c -> F[0,10] a) on t into "{tmp_path.as_posix()}/t.svg"'
    (result,) = smtl.Session(t=frame).execute(text)
    show(result)
    screen = capsys.readouterr().out
    sentence = "fails at step 73,241: c holds, and a does not follow within 10 steps"
    assert sentence in " ".join(screen.split())
    assert np.flatnonzero(result.table["decides"]).tolist() == list(range(73_241, 73_252))
    assert len(screen.splitlines()) < 25
    assert max(map(len, screen.splitlines())) <= 80
    _, close_up = screen.split("close up")
    ruler, *_, row_of_a = close_up.splitlines()[:6]
    assert row_of_a.count("×") == 11
    assert row_of_a.index("×") == len("step, close up") + ruler.index("73240") + 1
    assert (tmp_path / "t.svg").stat().st_size < 1_000_000


@pytest.mark.parametrize(
    ("ids", "written"),
    [([5, 7], "7"), ([5, 7], '"7"'), ([5, -7], "-7"), (["x", "b c"], '"b c"'), (["x", "y"], "y")],
)
def test_a_trace_is_found_by_its_id(ids, written):
    session = smtl.Session(t=pl.DataFrame({"trace": ids, "a": [False, True]}))
    assert session.run(f"explain a on t trace {written}")["a"].to_list() == [True]


@pytest.mark.parametrize("written", ["100", "0.5", "1e30", '"x"', "true"])
def test_an_unknown_id_lists_the_known(written, robots):
    with pytest.raises(smtl.Error, match=r"(?s)has no trace.*0, 1, 2, 3, 4 and 95 more"):
        robots.run(f"explain obstacle on agent trace {written}")


def test_with_no_id_the_first_failure_is_explained():
    session = smtl.Session(t=pl.DataFrame({"trace": [3, 4, 5], "a": [True, False, False]}))
    failing, passing = session.execute("explain a on t; explain true on t")
    assert (failing.details.trace, passing.details.trace) == ("4", "3")


def test_a_failed_assertion_carries_the_explanation_of_a_counterexample(robots):
    formula = 'G(obstacle -> action = "wait")'
    with pytest.raises(AssertionFailed, match="trace 0 fails at step 18") as failure:
        robots.run(f"assert {formula} on agent")
    carried = pickle.loads(pickle.dumps(failure.value)).counterexample
    assert carried.table.equals(robots.run(f"explain {formula} on agent trace 0"))


def explained(session, text):
    *_, result = session.execute(text)
    return result.details


def test_a_row_of_check_is_explained_on_a_counterexample(robots):
    robots.run("check F obstacle, G(status != crashed) on agent; let agent = random")
    failing = explained(robots, "explain 2")
    assert (failing.holds, failing.trace in ("67", "82")) == (False, True)
    assert explained(robots, "explain 1").lines[0].formula == "F obstacle"
    assert explained(robots, "explain 2 trace 3").trace == "3"


def test_a_finding_is_explained_on_an_example_from_its_group(robots):
    table = robots.run(
        "split agent by episode >= 50 as halves; infer F(battery < c) for c in {20} on halves"
    )
    for row, is_late in enumerate(table["group"], 1):
        found = explained(robots, f"explain {row}")
        assert (found.holds, int(found.trace) >= 50) == (True, is_late)


def test_a_condition_is_explained_where_it_comes_true(robots):
    table = robots.run("predict action on agent from {battery, obstacle} with depth = 1")
    found = explained(robots, "explain 2")
    assert found.holds
    assert found.lines[1].node == smtl.parse(table["condition"][1])


def test_what_is_checked_by_step_is_explained_at_a_step_that_fails(robots):
    robots.run("check action = wait given obstacle on agent per step")
    assert explained(robots, "explain 1").lines[0].formula == 'G(obstacle -> action = "wait")'


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("explain 1", "no table yet"),
        ("check obstacle on agent; explain 2", "the table of `check` has 1 row"),
        ("describe agent; explain 2", "has no formula or condition"),
    ],
)
def test_a_row_that_cannot_be_explained(robots, script, message):
    with pytest.raises(smtl.Error, match=message):
        robots.run(script)


def test_a_step_that_was_found_is_explained_there(robots):
    row = robots.run("find obstacle & action = move on agent").row(1, named=True)
    found = explained(robots, "explain 2")
    assert (found.holds, found.trace, found.focus) == (True, str(row["trace"]), row["step"])
