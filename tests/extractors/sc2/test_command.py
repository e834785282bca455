import shutil
import subprocess
import sys

import pytest

import smtl
from smtl_extractors.sc2.batch import extract_all, find_sources
from smtl_extractors.sc2.config import read_config
from tests.extractors.sc2.support import configured, real
from tests.support import run_smtl


def test_help_lists_the_extractor_and_imports_nothing_heavy():
    code = (
        "import sys, smtl_extractors.sc2.demo; from smtl.cli.commands.extract import command;"
        "command.main(['--help'], standalone_mode=False);"
        "assert not {'numpy', 'polars', 'numba'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "sc2" in done.stdout


def test_the_table_is_kept_though_nobody_reads_the_notes(tmp_path):
    replay, output = real("replays/agents/replay_09.SC2Replay"), tmp_path / "games.csv"
    command = [sys.executable, "-m", "smtl", "extract", "sc2", replay, "-o", output]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        process.stderr.close()
    assert len(smtl.load(output)) == 2


def test_bad_files_are_named_and_the_others_kept(tmp_path):
    replay = real("replays/agents/replay_09.SC2Replay")
    for folder in "ab":
        (tmp_path / folder).mkdir()
        shutil.copy(replay, tmp_path / folder / "game.SC2Replay")
    (tmp_path / "cut.SC2Replay").write_bytes(replay.read_bytes()[:9000])
    (tmp_path / "empty.sc2replay").touch()
    shutil.copytree(real("observations/tvt"), tmp_path / "tvt")
    done = run_smtl("extract", "sc2", ".", "a", "gone.SC2Replay", "-o", "out.csv", cwd=tmp_path)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert all(name in done.stderr for name in ("cut.SC2", "empty.sc2", "gone.SC2", "approximate"))
    traces = smtl.load(tmp_path / "out.csv")
    games = [f"{folder}/game.SC2Replay:{player}" for folder in "ab" for player in (1, 2)]
    assert traces.ids.to_list() == [*games, "tvt:1", "tvt:2"]
    assert smtl.check('won & race = "Zerg"', traces).tolist() == [1, 0, 1, 0, 0, 0]


def test_an_earlier_output_survives_a_run_that_reads_nothing(tmp_path):
    real("replays")
    (tmp_path / "out.csv").write_text("mine")
    done = run_smtl("extract", "sc2", "gone.SC2Replay", "-o", "out.csv", cwd=tmp_path)
    assert (done.returncode, "nothing could be read" in done.stderr) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("config", "complaint"),
    [
        (read_config("paper"), "`under_attack` needs each unit's `health`"),
        (configured('[aggregate]\nname = "E"\nfield = "energy"\nenemy = "SCV"'), "`energy`"),
        (configured('[action]\nname = "Patrol"\nfriendly = "SCV"'), "no order Patrol"),
    ],
)
def test_what_events_cannot_tell_is_refused(config, complaint):
    with pytest.raises(smtl.Error, match=complaint):
        extract_all(find_sources([real("replays/agents")]), config)


def test_observations_give_all_of_the_papers_features():
    ((first, _),) = extract_all(find_sources([real("observations/tvt")]), read_config("paper"))
    assert first.shape == (15, 5 + 51)
    assert first["UnderAttack_Friendly_Ground"].any()
