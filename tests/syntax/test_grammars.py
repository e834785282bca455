"""The cache of compiled grammars can only save time."""

import os

import pytest

from smtl.syntax import grammars, parse
from smtl.syntax import nodes as n


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    yield tmp_path / "smtl"
    grammars.compiled.cache_clear()


def parse_afresh():
    grammars.compiled.cache_clear()
    assert parse("F a") == n.Window("F", n.Name("a"))


def test_it_is_written_once_and_again_when_damaged(folder):
    parse_afresh()
    (file,) = folder.iterdir()
    content, written = file.read_bytes(), file.stat().st_ino
    parse_afresh()
    assert file.stat().st_ino == written
    middle = len(content) // 2
    for damaged in (content[:middle], content[:middle] + b"?" + content[middle + 1 :]):
        file.write_bytes(damaged)
        parse_afresh()
        assert file.read_bytes() != damaged
        assert list(folder.iterdir()) == [file]


def test_parsing_needs_no_folder_to_write_to(folder):
    folder.write_text("a file is in the way")
    parse_afresh()
    assert folder.read_text() == "a file is in the way"


@pytest.mark.skipif(not hasattr(os, "geteuid"), reason="files have no owner here")
def test_a_file_of_another_user_is_not_loaded(folder, monkeypatch):
    parse_afresh()
    loaded = []
    monkeypatch.setattr(grammars.lark.Lark, "load", loaded.append)
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    parse_afresh()
    assert not loaded
