"""The kernels' cache on disk."""

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from numba.core import event

import smtl
from smtl.engine.kernels import compiling
from tests.support import ROOT, SAMPLES, traces_of

HEADER = "from smtl.engine.kernels.compiling import kernel, routine\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Imports a small kernel anew, as another process would."""
    (tmp_path / "toy_sizes.py").write_text("STEP = 1\n")
    (tmp_path / "toy_unused.py").write_text("")
    (tmp_path / "toy_callee.py").write_text(f"{HEADER}@routine\ndef twice(x): return 2 * x\n")
    (tmp_path / "toy.py").write_text(
        f"{HEADER}import toy_callee, toy_unused\nfrom toy_sizes import STEP\n"
        "@kernel('i8(i8)')\ndef odd(x): return toy_callee.twice(x) + STEP\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load():
        compiling._content.cache_clear()
        for name in [name for name in sys.modules if name.startswith("toy")]:
            del sys.modules[name]
        return importlib.import_module("toy").odd

    return load


def compiles(action):
    with event.install_recorder("numba:compile") as recorder:
        action()
    return bool(recorder.buffer)


def test_a_kernel_is_compiled_again_only_if_what_it_uses_is_edited(fresh, tmp_path):
    assert fresh()(3) == 7
    (tmp_path / "toy_unused.py").write_text("OTHER = 1\n")
    assert not compiles(fresh().ready)
    (tmp_path / "toy_sizes.py").write_text("STEP = 3\n")
    assert fresh()(3) == 9
    (tmp_path / "toy_callee.py").write_text(f"{HEADER}@routine\ndef twice(x): return 4 * x\n")
    assert fresh()(3) == 15


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:50], lambda data: data[:40] + data[40:][::-1]],
    ids=["empty", "cut", "garbled"],
)
def test_a_damaged_cache_is_rebuilt(fresh, suffix, damage):
    folder = Path(fresh().ready().stats.cache_path)
    (file,) = folder.glob(f"toy.*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    assert fresh()(3) == 7
    assert not compiles(fresh().ready)


def test_a_new_formula_of_known_operators_compiles_nothing():
    smtl.check("F(a & Y G[0,2;0.5] a)", traces_of("a=01"))
    assert not compiles(lambda: smtl.check("F H[1,9;0.3](X a given !a)", traces_of("a=0110")))


def test_it_works_where_nothing_is_writable(tmp_path):
    # Files in the folders' places stop root too, which permissions would not.
    shutil.copytree(ROOT / "smtl", tmp_path / "smtl", ignore=shutil.ignore_patterns("__pycache__"))
    for package in list(tmp_path.glob("smtl/**/__init__.py")):
        package.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("XDG", "NUMBA_CACHE"))}
    script = f'load "{SAMPLES / "agent.csv"}" as a; check F(status = delivered) on a'
    done = subprocess.run(
        [sys.executable, "-m", "smtl", "run", "--format", "csv", "-c", script],
        env=environment | {"HOME": str(home)},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert ",89,100," in done.stdout, done.stderr
    assert "compiling" in done.stderr
