import pandas as pd
import polars as pl
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import smtl


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.display_formatter.active_types = shell.display_formatter.format_types
    shell.user_ns["runs"] = pl.DataFrame({"trace": [0, 0, 1, 1], "a": [0, 1, 0, 0]})
    shell.run_cell("%load_ext smtl").raise_error()
    yield shell
    InteractiveShell.clear_instance()


def run(shell, cell):
    with capture_output() as captured:
        shell.run_cell(cell).raise_error()
    return [output.data for output in captured.outputs]


def test_a_cell_sees_frames_shows_pictures_and_keeps_definitions(shell):
    assert run(shell, "%%smtl\nformula seen = F a") == []
    check, explain = run(shell, "%%smtl steps\ncheck seen on runs; explain seen on runs trace 0")
    assert '<td class="number">0.5</td>' in check["text/html"]
    assert "satisfied" in check["text/plain"]
    assert '<img src="data:image/svg+xml' in explain["text/html"]
    assert shell.user_ns["steps"]["a"].to_list() == [False, True]


def test_a_result_prints_as_it_is_shown(shell):
    (result,) = smtl.Session(runs=shell.user_ns["runs"]).execute("check F a on runs")
    assert str(result).splitlines()[-1].split() == ["F", "a", "1", "2", "0.5"]


def test_a_line_returns_its_table_and_is_not_expanded_as_python(shell):
    run(shell, "a = 0\ntable = %smtl infer F A for A in {a} on runs")
    assert shell.user_ns["table"]["formula"].to_list() == ["F a"]


def test_a_frame_is_read_again_only_when_it_has_changed(shell):
    shell.user_ns["frame"] = frame = pd.DataFrame({"trace": [0, 1], "a": [1, 0]})
    run(shell, "%smtl let good = frame where a")
    run(shell, "t = %smtl check a on frame except good")
    assert shell.user_ns["t"]["total"][0] == 1
    frame.loc[1, "a"] = 1
    run(shell, "t = %smtl check a on frame")
    assert shell.user_ns["t"]["satisfied"][0] == 2


def test_variables_do_not_hide_columns_or_sets(shell):
    shell.user_ns |= {"a": pl.DataFrame(), "part": pl.DataFrame()}
    run(shell, "%smtl let part = runs where F a; check a on part")
    run(shell, "t = %smtl check F a on part")
    assert shell.user_ns["t"]["total"][0] == 1


def test_an_error_stops_the_cell_with_no_traceback(shell):
    with capture_output() as captured:
        outcome = shell.run_cell("%%smtl\nassert F a on runs")
    assert not outcome.success
    assert "<cell>:1:8" in captured.stdout
    assert "Traceback" not in captured.stdout
    assert "<img" in captured.outputs[0].data["text/html"]
