"""Lint and a run bind statements with the same code, so they refuse the same ones."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import smtl
from smtl.cli.editing.linting import analyse
from smtl.statements import described
from smtl.syntax.vocabulary import STATEMENT_WORDS
from tests.support import SAMPLES, traces_of


def linted(script, severity="error"):
    found = analyse(script, "test.smtl", Path(), sets=["t", "u"]).findings
    return [each.error.message for each in found if each.severity == severity]


@pytest.fixture
def session():
    return smtl.Session(
        t=traces_of("a=10 action=01", "a=00 action=00"), u=traces_of("a=1 action=1")
    )


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("strategies on t top 3 per z", "`strategies` takes no `per`"),
        ("infer F a on t per trace", "`infer` takes no `per trace`"),
        ("strategies on t against rest", "there is no rest here"),
        ("describe t[0]", "t has no groups"),
        ("describe t except u", "t and u were loaded apart"),
        ("check a on t with horizon = 0", "horizon is a whole number from 1, and not 0"),
        ("infer F a on t having q > 0", "there is no q without a baseline"),
    ],
)
def test_both_refuse(session, script, message):
    assert linted(script) == [message]
    with pytest.raises(smtl.Error) as failure:
        session.run(script)
    assert failure.value.message == message


@pytest.mark.parametrize(
    "script",
    [
        "formula f = a; formula f = b",
        "formula f = a; check f on t; value f = b; check f on t",
        'load "a" as f; describe f; let f = {a}; infer c for c in f on t',
    ],
)
def test_lint_warns_of_a_name_that_is_defined_twice(script):
    assert linted(script, "warning") == ["f is defined twice"]


@pytest.mark.parametrize(
    "search",
    [
        "infer F a on t",
        "strategies on t",
        "chains on t",
        "learn on t against u",
        "predict a on t from {a}",
    ],
)
def test_holdout_takes_the_same_values_everywhere(search):
    refused = [bool(linted(f"{search} with holdout = {share}")) for share in (-0.1, 0, 0.95, 1)]
    assert refused == [True, False, False, True]


def test_the_descriptions_load_no_heavy_library():
    program = (
        "import sys; from smtl.statements import described;"
        "from smtl.syntax.vocabulary import STATEMENT_WORDS;"
        "list(map(described, STATEMENT_WORDS));"
        "print(*{'numpy', 'polars', 'numba', 'rich', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""


@pytest.mark.parametrize(
    "later",
    [
        'load "b.csv" as b',
        'load "./sub/../b.csv" as b',
        'load "*.csv" as b',
        'load "**/b.*" as b',
        'load "link.csv" as b',
        'load "other.csv" as b with labels = "b.csv"',
    ],
)
def test_into_a_later_input_runs_nothing(session, later, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("b.csv").write_text("x\n1\n")
    Path("link.csv").hardlink_to("b.csv")
    script = f'check a on t into "first.md"; check a on t into "b.csv"; {later}'
    assert linted(script) == ["this would overwrite b.csv, which the script reads on line 1"]
    with pytest.raises(smtl.Error, match="would overwrite"):
        session.run(script)
    assert (Path("b.csv").read_text(), Path("first.md").exists()) == ("x\n1\n", False)


def test_a_glob_protects_only_what_it_could_match(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert linted('check a on t into "new.csv"; load "*.csv" as b')
    assert not linted('check a on t into "out/new.csv"; load "*.csv" as b')
    assert not linted('load "*.csv" as b; check a on b into "new.csv"')


SETS = ["agent", "rest", "parts", "parts[true]", "agent[0]", "nowhere", "things", "{obstacle}"]
SETS += ["agent except random", "parts where battery > 0", "sample(agent, 2.5)", "sample(agent)"]
SETS += ["shifted(agent, things, seed = -1)", "shifted(agent, agent)"]
VALUES = ["0", "1", "2", "0.5", "-1", "1000000000", "true", '"paper"', '"ward"', '"step"', '"ab"']
VALUES += ["status", "things", "rest", "random", "2..3", 'features("action", cuts = 0)']
CLAUSES = [
    " against rest",
    " against random",
    " per trace",
    " per step",
    " top 2 per z",
    " top all",
]
CLAUSES += [" having q > 0", ' into "a.png"', ' into "a.gif"', ' into "a.doc"', ' into "a.csv"']
FORMULAS = ["3", '"a"', "nope(obstacle)", "abs(1, 2) > 0", "F[2,1] obstacle", "F[0,d] obstacle"]
PRELUDE = "let things = {obstacle}; split agent by true as parts;"
# A refusal in these words is of what the traces hold, or do not.
OF_THE_DATA = r"column|file|no traces|holds labels|cannot read|too few|at least|every trace"


@st.composite
def near_misses(draw):
    """A statement's example, with one or two of its parts changed at random."""
    description = described(draw(st.sampled_from(STATEMENT_WORDS)))
    text, _, written = description.example.partition(" with ")
    options = dict(re.findall(r"(\w+) = (\d+|\S+\))$", written))
    for _ in range(draw(st.integers(1, 2))):
        match draw(st.sampled_from(["set", "option", "option", "clause", "formula"])):
            case "set":
                text = text.replace(" agent", " " + draw(st.sampled_from(SETS)), 1)
            case "option":
                names = [setting.name for setting in description.options] or ["seed"]
                options[draw(st.sampled_from(names))] = draw(st.sampled_from(VALUES))
            case "clause":
                text += draw(st.sampled_from(CLAUSES))
            case "formula":
                text = text.replace("obstacle", f"({draw(st.sampled_from(FORMULAS))})", 1)
    return text + " with " * bool(options) + ", ".join(map(" = ".join, options.items()))


@pytest.fixture(scope="module")
def small_robots():
    few = np.arange(12)
    return {name: smtl.load(SAMPLES / f"{name}.csv").take(few) for name in ("agent", "random")}


@settings(max_examples=100)
@given(near_misses())
def test_lint_refuses_what_a_run_refuses_without_data(small_robots, tmp_path_factory, statement):
    session, script = smtl.Session(**small_robots), PRELUDE + statement
    session.folder = tmp_path_factory.mktemp("scripts")
    found = analyse(script, "test.smtl", session.folder, sets=small_robots).findings
    errors = [each.error.message for each in found if each.severity == "error"]
    try:
        session.run(script)
    except smtl.Error as error:
        assert error.message in errors or (not errors and re.search(OF_THE_DATA, error.message))
    else:
        assert not errors
