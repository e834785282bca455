"""A forked child works, or fails at once."""

import subprocess
import sys

import pytest

from tests.support import SAMPLES

SCRIPT = """
import os, signal, sys
import polars, smtl

def in_child(work):
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(100)
        try:
            work()
            print("works", flush=True)
        except smtl.Error as error:
            print("spawn" if "spawn" in str(error) else error, flush=True)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0

path, formula = sys.argv[1], "F(tool = refund)"
load = smtl.load
in_child(lambda: load(path))
traces = load(path)
session = smtl.Session(log=traces)
in_child(lambda: load(path))
in_child(lambda: smtl.check(formula, traces))
in_child(lambda: session.run("describe log"))
in_child(traces.to_frame)
in_child(lambda: in_child(lambda: load(path)))
assert smtl.check(formula, traces).all()
in_child(lambda: smtl.check("G(tool != refund)", traces))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere any import of polars counts as use")
def test_a_forked_child_works_or_names_spawn():
    command = [sys.executable, "-c", SCRIPT, SAMPLES / "formats" / "chats.json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900, check=True)
    assert done.stdout.split() == ["works", *["spawn"] * 5, "works", "works"]
