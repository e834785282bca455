import shutil
import subprocess
import sys

import polars as pl
import pytest

import smtl
from tests.extractors.sc2.support import real
from tests.support import ROOT, needs, run_smtl


@pytest.fixture
def folder(tmp_path):
    for pattern in ("*.py", "*.smtl"):
        for path in (ROOT / "examples" / "starcraft").glob(pattern):
            shutil.copy(path, tmp_path)
    return tmp_path


def python(script, *arguments):
    command = [sys.executable, script, *map(str, arguments)]
    return subprocess.check_output(command, text=True, timeout=900)


def tables(script):
    return [r.table for r in smtl.Session().execute_file(script) if r.table is not None]


def test_the_experiment(folder):
    python(folder / "record.py", "--episodes", 200)
    outcomes, _, _, _, _, tactics, against_sticky, unseen, *_ = tables(folder / "experiment.smtl")
    assert outcomes["p"][1] > 0.45 > 0.05 > outcomes["q"][1]  # the wins
    goals = tactics.filter(role="goal", feature="!Present_Enemy_CommandCenter")
    assert "Target_Ground_CommandCenter" in goals["action"]
    # The baseline that holds its orders does some of what the expert sustains.
    assert against_sticky.filter(role="goal")["q"].mean() > tactics.filter(role="goal")["q"].mean()
    assert unseen["p"].min() > 0.7
    written = {path.name for path in folder.glob("*-*")}
    assert written == {
        "figure-3-expert.png",
        "figure-4.png",
        "figure-4.gif",
        "figure-6.png",
        "table-4.csv",
        "table-4-sticky.csv",
    }


def test_the_learner_learns(folder):
    needs("torch")
    python(folder / "record.py", "--episodes", 100)
    printed = python(folder / "train.py", "--decisions", 350_000, "--episodes", 100)
    outcomes, *_ = tables(folder / "learner.smtl")
    assert f"in {outcomes['satisfied'][1]} of 100" in printed
    assert outcomes["p"][1] >= 0.13  # the paper's agent; an untrained one wins 1%
    assert (folder / "figure-5.png").exists()

    again = folder / "again.parquet"
    saved = ["--weights", folder / "learner.pt", "--decisions", 0]
    python(folder / "train.py", *saved, "--episodes", 100, "-o", again)
    assert pl.read_parquet(again).equals(pl.read_parquet(folder / "learner.parquet"))


def test_the_professional_games(folder):
    done = run_smtl("extract", "sc2", real("replays/hsc20"), "-o", folder / "games.parquet")
    assert done.returncode == 0, done.stderr
    games = pl.read_parquet(folder / "games.parquet").filter(step=0, race="Terran")
    counts = {
        (race, won): n for race, won, n in games.group_by("opponent_race", "won").len().rows()
    }
    assert counts == {
        ("Zerg", True): 28,
        ("Zerg", False): 26,
        ("Protoss", True): 17,
        ("Protoss", False): 30,
    }
    index = pl.read_csv(real("replays/hsc20/index.csv"))
    assert games["episode"].to_list() == [
        f"{f}:{p}" for f, p in index["file", "terran_player"].rows()
    ]

    clusters, matchups, early, whole = tables(folder / "ladder.smtl")
    assert set(matchups["p"]) == {0, 1}
    assert clusters["traces"].head(2).sum() > 95
    assert pl.concat([early["p_value"], whole["p_value"]]).max() <= 0.05
    assert 'F(RelativeCost_Worker_Worker = "advantage")' in whole["formula"]
