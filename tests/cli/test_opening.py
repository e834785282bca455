"""Piped input, `-c` and files take one path."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import SAMPLES, run_smtl

CHECK = 'check F(status = "delivered") on agent'
SCRIPT = f'load "{SAMPLES.as_posix()}/agent.csv" as agent; # a comment; or two\n{CHECK}'


def modules_after(*arguments):
    program = (
        "import atexit, sys; from smtl.cli.main import invoke;"
        "atexit.register(lambda: print(*sys.modules)); invoke()"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return set(done.stdout.splitlines()[-1].split())


def test_a_pipe_a_file_and_an_argument_give_the_same_plain_data(tmp_path):
    (tmp_path / "s.smtl").write_text(SCRIPT)
    outputs = {
        run_smtl("--format", "csv", input="\ufeff" + SCRIPT.replace("\n", "\r\n")).stdout,
        run_smtl("run", tmp_path / "s.smtl", "--format", "csv").stdout,
        run_smtl("run", "-c", SCRIPT, "--format", "csv").stdout,
    }
    row = ',"F(status = ""delivered"")",89,100,0.89'
    assert outputs == {f"group,formula,satisfied,total,p\n{row}\n"}


def test_files_are_loaded_before_piped_input_under_usable_names(tmp_path):
    (tmp_path / "runs").mkdir()
    for name in ("runs/1.csv", "my agent.csv", "runs/my agent.csv"):
        (tmp_path / name).write_text("a\n1\n0\n")
    files = ("runs/1.csv", "my agent.csv", "runs/my agent.csv")
    text = "check a on runs; check a on my_agent; check a on my_agent_2"
    done = run_smtl(*files, "--format", "json", input=text, cwd=tmp_path)
    assert [json.loads(line)["rows"][0]["p"] for line in done.stdout.splitlines()] == [1, 1, 1]


def test_a_failure_in_a_pipe_names_its_line():
    done = run_smtl(input=f"{SCRIPT};\ncheck F batery on agent")
    assert done.returncode == 2
    assert "<stdin>:3:9" in done.stderr
    assert "89" in done.stdout
    assert "\x1b" not in done.stdout + done.stderr


def test_a_failed_assertion_shows_a_counterexample():
    done = run_smtl(SAMPLES / "agent.csv", input='assert G(obstacle -> action = "wait") on agent')
    assert (done.returncode, done.stdout) == (1, "")
    assert "trace 0 fails at step 18" in done.stderr
    assert "× false, and decides" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "there is no file absent.csv"),
        (["stratgies"], "No such command"),
        ([f"{i}.csv" for i in range(20)], "quote the glob"),
    ],
)
def test_bad_arguments(arguments, message):
    done = run_smtl(*arguments, input="")
    assert done.returncode == 2
    assert message in done.stderr


def test_output_does_not_depend_on_the_locale(tmp_path):
    (tmp_path / "t.csv").write_text("速さ\n1\n", "utf-8")
    narrow = {**os.environ, "PYTHONIOENCODING": "ascii"}
    done = run_smtl("t.csv", input="describe t", cwd=tmp_path, env=narrow, encoding="utf-8")
    assert "速さ" in done.stdout


def test_nothing_heavy_is_imported_before_it_is_needed():
    assert not modules_after("--help") & {"numba", "polars", "numpy", "rich"}
    unneeded = {"matplotlib", "rich", "jinja2", "prompt_toolkit", "sklearn"}
    assert not modules_after("run", "-c", SCRIPT, "--format", "json") & unneeded


def test_a_quick_exit_still_runs_the_handlers_of_libraries():
    program = (
        "import atexit, sys; from smtl.cli import main; invoke = main.invoke;"
        "main.invoke = lambda: (atexit.register(print, 'tidied', file=sys.stderr), invoke());"
        "main.main()"
    )
    for formula, status in (("F a", 0), ("F (", 2)):
        done = subprocess.run(
            [sys.executable, "-c", program, "parse", formula], capture_output=True, text=True
        )
        assert (done.returncode, done.stderr.splitlines()[-1]) == (status, "tidied")
        assert bool(done.stdout) == (status == 0)
