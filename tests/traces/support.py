"""Ways to look at loaded traces."""

from pathlib import Path

import pytest

import smtl
from tests.support import SAMPLES

FORMATS = SAMPLES / "formats"
CASES = Path(__file__).parents[1] / "cases"


def along(traces, name):
    """A column's values, in a list for each trace."""
    values = traces.columns[name].to_series().to_list()
    return [values[a:b] for a, b in zip(traces.offsets[:-1], traces.offsets[1:], strict=True)]


def contents(traces):
    return {name: along(traces, name) for name in traces.columns}


def refused(pattern):
    return pytest.raises(smtl.Error, match=pattern)
