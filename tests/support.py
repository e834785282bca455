"""Helpers that many tests share."""

import os
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest

import smtl

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SMTL_TEST_DATA", ROOT.parent / "shared" / "data"))
SAMPLES = ROOT / "examples" / "data"


def unavailable(reason):
    """Skips the test, except in CI, where everything must be there."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def needs(module):
    """A package that only an extra installs, or that has no build for the newest Python."""
    if find_spec(module.partition(".")[0]) is None:
        unavailable(f"{module} is not installed")
    return import_module(module)


def public_data(relative):
    """A path among the public traces, which are kept outside the repository."""
    if not DATA.is_dir():
        unavailable(f"the public traces are not at {DATA}; set SMTL_TEST_DATA")
    return DATA / relative


def run_smtl(*arguments, **settings):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "smtl", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=900, **settings)


def traces_of(*traces):
    """Traces written as in "a=110 b=0?1", where ? is a missing value."""
    rows = []
    for trace, text in enumerate(traces):
        columns = dict(part.split("=") for part in text.split())
        for step in zip(*columns.values(), strict=True):
            values = (None if sign == "?" else sign == "1" for sign in step)
            rows.append({"trace": trace, **dict(zip(columns, values, strict=True))})
    schema = dict.fromkeys(rows[0], pl.Boolean) | {"trace": pl.Int64}
    return smtl.load(pl.DataFrame(rows, schema))


def verdicts(formula, trace):
    """The verdict at each step of one trace, as in "110"."""
    return "".join(str(int(v)) for v in smtl.evaluate(formula, traces_of(trace))[0])
