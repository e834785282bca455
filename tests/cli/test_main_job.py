import csv
import json
import re

import pytest
from click.testing import CliRunner

from smtl.cli.main import smtl
from tests.support import SAMPLES, run_smtl
from tests.zoo import zoo

AGENT, RANDOM = SAMPLES / "agent.csv", SAMPLES / "random.csv"
LOAD = f'load "{AGENT}" as agent;'


def test_json_is_a_line_for_each_table_and_notices_go_elsewhere():
    done = run_smtl(
        "run",
        "--format",
        "json",
        "--threads",
        1,
        "-c",
        LOAD + "check F status = delivered on agent",
    )
    row = {
        "group": None,
        "formula": "F(status = delivered)",
        "satisfied": 89,
        "total": 100,
        "p": 0.89,
    }
    assert [json.loads(line) for line in done.stdout.splitlines()] == [
        {"statement": "check", "rows": [row]}
    ]
    assert "100 traces" in done.stderr


def test_strategies_needs_no_script():
    done = run_smtl(
        "strategies",
        AGENT,
        "--against",
        RANDOM,
        "--actions",
        "action",
        "--ignore",
        "stat*",
        "--format",
        "csv",
    )
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert ("battery < 25", 'action = "charge"') in [
        (row["feature"], row["action"]) for row in rows
    ]
    assert not any("status" in row["formula"] for row in rows)


def printed(*arguments):
    """In this process, at 100 columns, with the notices."""
    done = CliRunner().invoke(smtl, list(map(str, arguments)), env={"COLUMNS": "100"})
    assert done.exit_code == 0, done.exception
    return done.output


def test_the_rules_lead_and_need_no_option():
    lines = printed("strategies", AGENT).splitlines()
    assert next(x for x in lines if "note:" not in x).startswith(
        "These rules give the action at 98%"
    )
    assert any(line.split()[1:5] == ["battery", "<", "25", "charge"] for line in lines)


def test_strategies_says_so_when_there_are_none():
    assert "No rule was found" in printed("strategies", RANDOM, "--actions", "action")


@pytest.mark.parametrize("name", ["lander", "taxi", "doorkey", "pendulum"])
def test_the_longest_answers_fit_one_screen(name):
    text = printed("strategies", zoo(name), "--against", zoo(f"{name}_random"))
    assert "Against the baseline" in text
    assert len([line for line in text.splitlines() if "compiling" not in line]) <= 30


def test_clusters_are_told_only_where_they_behave_differently():
    assert "ways of behaving" in printed("strategies", zoo("taxi_hack"))
    assert "ways of behaving" not in printed("strategies", zoo("taxi"))


def test_json_keeps_its_tables_after_the_new_ones():
    lines = printed("strategies", AGENT, "--format", "json").splitlines()
    statements = [json.loads(line)["statement"] for line in lines if line.startswith("{")]
    assert statements == ["rules", "chains", "cluster", "strategies"]


def test_the_report_opens_with_the_rules_and_real_steps(tmp_path):
    printed("strategies", AGENT, "--report", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    rules, plan = re.findall(r"<h2.*?(?=<h2)", page, re.DOTALL)[:2]
    assert "See episode" in rules
    assert "The plan of" in plan


def test_diff_takes_the_old_agent_first():
    text = printed("diff", zoo("mountaincar"), zoo("mountaincar_b"))
    assert "used to choose right (100%) and now chooses left" in " ".join(text.split())


def test_why_takes_one_formula():
    assert "When obstacle and it is moving" in printed("why", RANDOM, "F status = crashed")
    done = run_smtl("why", RANDOM, 'true on agent; report into "x.html"')
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["run", "-c", LOAD + "assert G status != crashed on agent"], 1, "67, 82"),
        (["run", "-c", "check F(a on x"], 2, "^"),
        (["run", "-c", LOAD + "check F speed on agent"], 2, "no column speed"),
        (["run", "-c", 'load "absent.csv" as x'], 2, "absent.csv"),
        (["run", "-c", 'load "empty.csv" as x'], 2, "empty"),
        (["run", "-c", f"check {'(' * 300}a{')' * 300} on x"], 2, "200"),
        (["run", "-c", "check G[0.1234567] a on x"], 2, "6 decimals"),
        (["run", "absent.smtl"], 2, "absent.smtl"),
        (["run", "long.smtl"], 2, "10 MB"),
        (["strategies", AGENT, "--actions", "acton"], 2, "did you mean action"),
    ],
)
def test_failures_have_a_status_and_no_traceback(arguments, status, message, tmp_path):
    (tmp_path / "empty.csv").touch()
    (tmp_path / "long.smtl").write_text("#" * 10_000_001)
    done = run_smtl(*arguments, cwd=tmp_path)
    assert done.returncode == status
    assert message in done.stderr
    assert "Traceback" not in done.stderr
