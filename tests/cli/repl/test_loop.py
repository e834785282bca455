"""The prompt, driven through a pseudo-terminal."""

import json
import re
import shutil

import pytest

from tests.cli.repl.terminal import CTRL_C, CTRL_R, ENTER, TAB, UP, Terminal
from tests.support import ROOT, SAMPLES, run_smtl

# About 10^9 candidates, each a pass over every trace: minutes of work.
ENDLESS = (
    "infer F(obstacle U[0,a;0.5] (!obstacle U[0,b;0.5] G[0,c;0.5] obstacle)) "
    "for a in {1..999}, b in {1..999}, c in {1..999} on agent"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return shutil.copytree(SAMPLES, tmp_path_factory.mktemp("repl") / "data")


@pytest.fixture(scope="module")
def running(folder):
    terminal = Terminal("agent.csv", folder=folder, XDG_STATE_HOME=str(folder / ".state"))
    yield terminal
    terminal.process.close(force=True)


@pytest.fixture
def repl(running):
    running.clear()
    yield running
    if running.line != "smtl>":
        running.type(CTRL_C)


def counts(screen):
    return re.search(r"(\d+) +(\d+) +[\d.]+$", screen, re.MULTILINE).groups()


def test_a_file_on_the_command_line_is_loaded_and_in_the_bar(repl):
    repl.wait("agent: 100 traces")
    assert counts(repl.enter('check F(status = "delivered") on agent')) == ("89", "100")


def test_tab_completes_words_columns_labels_sets_and_paths(repl):
    repl.type(f"che{TAB} F(stat{TAB} = ")
    repl.wait(lambda: '"crashed"' in repl.text and '"stranded"' in repl.text)
    repl.type(f"del{TAB}) on ag{TAB}")
    repl.wait(lambda: repl.line == 'smtl> check F(status = "delivered") on agent')
    repl.type(f'; load "ran{TAB} as other{ENTER}')
    repl.wait("other: 100 traces (by episode)")
    assert counts(repl.text) == ("89", "100")


def test_unfinished_input_continues_on_the_next_line(repl):
    repl.type(f"F(obstacle and{ENTER}")
    repl.wait(lambda: repl.line == "   ..")
    repl.type(f"# a comment; with a semicolon{ENTER}battery < 0){ENTER}")
    repl.wait("satisfied")
    repl.wait_for_prompt()
    assert counts(repl.text) == ("0", "100")


def test_a_comment_does_not_hold_complete_input_back(repl):
    assert counts(repl.enter("F(obstacle) # note (")) == ("100", "100")
    assert counts(repl.enter("check F(obstacle) on agent; # note (")) == ("100", "100")


def test_a_fault_is_underlined_in_place_and_fails_at_once(repl):
    repl.type("F(obstacle))")
    repl.wait("but found `)`")
    row = repl.screen.buffer[0]
    marked = [
        column for column in range(6, 18) if row[column].underscore and row[column].fg == "red"
    ]
    assert marked == [17]
    assert row[6].fg == "magenta"
    repl.type(ENTER)
    repl.wait("<prompt>:1:12")


def test_a_blank_line_gives_up_on_unfinished_input(repl):
    assert "error:" in repl.enter(f"check F(obstacle{ENTER}")


def test_an_error_loses_nothing(repl):
    repl.enter("formula low = battery < 25")
    screen = repl.enter("check F batery on agent")
    assert "did you mean battery?" in screen
    assert "Traceback" not in screen
    assert counts(repl.enter("check F low on agent")) == ("99", "100")


def test_an_interrupt_stops_infer_and_keeps_the_definitions(repl):
    repl.enter("formula blocked = obstacle")
    repl.clear()
    repl.type(ENDLESS + ENTER)
    repl.wait(lambda: re.search(r"\d+%", repl.text))
    repl.type(CTRL_C)
    repl.wait("Interrupted")
    assert counts(repl.enter("check F blocked on agent")) == ("100", "100")


def test_history_is_recalled_searched_and_private(repl, folder):
    repl.enter("check F(distance = 7) on agent")
    repl.enter("list")
    repl.type(UP)
    repl.wait(lambda: repl.line == "smtl> list")
    repl.type(CTRL_C)
    repl.clear()
    repl.type(f"{CTRL_R}= 7")
    repl.wait("check F(distance = 7) on agent")
    repl.type(ENTER)
    repl.wait(lambda: repl.line.startswith("smtl> check"))
    history = folder / ".state" / "smtl" / "history"
    assert "distance = 7" in history.read_text()
    assert history.stat().st_mode & 0o077 == 0


def test_help_list_and_timing(repl):
    assert "permutations" in repl.enter("help infer")
    repl.enter("let kinds = {obstacle}")
    assert "let kinds = {obstacle}" in repl.enter("list")
    repl.enter("timing")
    assert re.search(r"Time: \d+\.\d+ s", repl.enter("formula t = true"))
    assert "off" in repl.enter("timing")


def test_a_saved_script_repeats_the_session_from_its_own_folder(folder, tmp_path):
    terminal = Terminal("agent.csv", folder=folder, XDG_STATE_HOME=str(tmp_path))
    terminal.enter("check nonsense on agent")
    terminal.enter('F(status = "delivered") # no semicolon')
    (tmp_path / "mine.smtl").write_text("# by hand")
    assert "exists" in terminal.enter(f'save "{tmp_path}/mine.smtl"')
    for _ in range(2):
        assert "Saved 2 statements" in terminal.enter(f'save "{tmp_path}/again.smtl"')
    assert terminal.leave() == 0
    assert (tmp_path / "mine.smtl").read_text() == "# by hand"
    repeated = run_smtl("run", tmp_path / "again.smtl", "--format", "json")
    assert json.loads(repeated.stdout)["rows"][0]["satisfied"] == 89


def test_the_prompt_comes_before_heavy_imports_and_needs_no_home(tmp_path):
    program = (
        "import sys; from smtl.cli.repl.background import WarmUp; from smtl.cli.main import main\n"
        "start = WarmUp.start\n"
        "def noting(self):\n"
        "    if self._thread.ident is None:\n"
        "        open('early', 'w').write(' '.join(sys.modules))\n"
        "    start(self)\n"
        "WarmUp.start = noting; main()"
    )
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "home")
    terminal = Terminal(folder=tmp_path, python=("-c", program), HOME=nowhere, XDG_STATE_HOME="")
    assert "no traces" in terminal.enter("F a")
    assert terminal.leave() == 0
    early = set((tmp_path / "early").read_text().split())
    assert "prompt_toolkit" in early
    assert not early & {"numba", "polars", "numpy", "matplotlib"}


def test_the_exchanges_in_the_manual_are_real(repl):
    text = (ROOT / "docs" / "usage.md").read_text("utf-8")
    exchanges = re.findall(r"^smtl> ([^\n]*)\n(.*?)(?=^smtl>|^```)", text, re.MULTILINE | re.DOTALL)
    assert exchanges
    for typed, printed in exchanges:
        screen = " ".join(repl.enter(typed).split())
        for line in printed.splitlines():
            assert " ".join(line.split()).strip("… ") in screen
