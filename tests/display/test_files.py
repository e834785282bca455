import errno
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest

import smtl
from tests.support import SAMPLES

CHECK = "check F obstacle on agent"


@pytest.fixture
def session(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SAMPLES / "agent.csv", "agent.csv")
    session = smtl.Session()
    session.run('load "agent.csv" as agent')
    return session


def test_tables_come_back_as_they_were(session):
    for suffix in ("csv", "JSON", "parquet"):
        table = session.run(f'{CHECK} per trace into "t.{suffix}"')
    assert pl.read_parquet("t.parquet").equals(table)
    assert pl.read_csv("t.csv", schema=table.schema).equals(table)
    assert json.loads(Path("t.JSON").read_text()) == table.to_dicts()


def test_markdown_and_latex(session):
    session.run(f'{CHECK} into "t.md"; {CHECK} into "t.tex"')
    assert Path("t.md").read_text().endswith("|  | F obstacle | 100 | 100 | 1 |\n")
    assert " & F obstacle & 100 & 100 & 1 \\\\\n" in Path("t.tex").read_text()


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_write_that_fails_halfway_leaves_the_old_file_whole(failure, session, monkeypatch):
    def half(path, content):
        with path.open("wb") as file:
            file.write(content[:5])
        raise failure

    Path("old.csv").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", half)
    with pytest.raises((smtl.Error, KeyboardInterrupt)):
        session.run('split agent by obstacle as parts into "old.csv"')
    assert Path("old.csv").read_text() == "old"
    assert sorted(path.name for path in Path().iterdir()) == ["agent.csv", "old.csv"]
    assert "parts" not in session.sets


def test_a_statement_that_fails_leaves_the_old_file_whole(session):
    Path("old.csv").write_text("old")
    with pytest.raises(smtl.Error):
        session.run('check nonsense on agent into "old.csv"')
    assert Path("old.csv").read_text() == "old"


@pytest.mark.parametrize(
    "name", ["agent.csv", "./agent.csv", "soft.csv", "hard.md", "here/agent.csv"]
)
def test_a_loaded_file_is_never_overwritten(name, session):
    Path("soft.csv").symlink_to("agent.csv")
    Path("here").symlink_to(".")
    os.link("agent.csv", "hard.md")
    session.run("let agent = agent where true")
    with pytest.raises(smtl.Error, match="is input"):
        session.run(f'{CHECK} into "{name}"')
    assert Path("agent.csv").read_bytes() == (SAMPLES / "agent.csv").read_bytes()


def test_a_loaded_file_stays_protected_after_an_editor_replaces_it(session):
    shutil.copy("agent.csv", "new.csv")
    Path("new.csv").replace("agent.csv")
    with pytest.raises(smtl.Error, match="is input"):
        session.run(f'{CHECK} into "agent.csv"')


def test_a_file_that_the_script_loads_later_is_written_first(session):
    session.run(f'{CHECK} per trace into "out.csv"; load "out.csv" as out')
    assert len(session.sets["out"].traces) == 100


def test_a_link_is_followed_and_permissions_are_kept(session):
    Path("real.csv").touch(0o600)
    Path("link.csv").symlink_to("real.csv")
    session.run(f'{CHECK} into "link.csv"')
    assert Path("link.csv").is_symlink()
    assert "F obstacle" in Path("real.csv").read_text()
    assert Path("real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{CHECK} into "t.xlsx"', "cannot write t.xlsx"),
        (f'{CHECK} into "t.gif"', "cannot write t.gif"),
        ('explain obstacle on agent into "t.gif"', r"\.png, \.svg"),
        (f'{CHECK} into "absent/t.csv"', "no folder absent"),
        (f'{CHECK} into "{"x" * 300}.csv"', "cannot write"),
        (f'{CHECK} into "a\\u{{0}}.csv"', "cannot write"),
        ('formula f = obstacle into "t.csv"', "no table"),
        ('report into "t.csv"', r"end it in \.html"),
        ('report into "t.html"', "no results"),
        ("report", "needs a file"),
    ],
)
def test_refusals(text, message, session):
    with pytest.raises(smtl.Error, match=message):
        session.run(text)
    assert [path.name for path in Path().iterdir()] == ["agent.csv"]
