import subprocess
import sys
from importlib.metadata import EntryPoint
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import smtl
from smtl.traces import choices, readers
from tests.support import run_smtl
from tests.traces.support import FORMATS, along, contents, refused


@pytest.fixture
def session(tmp_path):
    session = smtl.Session()
    session.folder = tmp_path
    return session


@pytest.mark.parametrize(("content", "cause"), [(None, "there is no file"), ("", "is empty")])
def test_a_missing_or_empty_file_exits_with_2(tmp_path, write, content, cause):
    if content is not None:
        write("run.csv", content)
    done = run_smtl("run", "-c", 'load "run.csv" as a', cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr and "run.csv" in done.stderr and "Traceback" not in done.stderr


def test_a_small_csv_loads_nothing_heavy():
    heavy = "{'h5py', 'python_calamine', 'pandas', 'numba', 'tarfile', 'pyexpat', 'gymnasium'}"
    code = f"import smtl, sys; smtl.load(sys.argv[1]); print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", code, FORMATS / "drives.csv"], capture_output=True)
    assert done.stdout.strip() == b"set()"


def test_load_says_what_it_found(session, write, notices):
    write("run.csv", "Episode,t,a\n1,0,1\n1,1,1\n2,0,1\n")
    session.run('load "run.csv" as a')
    assert notices == ["a: 2 traces (by Episode), 3 steps (ordered by t)"]


def test_options_in_a_statement(session, write):
    write("run.dat", "run\nx|o_0|o_1|a|b\n?|1|2|0|1\n5|3|4|1|0\n")
    session.run(
        """load "run.dat" as a with format = "csv", separator = "|", header = 2, end = {a, "b"},
           missing = "?", rename = {o = "p, q", x = `the x`}"""
    )
    found = contents(session.sets["a"].traces)
    assert [found[name] for name in ("the x", "p", "q")] == [[[None], [5]], [[1], [3]], [[2], [4]]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ('trace = "epsiode"', "did you mean episode"),
        ("end = 3", "end is text"),
        ('rename = "x"', "rename is a list"),
        ("rename = {x = episode}", "both episode and x"),
        ('rename = {x = "a, b"}', "x has 1 column, and rename gives 2"),
        ('format = "cvs"', "did you mean csv"),
        ('encoding = "hex"', "no encoding hex"),
        ('separator = "ab"', "one ASCII character"),
        ('dates = "soon"', "day first"),
        ("header = 9", "no header in line 9"),
        ('key = "x"', "there are none"),
    ],
)
def test_bad_options(session, write, options, cause):
    write("run.csv", "episode,x\n1,1\n")
    with refused(cause):
        session.run(f'load "run.csv" as a with {options}')


def test_no_file_that_was_read_is_overwritten(session, write):
    files = [write("a.csv", "x\n1\n"), write("b.csv", "x\n"), write("won.csv", "run,won\na,1\n")]
    session.run('load "*.csv" as runs with labels = "won.csv"')
    assert session.sets["runs"].traces.files == tuple(files)
    for path in files:
        with refused("is input"):
            session.run(f'check x on runs into "{path.name}"')


def test_a_session_without_files_reads_none(session, write):
    write("a.csv", "x\n1\n")
    session.may_use_files = False
    with refused("may not read"):
        session.run('load "a.csv" as a')


def test_a_folder_with_glob_signs_in_its_name(session, write, tmp_path):
    write("[1]/a.csv", "x\n1\n")
    session.folder = tmp_path / "[1]"
    assert session.run('load "*.csv" as a; check x on a')["satisfied"][0] == 1


def test_a_third_party_adds_a_reader(monkeypatch, load):
    own = choices.entry_points(group="smtl.readers")
    monkeypatch.setitem(sys.modules, "moves", SimpleNamespace(read_moves=read_moves))
    added = [EntryPoint(name, "moves:read_moves", "smtl.readers") for name in ("moves", "csv")]
    monkeypatch.setattr(choices, "entry_points", lambda group: [*own, *added])
    readers.formats.cache_clear()
    try:
        assert along(load("ab", "game.moves"), "move") == [["a", "b"]]
        assert along(load("x\n1\n"), "x") == [[1]]
    finally:
        readers.formats.cache_clear()


def read_moves(source, settings):
    return readers.Table(pl.DataFrame({"move": list(source.text(settings.encoding))}))


def test_a_pickle_is_never_read(load):
    with refused("is a pickle"):
        load(b"\x80\x04N.", "buffer.pkl")


def test_frames():
    columns = {"episode": ["a", "b", "a"], "x": [1.0, np.nan, 3.0], "v": [[1, 2], [3, 4], [5, 6]]}
    expected = {"x": [[1, 3], [None]], "v_0": [[1, 5], [3]], "v_1": [[2, 6], [4]]}
    for frame in (pl.DataFrame(columns), pl.LazyFrame(columns), pd.DataFrame(columns)):
        assert contents(smtl.load(frame)) == {"episode": [["a", "a"], ["b"]], **expected}


def test_ids_within_records_and_dates_as_text():
    frame = pl.DataFrame({"run": [{"id": 1}] * 2, "at": ["2024-01-02", "2024-01-01"], "x": [1, 2]})
    assert along(smtl.load(frame, trace="run.id"), "x") == [[1, 2]]
    assert along(smtl.load(frame, step="at"), "x") == [[2, 1]]


@pytest.mark.parametrize("options", [{"step": 3}, {"header": "x"}, {"rename": ["x"]}, {"end": 1}])
def test_options_of_the_wrong_type(load, options):
    with pytest.raises(smtl.Error):
        load("x\n1\n", **options)


def test_a_step_may_have_any_number_of_actions():
    traces = smtl.load(pl.DataFrame({"did": [["move", "attack"], [], ["move"]]}))
    assert smtl.evaluate("did.move & did.attack", traces)[0].tolist() == [True, False, False]
    assert along(traces, "did.move") == [[True, False, True]]


SAMPLE_FILES = sorted(p for p in FORMATS.iterdir() if p.is_file() and p.suffix != ".py")


@pytest.mark.parametrize("sample", SAMPLE_FILES, ids=lambda path: path.name)
def test_damage_gives_traces_or_an_error_and_never_a_traceback(load, sample):
    data, random = sample.read_bytes(), np.random.default_rng(0)
    errors = 0
    for at in random.integers(1, len(data), 8):
        for damaged in (
            data[:at],
            data[:at] + b"\xff" + data[at + 1 :],
            data[:at] + data[at + 1 :],
        ):
            try:
                contents(load(damaged, sample.name))
            except smtl.Error:
                errors += 1
    assert errors
