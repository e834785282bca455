"""Commands take all of `load`'s options, and hints are spelled for where the user is."""

import inspect
import subprocess
import sys
from pathlib import Path

import click
import polars as pl
import pytest
from click.testing import CliRunner

import smtl
from smtl.cli import main
from smtl.cli.jobs import JobCommand
from smtl.cli.shared import format_option
from smtl.statements import described
from tests.support import SAMPLES


@click.command(cls=JobCommand)
@click.argument("file")
@click.argument("statement")
@click.option("--actions")
@click.option("--horizon")
@format_option
def ask(job, file, statement, actions, horizon):
    job.load(t=file)
    job.show(job.run(statement))


def asked(*arguments):
    return CliRunner().invoke(ask, list(map(str, arguments)))


def test_the_statement_and_python_have_the_same_options():
    in_python = set(inspect.signature(smtl.load).parameters) - {"source", "folder"}
    assert {setting.name for setting in described("load").options} == in_python


def test_every_command_that_loads_has_them_all():
    context = click.Context(main.smtl)
    named = [main.smtl.get_command(context, name) for name in ("strategies", "diff", "why")]
    for command in filter(None, [main.with_files, *named]):
        flags = {flag for parameter in command.get_params(context) for flag in parameter.opts}
        assert {f"--{setting.name}" for setting in described("load").options} <= flags


def test_the_options_reach_the_reader(tmp_path):
    file = tmp_path / "log.dat"
    file.write_text("who|v|w\na|1,5|nil\na|2,5|3\nb|0,5|4\n")
    options = "--input-format csv --separator | --decimal , --trace who --missing nil --no-stream"
    question = "check F(`the speed` = 2.5) & missing(w) on t"
    done = asked(file, question, *options.split(), "--rename", "v=the speed", "--format", "csv")
    assert done.stdout.splitlines()[1].endswith(",1,2,0.5")


def test_a_hint_is_spelled_for_each_interface(tmp_path):
    file = tmp_path / "days.csv"
    file.write_text("day,x\n01/02/2024,1\n03/04/2024,2\n")
    error = asked(file, "describe t").exception
    assert (error.hint, error.span) == ('say --dates "day first" or --dates "month first"', None)
    with pytest.raises(smtl.Error, match='say dates = "day first" or'):
        smtl.Session().run(f'load "{file}" as t')
    with pytest.raises(smtl.Error, match=r'dates = "month first" \(in a call of smtl.load'):
        smtl.Session(t=file)


def test_python_gets_its_own_values():
    with pytest.raises(smtl.Error, match=r'unmoved = \["steer", "throttle"\]'):
        smtl.load(pl.DataFrame({"steer": [0.5, 1.5], "x": [1, 2]}), observed="after")


def test_a_hint_about_a_formula_keeps_its_spelling(tmp_path):
    file = tmp_path / "keys.csv"
    file.write_text("key,x\ngold,1\niron,2\n")
    assert 'key = "gold"' in asked(file, "check gold on t").exception.hint
    assert "--actions GLOB" in asked(file, "strategies on t").exception.hint


@pytest.mark.parametrize(
    ("word", "expands"), [("strategies", False), ("*.csv", False), ("lint", True)]
)
def test_on_windows_a_glob_of_traces_stays_whole(word, expands, monkeypatch):
    seen = {}
    monkeypatch.setattr(sys, "argv", ["smtl", word, "runs/*"])
    monkeypatch.setattr(main.smtl, "main", lambda **settings: seen.update(settings))
    with pytest.raises(SystemExit):
        main.invoke()
    assert seen["windows_expand_args"] is expands


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no full device to write to")
@pytest.mark.parametrize(
    "arguments", [["parse", "F a"], ["run", "-c", f'load "{SAMPLES}/agent.csv" as t; describe t']]
)
def test_output_to_a_full_disk_is_an_error(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "smtl", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("error: cannot write the output: No space left on device\n")
