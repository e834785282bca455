import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile
from importlib import import_module

import numpy as np
import pytest

from smtl.traces.readers import packed
from tests.traces.support import along, refused

CODECS = {"gz": gzip, "bz2": bz2, "XZ": lzma, "zst": import_module(packed._ZSTANDARD)}
MEMBERS = {"runs/10.csv": b"x\n3\n", "runs/2.csv": b"x\n1\n2\n", "runs/._2.csv": b"\0\5"}


def tar(members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


@pytest.mark.parametrize(("ending", "codec"), CODECS.items())
def test_compressed_files_whole_and_cut_off(load, ending, codec):
    data = codec.compress(b"x\n1\n2\n")
    assert along(load(data, f"run.csv.{ending}"), "x") == [[1, 2]]
    with refused(f"cannot read .*run.csv.{ending}"):
        load(data[:-6], f"run.csv.{ending}")


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.tgz", "a.zip"])
def test_each_member_is_a_file(load, name):
    data = zipped(MEMBERS) if name == "a.zip" else tar(MEMBERS)
    traces = load(gzip.compress(data) if name.endswith("gz") else data, name)
    assert traces.ids.to_list() == ["runs/2.csv", "runs/10.csv"]
    assert along(traces, "x") == [[1, 2], [3]]


def test_nothing_is_unpacked_to_disk(load, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    monkeypatch.chdir(tmp_path / "in")
    assert len(load(tar({"../out.csv": b"x\n1\n", "b.csv": b"x\n1\n"}), "in/a.tar")) == 2
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar", "in"]


@pytest.mark.parametrize("size", [600, 1024, 1100])
def test_an_archive_that_is_cut_off_loses_no_member_quietly(load, size):
    with refused("cannot read .*a.tar"):
        load(tar(MEMBERS)[:size], "a.tar")


def test_other_files_in_an_archive(load, notices):
    assert len(load(tar({**MEMBERS, "model.bin": b"\0"}), "a.tar")) == 2
    assert "model.bin" in notices[0]
    with_notes = tar({**MEMBERS, "README.txt": b"Two runs\n"})
    with refused("members = "):
        load(with_notes, "a.tar")
    assert len(load(with_notes, "a.tar", members="*.csv")) == 2


def linked(data, count):
    buffer = io.BytesIO(tar({"0.csv": data}))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for i in range(count):
            link = tarfile.TarInfo(f"{i + 1}.csv")
            link.type, link.linkname = tarfile.LNKTYPE, "0.csv"
            archive.addfile(link)
    return buffer.getvalue()


def test_the_limit_on_expansion_covers_all_that_a_file_holds(load, monkeypatch):
    monkeypatch.setattr(packed, "ALWAYS_ALLOWED", 1_000_000)
    rows = b"x\n" + b"1\n" * 200_000
    inner = {f"{i}.csv.gz": gzip.compress(rows) for i in range(3)}
    np.savez_compressed(zeros := io.BytesIO(), x=np.zeros(150_000))
    bombs = {
        **{f"a.csv.{ending}": codec.compress(rows * 3) for ending, codec in CODECS.items()},
        "a.zip": zipped({f"{i}.csv": rows for i in range(3)}),
        "a.eval": zipped({"header.json": rows * 3}),
        "a.npz": zeros.getvalue(),
        "a.xlsx": zipped({"xl/sharedStrings.xml": rows * 3}),
        "nested.zip": zipped(inner),
        "nested.tgz": gzip.compress(tar(inner)),
        "links.tgz": gzip.compress(linked(rows, 3)),
    }
    for name, data in bombs.items():
        with refused(f"{name} unpacks to over 1 MB and over 200 times its size"):
            load(data, name)
    assert load(gzip.compress(tar({"0.csv": rows, "1.csv": rows})), "a.tgz").steps == 400_000
    varied = b"x\n" + b"".join(b"%d\n" % i for i in range(300_000))
    assert load(gzip.compress(varied, 1), "a.csv.gz").steps == 300_000


@pytest.mark.skipif(sys.platform != "linux", reason="it reads its own size from /proc")
def test_a_bomb_is_refused_under_a_cap_on_memory(write):
    path = write("bomb.csv.bz2", bz2.compress(b"1\n" * 400_000) * 10_000)  # 8 GB
    script = """if True:
        import os, resource, sys
        from smtl import Error, load
        used = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGESIZE")
        resource.setrlimit(resource.RLIMIT_AS, (used + 400_000_000,) * 2)
        try:
            load(sys.argv[1])
        except Error as error:
            print(error)
    """
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert "unpacks to over 128 MB" in done.stdout
