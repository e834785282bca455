"""Runs Python on this tree or on the last release, in a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parent.parent
RELEASE = "96087f5"


@contextmanager
def release():
    """A temporary folder that holds the release's source."""
    with tempfile.TemporaryDirectory() as folder:
        archive, tree = Path(folder, "release.tar"), Path(folder, "release")
        subprocess.run(["git", "archive", "-o", archive, RELEASE], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, tree, filter="data")
        yield tree


def python(tree, *arguments, **settings):
    """What it prints, and its processor time. `settings` are environment variables."""
    paths = [tree, tree / "grammar", tree / "extractors", os.environ.get("PYTHONPATH", tree)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))} | settings
    before = os.times()
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=tree,
        env=environment,
        check=True,
        capture_output=True,
        text=True,
    )
    after = os.times()
    return done.stdout, sum(after[2:4]) - sum(before[2:4])
