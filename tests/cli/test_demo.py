"""The demo finds the rules that the expert was written with."""

import json
import os
import subprocess
import sys
from functools import cache
from importlib.resources import files

import pytest

import smtl
from smtl_extractors.sc2.simulation import simulate
from tests.support import run_smtl

GONE, AIR = "!Present_Enemy_CommandCenter", "Present_Friendly_Air"
SEEDS = [0, 2]
pytestmark = pytest.mark.xdist_group("demo")  # so that each seed runs once
# The demo runs where no extra is installed.
WITHOUT_EXTRAS = """
import sys
class Absent:
    def find_spec(name, path=None, target=None):
        if name in ("gymnasium", "h5py", "pysc2", "sc2reader", "torch", "pandas"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Absent)
from smtl.cli.main import main
main()
"""


@cache
def tables(seed, folder):
    arguments = ["demo", "--format", "json", "--seed", str(seed)]
    if seed == 2:
        arguments += ["--report", folder / "demo.html"]
    (place := folder / str(seed)).mkdir()
    command = [sys.executable, "-c", WITHOUT_EXTRAS, *arguments]
    done = subprocess.run(command, cwd=place, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "simulated" in done.stderr
    assert not list(place.iterdir())
    return {line["statement"]: line["rows"] for line in map(json.loads, done.stdout.splitlines())}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demo")


@cache
def fresh_episodes():
    traces = simulate("expert", 400, 9)
    session = smtl.Session(expert=traces)
    script = files("smtl_extractors.sc2").joinpath("demo.smtl").read_text("utf-8")
    session.run(script[: script.index("rules on")])
    return session


def right_on_fresh_episodes(rows):
    """For each row, the share of its steps at which the expert gives its order."""
    for place, row in enumerate(rows):
        fits = " & ".join(
            [*(f"!({r['condition']})" for r in rows[:place]), f"({row['condition']})"]
        )
        yield fresh_episodes().run(
            f'check order = "{row["action"]}" given {fits} on expert per step'
        )["p"][0]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_rules_that_can_show_do_and_no_row_is_wrong(seed, folder):
    rows = tables(seed, folder)["rules"]
    rules = {(frozenset(row["condition"].split(" & ")), row["action"]) for row in rows}
    unguarded = {"!Defender_CommandCenter_Red", "!Between_Obstacle_Blue_CommandCenter"}
    for tests, order in (({AIR}, "air strike"), (unguarded, "hit the centre")):
        assert any(tests <= own and order == action for own, action in rules)
    assert not any("Target_" in row["condition"] for row in rows)  # it does not just repeat itself
    fresh = zip(rows, right_on_fresh_episodes(rows), strict=True)
    assert [row["english"] for row, right in fresh if right < row["right"] - 0.2] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_the_plan_has_the_starport_route(seed, folder):
    chain = tables(seed, folder)["chains"][0]["formula"]
    assert chain.index(AIR) < chain.index("Target_Air_CommandCenter") < chain.index(GONE)
    if seed == 2:
        assert (folder / "demo.html").read_text().count("from yellow to red") == 2


def test_it_fits_fifty_lines():
    done = run_smtl("demo", env=os.environ | {"COLUMNS": "100"})
    assert len(done.stdout.splitlines()) + 2 <= 50  # with its notice
    assert "no list can state rules 3 to 6" in done.stdout


def test_a_report_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    done = run_smtl("demo", "--report", tmp_path / "none" / "demo.html")
    assert (done.returncode, "simulated" in done.stderr) == (2, False)
    assert "there is no folder" in done.stderr
