from unittest.mock import patch

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.traces import assembly
from smtl.traces.readers import Settings, Structure, Table
from smtl.traces.stacking import NamedTable, stacked
from tests.traces.support import along, contents, refused


@pytest.mark.parametrize("first", [0, 1, 1000])
@pytest.mark.parametrize("ending", ["", "\n"])
def test_neither_the_first_step_number_nor_the_last_newline_matters(load, first, ending):
    traces = load(f"episode,t,a\n1,{first},1\n1,{first + 1},0\n2,{first},0" + ending)
    assert along(traces, "a") == [[1, 0], [0]]
    assert smtl.check("a & X !a", traces).tolist() == [True, False]


def test_gaps_and_duplicate_steps_are_reported(load, notices):
    assert along(load("step,a\n0,1\n1,2\n1,3\n5,4\n"), "a") == [[1, 2, 3, 4]]
    assert "repeats a value in 1 place, first after 1" in notices[0]
    assert "skips values in 1 place" in notices[1]


def test_a_gap_and_a_duplicate_do_not_cancel(load, notices):
    load("step,a\n0,1\n0,2\n2,3\n")
    assert "repeats" in notices[0]


def test_rows_are_gathered_by_id_and_ordered_by_step(load):
    traces = load("Episode ID,TimeStep,a\nb,1,1\na,0,2\nb,0,3\n")
    assert (traces.ids.to_list(), along(traces, "a")) == (["b", "a"], [[3, 1], [2]])


@pytest.mark.parametrize(
    "ids", [["NA", "null", "nan"], ["007", "7"], ["1.10", "1.1"], ["1e3", "1000"], ["yes", "true"]]
)
def test_ids_that_look_alike_stay_apart(load, ids):
    assert load("trace,a\n" + "".join(f"{each},1\n" for each in ids)).ids.to_list() == ids


def test_ids_beyond_64_bits_stay_apart(load):
    assert len(load(f"trace,a\n{2**70},1\n{2**70 + 1},1\n")) == 2


def test_a_missing_id_is_refused_with_its_line(load):
    with refused("episode has no value in line 4 of run.csv"):
        load("episode,a\n1,1\n\n,2\n")


def test_steps_that_restart_in_one_file_need_a_word(load):
    text = "episode,step,a\n1,0,1\n1,1,2\n1,0,3\n1,1,4\n"
    with refused("(?s)starts its steps over, at line 4 of run.csv.*recurring"):
        load(text)
    assert along(load(text, recurring="split"), "a") == [[1, 2], [3, 4]]
    assert along(load(text, recurring="join"), "a") == [[1, 3, 2, 4]]


def test_an_id_continues_or_restarts_in_the_next_file(write, tmp_path):
    write("2.csv", "episode,step,a\n1,0,1\n2,0,2\n")
    write("10.csv", "EPISODE,Step,A\n1,1,3\n2,0,4\n")
    traces = smtl.load(tmp_path / "*.csv")
    assert along(traces, "a") == [[1, 3], [2], [4]]
    assert traces.ids.to_list() == ["2.csv:1", "2.csv:2", "10.csv:2"]


def test_an_id_in_two_files_without_steps_is_refused(write, tmp_path):
    for name in "ab":
        write(f"{name}.csv", "episode,a\n1,1\n")
    with refused("comes again in another file"):
        smtl.load(tmp_path / "*.csv")


def test_several_columns_make_one_id(load):
    text = "env,episode,step,a\n0,0,0,1\n1,0,0,2\n0,0,1,3\n"
    traces = load(text, trace=["env", "episode"])
    assert (traces.ids.to_list(), along(traces, "a")) == (["0:0", "1:0"], [[1, 3], [2]])
    assert len(load("a,b\nx:y,z\nx,y:z\n", trace=["a", "b"])) == 2


def test_end_flags(load, notices):
    text = "step,won,late\n0,0,0\n1,1,0\n0,0,1\n0,0,0\n"
    assert load(text, end=["won", "late"]).lengths.tolist() == [2, 1, 1]
    assert notices == ["kept, though no end flag closes them: 1 trace"]


def test_end_flags_cut_each_of_several_interleaved_streams(load):
    traces = load(
        "env,a,done\n0,1,no\n1,2,yes\n0,3,yes\n1,4,yes\n0,5,yes\n", trace="env", end="done"
    )
    assert along(traces, "a") == [[1, 3], [2], [4], [5]]


def test_no_trace_runs_from_one_file_into_the_next_for_want_of_a_flag(write, tmp_path):
    write("a.csv", "x,done\n1,1\n2,0\n")
    write("b.csv", "x,done\n3,1\n")
    traces = smtl.load(tmp_path / "*.csv", end="done")
    assert traces.ids.to_list() == ["a.csv:0", "a.csv:1", "b.csv:0"]


def test_an_end_flag_must_be_boolean(load):
    with refused("the end flag x is not Boolean"):
        load("x\n1\n2\n", end="x")


def test_timestamps_order_events_and_ties_keep_file_order(load, notices):
    text = "Case ID,at,a\nA,2024-01-02,1\nA,2024-01-01,2\nA,2024-01-02,3\n"
    assert along(load(text, step="at"), "a") == [[2, 1, 3]]
    assert not notices
    assert along(load(text), "a") == [[1, 2, 3]]
    assert 'step = "at"' in notices[0]


def test_a_file_without_rows_is_an_empty_trace(write, tmp_path):
    write("a.csv", "step,x\n")
    write("b.csv", "step,x\n0,1\n")
    traces = smtl.load(tmp_path / "*.csv")
    assert along(traces, "x") == [[None], [1]]
    assert smtl.check("F x", traces).tolist() == [False, True]


def outcome(files, structure):
    parts = [
        NamedTable(
            str(i), Table(pl.DataFrame(rows, ["trace", "step"], orient="row").with_row_index())
        )
        for i, rows in enumerate(files)
    ]
    try:
        traces, _ = assembly.assemble(stacked(parts, Settings(structure)))
    except smtl.Error as error:
        return error.message
    return traces.ids.to_list(), contents(traces)


ROWS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 3)), min_size=1, max_size=4)


@settings(max_examples=100)
@given(
    st.lists(ROWS.map(sorted) | ROWS, min_size=1, max_size=2),
    st.sampled_from([None, ()]),
    st.sampled_from([None, ""]),
    st.sampled_from([None, "join", "split"]),
)
def test_the_shortcut_for_ordered_rows_agrees_with_the_general_way(files, trace, step, recurring):
    structure = Structure(trace, step, (), recurring)
    with patch.object(assembly, "_as_they_stand", return_value=None):
        expected = outcome(files, structure)
    assert outcome(files, structure) == expected
