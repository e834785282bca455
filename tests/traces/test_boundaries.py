import re

import numpy as np
import polars as pl
import pytest

import smtl
from tests.traces.support import CASES, along, refused


def table(**columns):
    return pl.DataFrame({**columns, "x": range(len(next(iter(columns.values()))))})


def traces_of(frame, **options):
    """The rows of each trace."""
    return along(smtl.load(frame, **options), "x")


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("episodes/d3rlpy2.h5", 3),
        ("episodes/terminal-runs.hdf5", 3),
        ("episodes/flat.json", 2),
        ("episodes/lerobot.parquet", 2),
        ("episodes/rlds.npz", 2),
        ("tables/vector-env.csv", 93),
        ("tables/vector-env-steps.csv", 4),
        ("tables/case.csv", 2),
        ("tables/r-table.txt", 1),
        ("tables/pandas-split.json", 2),
    ],
)
def test_how_many_traces_each_case_has(name, count):
    assert len(smtl.load(CASES / name)) == count


def test_a_terminal_flag_that_stays_set_at_the_goal():
    traces = smtl.load(CASES / "episodes/terminal-runs.hdf5")
    assert smtl.check("F reward = 1", traces).tolist() == [True, False, True]


def test_environments_that_number_their_own_episodes():
    traces = smtl.load(CASES / "tables/vector-env-steps.csv")
    assert along(traces, "action") == [["L"] * 2, ["R"] * 3, ["L"] * 2, ["R"]]
    assert traces.formed_by == ("env", "episode")


def test_a_temperature_orders_nothing():
    traces = smtl.load(CASES / "tables/temperature.csv")
    assert (along(traces, "T"), traces.step_column) == ([[21.5, 23.1, 22.4, 20.9]], None)


PAIRS, WHOLE, ALTERNATE = [[0, 1], [2, 3]], [[0, 1, 2, 3]], [[0, 2], [1, 3]]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"done": [0, 1, 0, 1]}, PAIRS),
        ({"done": [None, True, None, True]}, PAIRS),
        ({"terminated": [0, 1, 0, 0], "truncated": [0, 0, 0, 1]}, PAIRS),
        ({"is_first": [1, 0, 1, 0]}, PAIRS),
        ({"step": [0, 1, 0, 1], "done": [0, 1, 0, 1]}, PAIRS),
        ({"step": [5, 6, 7, 8], "done": [0, 1, 0, 0]}, PAIRS),
        ({"done": [1, 1, 1]}, [[0], [1], [2]]),
        ({"done": [0, 1, 1, 0, 1]}, [[0, 1], [2], [3, 4]]),
        ({"done": [0, 1, 1, 0, 1, 1]}, [[0, 1, 2], [3, 4, 5]]),
        ({"done": [False, True, None, False, True, None]}, [[0, 1, 2], [3, 4, 5]]),
        ({"truncated": [0, 1, 0, 0]}, WHOLE),
        ({"done": [0, 3, 5, 9]}, WHOLE),
        ({"episode": [1] * 4, "done": [0, 0, 1, 1]}, WHOLE),
        ({"episode": [1, 1, 2, 2], "done": [0, 0, 1, 0]}, PAIRS),
        ({"episode": [1] * 4, "step": [0, 1, 2, 3], "done": [0, 1, 0, 1]}, WHOLE),
        ({"episode": [1] * 4, "step": [0, 1, 0, 1], "done": [0, 1, 0, 1]}, PAIRS),
        ({"env": [0, 1, 0, 1]}, ALTERNATE),
        ({"env_id": [0, 1] * 3, "done": [0, 1, 1, 0, 0, 1]}, [[0, 2], [1], [3, 5], [4]]),
        ({"env": ["test", "test", "live", "live"]}, WHOLE),
        ({"env": [0, 1, 0, 1], "episode": [7, 8, 7, 8]}, ALTERNATE),
        ({"seed": [1, 1, 2, 2], "episode": [0] * 4, "step": [0, 1, 0, 1]}, PAIRS),
        ({"run": ["a", "b", "a", "b"], "time": [0, 0, 1, 1]}, ALTERNATE),
        ({"episode": [0] * 4, "step": [0, 1, 2, 3], "player": [0, 1, 0, 1]}, WHOLE),
        ({"case": [1, 1, 2, 1, 2, 2], "worker": list("ababab")}, [[0, 1, 3], [2, 4, 5]]),
        ({"episode": [0] * 4, "step": range(4), "run": [0, 1, 1, 0]}, WHOLE),
        ({"T": [21, 23, 22, 20]}, WHOLE),
        ({"T": ["hot", "cold", "hot", "hot"]}, WHOLE),
        ({"T": [1, 0, 3, 2]}, [[1, 0, 3, 2]]),
        ({"steps": [900, 4000, 30, 900]}, WHOLE),
        ({"t": [0.2, 0.1, 0.0, 0.3]}, [[2, 1, 0, 3]]),
        ({"time": [0, 1, 2, 3], "t": [21.5, 23.1, 22.4, 20.9]}, WHOLE),
        ({"time": [5, 9, 7, 8]}, WHOLE),
    ],
)
def test_what_the_rows_show_is_read(columns, expected):
    assert traces_of(table(**columns)) == expected


@pytest.mark.parametrize(
    ("columns", "cause", "answers"),
    [
        (
            {"episode": [0] * 4, "done": [0, 1, 0, 1]},
            "done is set at row 2",
            {'end = "done"': PAIRS, 'trace = "episode"': WHOLE},
        ),
        (
            {"run": [1, 1, 2, 2]},
            "run changes within the trace, at row 3",
            {'trace = "run"': PAIRS, 'trace = ""': WHOLE},
        ),
        (
            {"episode": [0] * 4, "step": [0, 0, 1, 1], "car_id": list("abab")},
            "is each car_id a trace",
            {'trace = ["car_id", "episode"]': ALTERNATE, 'trace = "episode"': WHOLE},
        ),
        (
            {"time": [0.0, 0.5, 0.0, 0.5]},
            "time starts over, at row 3",
            {'recurring = "split"': PAIRS, 'recurring = "join"': WHOLE},
        ),
        ({"index": [0, 1, 0, 1]}, "index starts over", {'recurring = "split"': PAIRS}),
        (
            {"episode": [0, 0, 1, 1, 0, 0]},
            "trace 0 comes again after others, at row 5",
            {
                'recurring = "split"': [*PAIRS, [4, 5]],
                'recurring = "join"': [[0, 1, 4, 5], [2, 3]],
            },
        ),
        (
            {"episode": [0, 0, 1, 1, 0, 0], "step": range(6)},
            "trace 0 comes again after others, at row 5",
            {'recurring = "split"': [*PAIRS, [4, 5]]},
        ),
        (
            {"step": [0, 1, 0, 1], "done": [0, 0, 1, 0]},
            "starts its steps over",
            {'recurring = "split"': PAIRS},
        ),
        (
            {"t": [21.5, 23.1, 20.2, 20.9]},
            "t goes back at row 3",
            {'step = "t"': [[2, 3, 0, 1]], 'step = ""': WHOLE, 'recurring = "split"': PAIRS},
        ),
    ],
)
def test_what_they_leave_open_is_asked_and_each_answer_works(columns, cause, answers):
    frame = table(**columns)
    with refused(cause) as raised:
        smtl.load(frame)
    for answer, expected in answers.items():
        assert answer in raised.value.hint
        values = re.findall('"(.*?)"', answer)
        option = {answer.split()[0]: values if len(values) > 1 else values[0]}
        assert traces_of(frame, **option) == expected


def test_environments_in_a_column_of_any_name():
    frame = table(slot=[0, 1] * 4, done=[0, 0, 1, 0, 0, 0, 0, 1])
    with refused('(?s)slot takes its values in turn.*end = "done".*trace = "slot"'):
        smtl.load(frame)
    assert traces_of(frame, trace="slot", end="done") == [[0, 2], [1, 3, 5, 7], [4, 6]]
    assert len(traces_of(table(slot=[0, 1] * 4, done=[0, 1] * 4))) == 4


def test_what_the_user_says_is_not_doubted():
    assert traces_of(table(done=[0, 1, 0, 1], env=[0, 1, 0, 1]), trace="") == WHOLE


def test_a_header_that_comes_again_with_nothing_else_to_go_by(load):
    text = "x,y\n0,a\n1,a\nx,y\n2,b\n3,b\n"
    with refused("the header comes again, at line 5"):
        load(text)
    assert along(load(text, recurring="split"), "x") == PAIRS
    assert along(load(text, recurring="join"), "x") == WHOLE


@pytest.mark.parametrize("kept", ["env episode step", "env episode", "env done", "env step done"])
def test_a_vector_environment_however_it_was_logged(kept):
    random, rows, counts = np.random.default_rng(0), [], [[0, 0] for _ in range(3)]
    for x in range(300):
        episode, step = counts[x % 3]
        done = bool(step and random.random() < 0.2)
        rows.append({"env": x % 3, "episode": episode, "step": step, "done": done, "x": x})
        counts[x % 3] = [episode + 1, 0] if done else [episode, step + 1]
    frame = pl.DataFrame(rows)
    expected = frame.group_by("env", "episode", maintain_order=True).agg("x")["x"].to_list()
    assert traces_of(frame.select(*kept.split(), "x")) == expected


@pytest.mark.parametrize(
    "columns", [{"done": [0, 1, 0, 1]}, {"env": [0, 1, 0, 1]}, {"T": [1.5, 2.5, 4.0, 9.0]}]
)
def test_streaming_weighs_the_same_evidence(tmp_path, columns):
    table(**columns).write_parquet(tmp_path / "run.parquet")
    if "T" in columns:
        assert smtl.load(tmp_path / "run.parquet", stream=True).step_column is None
    else:
        with refused("cannot be streamed"):
            smtl.load(tmp_path / "run.parquet", stream=True)


@pytest.mark.parametrize(("last", "expected"), [(0, None), (7, 7)])
def test_the_padding_on_the_last_step_of_rlds_is_no_action(tmp_path, last, expected):
    steps = [
        {"is_first": i == 0, "is_last": i == 1, "observation": i, "action": action}
        for i, action in enumerate([3, last])
    ]
    pl.DataFrame({"steps": [steps, steps], "won": [1, 0]}).write_parquet(tmp_path / "a.parquet")
    for source in (tmp_path / "a.parquet", pl.DataFrame(steps * 2)):
        assert along(smtl.load(source), "action") == [[3, expected]] * 2
