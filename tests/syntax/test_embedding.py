"""The example of a host language, and a host's switch for files."""

import runpy
import subprocess
import sys

import polars as pl
import pytest

import smtl
from smtl.syntax import Source, parse
from smtl.syntax.vocabulary import STATEMENT_WORDS
from tests.support import ROOT, SAMPLES

EXAMPLE = ROOT / "examples" / "embedding"


@pytest.fixture(scope="module")
def read_contracts():
    return runpy.run_path(str(EXAMPLE / "contracts.py"))["read_contracts"]


def test_the_example_verifies_a_contract():
    files = [EXAMPLE / "contracts.py", EXAMPLE / "courier.contract", SAMPLES / "agent.csv"]
    printed = subprocess.run(
        [sys.executable, *files], capture_output=True, text=True, check=True
    ).stdout
    episodes = pl.read_csv(files[2]).group_by("episode")
    facts = episodes.agg(
        charged=pl.first("battery") >= 50, crashed=(pl.col("status") == "crashed").any()
    )
    assert f"Courier covers {facts['charged'].sum()} of {len(facts)} traces" in printed
    assert f"safe: broken in {(facts['charged'] & facts['crashed']).sum()}\n" in printed


@pytest.mark.parametrize(
    "formula", ["(a)", "G[0,5;0.9](X > 3 given assume)", "x in {1..3} # ;\n & (G)"]
)
def test_a_host_grammar_finds_the_whole_formula(read_contracts, formula):
    (contract,) = read_contracts(Source(f"contract c {{ guarantee g: {formula}; }}"))
    assert contract.guarantees == {"g": parse(f"({formula})")}


def test_errors_point_into_the_file_of_the_host(read_contracts):
    with pytest.raises(smtl.Error, match=r"a rate is above 0(?s:.*)c\.contract:2:12"):
        read_contracts(Source("contract c {\n  assume G[5] a;\n}", "c.contract"))


WITHOUT_FILES = {
    "import": 'import "std/strategy"',
    "formula": "formula f = obstacle",
    "value": "value v = battery",
    "template": "template t(p) = p",
    "milestones": 'milestones m = { "low": battery < 30 }',
    "let": "let some = sample(agent, 5)",
    "describe": "describe agent",
    "check": "check obstacle on agent",
    "assert": "assert true on agent",
    "explain": "explain obstacle on agent",
    "split": "split agent by obstacle as parts",
    "cluster": "cluster agent by counts({obstacle}) as parts",
    "infer": "infer F c for c in {obstacle} on agent",
    "strategies": 'strategies on agent with actions = features("action")',
    "chains": "chains on agent",
    "learn": "learn on agent against random",
    "predict": "predict action on agent from {obstacle}",
    "occupancy": "occupancy on agent",
    "find": "find obstacle on agent",
    "show": "show agent trace 0",
    "measure": "measure sum(battery) on agent",
    "rules": "rules on agent",
    "diff": "diff agent against random",
    "why": "why F obstacle on agent",
    "load": 'load "FOLDER/runs.csv" as runs',
    "report": "report",
}


def test_every_statement_is_tried():
    assert set(WITHOUT_FILES) == set(STATEMENT_WORDS)


@pytest.mark.parametrize(
    "script",
    [
        *(f'{text} into "FOLDER/out.html"' for text in WITHOUT_FILES.values()),
        WITHOUT_FILES["load"],
        'load "FOLDER/*.csv" as runs',
        'import "FOLDER/lib"',
        'import "FOLDER/absent"',
        'import "std/../../../../../../../../../../..FOLDER/lib"',
    ],
)
def test_a_host_can_forbid_files(robots, tmp_path, script):
    (tmp_path / "runs.csv").write_text("a\n1\n")
    (tmp_path / "lib.smtl").write_text("formula secret = a;")
    robots.may_use_files = False
    with pytest.raises(
        smtl.Error, match=r"may not read or write|no table to write|no results|no library"
    ):
        robots.run(script.replace("FOLDER", tmp_path.as_posix()))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["lib.smtl", "runs.csv"]
    assert (robots.scope.formulas, set(robots.sets)) == ({}, {"agent", "random"})


def test_the_standard_library_needs_no_permission(robots):
    robots.may_use_files = False
    robots.run('import "std/strategy"')
    assert "policy" in robots.scope.formulas
